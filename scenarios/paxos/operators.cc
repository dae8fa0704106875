#include "scenarios/paxos/operators.h"

#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>
#include <fmt/core.h>

#include "scenarios/paxos/system.h"
#include "sim/fault/firing.h"

namespace faultline::paxos_binding {
namespace {

void Wipe(sim::Firing& firing) {
  auto& system = firing.system<PaxosSystem>();
  for (const NodeId node : firing.targets()) {
    if (firing.values().Flag("budgeted") && !system.MayPutAtRisk(node)) continue;
    firing.TookEffect();
    sim::Machine& machine = firing.cluster().server(node);
    machine.Kill();
    machine.NoteDamage();
    system.AnnounceWipe(node);
    firing.OnUndo(node, [&machine] { machine.Release(); });
  }
}

// Makes the call on each target that can act now, with one of the entities in use. The call returns
// what it did, or nothing.
void CallTargets(sim::Firing& firing,
                 absl::FunctionRef<std::string(entity::Replica&, NodeId, EntityId)> call) {
  auto& system = firing.system<PaxosSystem>();
  const Checker& checker = system.checker();
  if (checker.entity_count() == 0) return;
  const EntityId id = checker.EntityAt(firing.random().Below(checker.entity_count()));
  for (const NodeId node : firing.targets()) {
    entity::Replica* replica = system.ReplicaOf(node);
    if (replica == nullptr || firing.cluster().server(node).paused()) continue;
    // Not RunAs, whose event would mark the run even when the call is refused.
    firing.kernel().HandOver(node);
    const std::string done = call(*replica, node, id);
    firing.kernel().HandOver(NodeId::kNone);
    if (!done.empty()) firing.TookEffect(done);
  }
}

void EvictEntity(sim::Firing& firing) {
  CallTargets(firing, [](entity::Replica& replica, NodeId /*node*/, EntityId id) {
    return replica.Evict(id) ? fmt::format("entity {}", id) : "";
  });
}

void CopyEntity(sim::Firing& firing) {
  CallTargets(firing, [&](entity::Replica& replica, NodeId node, EntityId id) {
    std::vector<NodeId> peers = firing.cluster().servers();
    std::erase(peers, node);
    const NodeId peer = firing.random().Pick(peers);
    return replica.Copy(id, peer) ? fmt::format("entity {} from {}", id, peer) : "";
  });
}

}  // namespace

sim::FaultKind WipeFault(sim::Key budgeted) {
  return {.name = "wipe",
          .summary = "The process dies. It restarts with an empty disk, and is told so.",
          .keys = {std::move(budgeted)},
          .start = Wipe,
          .reaches_down_nodes = true,
          .kills = true};
}

sim::FaultKind EvictEntityFault() {
  return {.name = "evict-entity",
          .summary = "The replica drops one of the entities in use from its memory.",
          .start = EvictEntity,
          .lasts = false,
          .swarm_weight = 1};
}

sim::FaultKind CopyEntityFault() {
  return {.name = "copy-entity",
          .summary = "The replica copies one of the entities in use from a peer, lagging or not.",
          .start = CopyEntity,
          .lasts = false,
          .swarm_weight = 1};
}

}  // namespace faultline::paxos_binding
