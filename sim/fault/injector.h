#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/env/instrumentation.h"
#include "sim/fault/firing.h"
#include "sim/fault/ration.h"
#include "sim/fault/targets.h"

namespace faultline::sim {

// Fires a run's faults when their tables say, and ends them.
class Injector {
 public:
  Injector(Kernel& kernel, Cluster& cluster, FaultSubject& subject, Task on_first_effect);

  // The table must outlive the injector.
  void Schedule(const FaultTable& table);

  // Fires now, unless no target is eligible. `hit_by` stands in for a missing target.
  Firing* Fire(const FaultTable& table, const std::string& firing_id,
               NodeId hit_by = NodeId::kNone);

  // Both are for a time still to come. They act as the table would with that `at` and `for`, so a
  // saved run can say so. The firing's id is the table's.
  void FireAt(FaultTable table, Duration at);
  void EndAt(const std::string& firing_id, Duration at);

  void OnProbe(const Probe& probe, NodeId node) {
    if (!waiting_for_probes_.empty()) [[unlikely]]
      MatchProbe(probe, node);
  }

  // Calls `on_spent` when a fault is first refused for being one too many.
  void Limit(Ration ration, Task on_spent);

  // No more faults fire.
  void StopFiring() { firing_allowed_ = false; }
  bool firing_allowed() const { return firing_allowed_; }

  void HealAll();

  // Heals these servers and the links among them. Every other fault stays for good.
  void HealOnly(const std::vector<NodeId>& servers);

  Targets& targets() { return targets_; }
  const std::deque<Firing>& firings() const { return firings_; }

  // Whether some firing of this scheduled table took effect.
  bool TookEffect(const FaultTable& table) const;

 private:
  struct Trigger {
    const FaultTable* table = nullptr;
    Random random;
    const Probe* probe = nullptr;
    bool armed = false;
    uint64_t occasions = 0;
    std::vector<const Firing*> firings;
  };

  int64_t DrawNumber(Trigger& trigger, std::string_view key, int64_t otherwise);
  std::string NextFiringId(const Trigger& trigger) const;
  void ScheduleNext(Trigger& trigger, std::string_view key);
  void MatchProbe(const Probe& probe, NodeId node);
  void Occasion(Trigger& trigger, NodeId hit_by);
  bool RationAllows(const FaultKind& kind);
  bool ResolveNodes(FaultTable& drawn, std::span<const Key> keys, Random& random) const;

  Kernel& kernel_;
  Firing::Stage stage_;
  Targets targets_;
  std::deque<Trigger> triggers_;
  std::vector<Trigger*> waiting_for_probes_;
  std::deque<Firing> firings_;
  std::optional<Ration> ration_;
  Task on_ration_spent_;
  bool firing_allowed_ = true;
  bool frozen_ = false;
};

}  // namespace faultline::sim
