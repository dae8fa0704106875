#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/fault/arsenal.h"
#include "sim/fault/moving_cut.h"
#include "sim/fault/tactics.h"

namespace faultline::sim {

inline constexpr Duration kInstant{1};

// What the adversary's strikes do. Where a method takes `choice`, that decides what is done, so the
// same stream repeats a pattern.
class Striker {
 public:
  Striker(Arsenal& arsenal, Kernel& kernel, const Cluster& cluster, const FaultSubject& subject,
          const Tactics& tactics, Duration longest_fault);

  void BeginEpisode(Duration at);
  void EndEpisode(Duration at);

  // `node` is where something has just happened, if anywhere.
  void Strike(Duration at, NodeId node, Random& choice);

  // Cuts off a leader, which may then be harmed or given orders. Or else the server that has just
  // answered it, if one has, is cut off, or forgets whatever it said too soon.
  void Depose(Duration at, NodeId leader, NodeId answerer, Random& choice);

  // The leader is heard for a little longer than it hears, so answers to it are left waiting.
  void DeafenAndCutOff(Duration at, NodeId leader);

  // Restarts a server, and holds what it has just sent for longer.
  void Interrupt(Duration at, NodeId broadcaster);

  // Cuts off any minority in place of the last.
  void Reshuffle(Duration at);

  // Holds, loses or repeats a message that has just been sent.
  void Waylay(const Envelope& envelope);
  void OnLateArrival(const Envelope& envelope);

  // A strike before this would undo the last one, before the system had met it.
  Duration busy_until() const { return busy_until_; }
  const MovingCut& cut() const { return cut_; }

 private:
  void EndSomeFaults(Duration at);
  void Harm(const FaultKind& kind, Duration at, NodeId node, Random& choice);
  std::string Hold(Value from, Value to, int64_t count, Duration at);
  NodeId Aim(const FaultTable& table, NodeId node, Random& choice);
  void ExposeDamage(Duration at, NodeId node, Random& choice);
  void Bounce(Duration at, NodeId node, Random& choice);
  Duration DrawLength(Duration least, Duration most);

  // Fires a kind with its defaults, unless the swarm may not use it.
  void FirePlain(std::string_view kind, NodeId target, Duration at, Duration length);

  Arsenal& arsenal_;
  const Kernel& kernel_;
  const Cluster& cluster_;
  const FaultSubject& subject_;
  const Tactics& tactics_;
  const Duration longest_fault_;
  Random random_;
  MovingCut cut_;
  Duration busy_until_{};
  NodeId victim_ = NodeId::kNone;
  NodeId damaged_ = NodeId::kNone;

  // The ids of the faults that last until a later strike.
  std::vector<std::string> open_;
  std::vector<std::string_view> waylaid_labels_;
};

}  // namespace faultline::sim
