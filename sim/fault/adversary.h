// When the swarm strikes. Most bugs need a few faults close together, each just after something has
// happened, so the adversary listens to the run and strikes in short episodes. Between them it lets
// the system acknowledge some writes, which shows the harm and sets the pace.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include "sim/fault/striker.h"

namespace faultline::sim {

class Adversary {
 public:
  // `duration` is that of the fault phase. Its tactics and habits come from `character`.
  Adversary(Arsenal& arsenal, Kernel& kernel, Cluster& cluster, const FaultSubject& subject,
            Duration duration, Random character);

  // A moment is a probe, the arrival of a message, or an acknowledgement. Its name is a literal.
  void OnMoment(std::string_view name, NodeId node);
  void OnAcknowledged(bool is_write);

 private:
  struct Moment {
    bool watched = false;
    Duration last_seen = -kMaxDuration;
    Duration last_sent = -kMaxDuration;
  };

  // A strike that waits for a node's next few steps, which suits any speed of network and disk. A
  // step is an instant at which the node speaks to another server or, if it leads, is answered.
  struct Ambush {
    NodeId node;
    int64_t steps_left;
    Random choice;
    bool deposes = false;
    Duration last_step{};
  };

  Moment& MomentNamed(std::string_view name);
  bool Seizes(Duration& last_time, Probability chance);
  Random ChoiceAt(std::string_view moment);
  void OnPassage(const Envelope& envelope, Fabric::Passage passage);
  void AdvanceAmbush(const Envelope& envelope, bool sent);
  void OnServerSend(NodeId sender);
  NodeId LeaderNow(NodeId sender, bool broadcasts);
  void WatchLeader(NodeId leader);
  void Relent();

  void BeginEpisode();
  void AwaitNextStrike();

  // Ends the episode instead, if its strikes are spent.
  void StrikeAt(Duration at, absl::FunctionRef<void()> strike);

  bool ready() const { return strikes_left_ > 0 && kernel_.now() >= striker_.busy_until(); }
  Duration soonest() const { return std::max(kernel_.now(), striker_.busy_until()) + kInstant; }

  const Arsenal& arsenal_;
  Kernel& kernel_;
  const Cluster& cluster_;
  const FaultSubject& subject_;
  Random random_;
  const Random character_;
  const Tactics tactics_;

  // So that even a short run has time to write after its first episode, which ends by this.
  const Duration longest_fault_;
  Duration episode_deadline_{};
  Striker striker_;

  // Equal literals need not share an address, but an address is the quicker to look up.
  absl::node_hash_map<std::string_view, Moment> moments_;
  absl::flat_hash_map<const char*, Moment*> moments_by_address_;

  // With no strikes left, it is calm until `writes_awaited_` more have been acknowledged, or one
  // has after `calm_until_`.
  int64_t strikes_left_ = 0;
  int64_t writes_awaited_ = 0;
  Duration calm_until_;
  uint64_t timer_ = 0;
  bool following_up_ = false;
  std::optional<Ambush> ambush_;

  // Once it has found its quarry, it heeds no other moment.
  bool hunting_ = false;
  bool has_leaders_ = false;
  bool relenting_ = false;
  NodeId leader_ = NodeId::kNone;
  std::pair<NodeId, Duration> last_send_;
  int sends_at_once_ = 0;
};

}  // namespace faultline::sim
