#include "scenarios/graph/operators.h"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "scenarios/graph/kv_driver.h"
#include "scenarios/graph/system.h"
#include "sim/fault/firing.h"

namespace faultline::graph_binding {
namespace {

using placement::GroupNumber;
using placement::Order;
using placement::Partition;

// Beyond those that a run starts with.
constexpr size_t kMostSplits = 4;
constexpr size_t kMostNewStores = 2;

// Null unless it has a leader that can act now.
placement::Driver* ActiveDriver(sim::Firing& firing) {
  const auto& system = firing.system<GraphSystem>();
  const NodeId leader = system.LeaderOf(placement::kDriverGroup);
  if (leader == NodeId::kNone || firing.cluster().server(leader).paused()) return nullptr;
  return system.ServerOf(leader)->driver();
}

bool Give(sim::Firing& firing, const Order& order, const std::string& detail) {
  placement::Driver* driver = ActiveDriver(firing);
  if (driver == nullptr || driver->Foresee(order) != placement::Ruling::kAccepted) return false;
  firing.TookEffect(detail);
  firing.kernel().RunAs(sim::Lane{.id = driver->replica().leader()},
                        [&] { driver->Submit(order); });
  return true;
}

// That of the fault's key, or else one that has rows. Half the time that is key 0, so that orders
// pile up on one partition, whose leader other faults aim at.
graph::Code ChosenCode(sim::Firing& firing) {
  auto& system = firing.system<GraphSystem>();
  if (firing.values().Has("key")) return CodeOfKey(firing.values().Integer("key"));
  if (firing.random().OneIn(2)) return CodeOfKey(0);
  const uint32_t vertices = system.workload().vertices();
  const uint64_t choice = firing.random().Below(vertices + system.keys());
  return choice < vertices ? graph::CodeOf(VertexName(static_cast<uint32_t>(choice)))
                           : CodeOfKey(choice - vertices);
}

void Split(sim::Firing& firing) {
  const placement::Driver* driver = ActiveDriver(firing);
  const graph::Code moved = ChosenCode(firing);
  const Partition* source = driver != nullptr ? driver->map().OwnerOf(moved) : nullptr;
  const size_t limit = firing.system<GraphSystem>().options().placement.partitions + kMostSplits;
  if (source == nullptr || source->reshaping() || source->range.first == moved ||
      driver->map().partitions.size() >= limit) {
    return;
  }
  const auto code =
      static_cast<graph::Code>(firing.random().Between(source->range.first + 1, moved));
  Give(firing, {.kind = Order::Kind::kSplit, .code = code},
       fmt::format("partition {} at code {}", GroupNumber(source->id), code));
}

void Merge(sim::Firing& firing) {
  const placement::Driver* driver = ActiveDriver(firing);
  const Partition* chosen = driver != nullptr ? driver->map().OwnerOf(ChosenCode(firing)) : nullptr;
  if (chosen == nullptr || chosen->reshaping()) return;
  const graph::Code code = chosen->range.first > 0 ? chosen->range.first : chosen->range.end;
  const Partition* source = driver->map().OwnerOf(code);
  if (source == nullptr) return;
  Give(firing, {.kind = Order::Kind::kMerge, .code = code},
       fmt::format("partition {} into partition {}", GroupNumber(source->id),
                   GroupNumber(driver->map().OwnerOf(code - 1)->id)));
}

void MoveShard(sim::Firing& firing) {
  const placement::Driver* driver = ActiveDriver(firing);
  const Partition* partition =
      driver != nullptr ? driver->map().OwnerOf(ChosenCode(firing)) : nullptr;
  if (partition == nullptr || partition->moving()) return;
  std::vector<NodeId> from = firing.targets();
  std::erase_if(from, [&](NodeId node) { return !std::ranges::contains(partition->voters, node); });
  std::vector<NodeId> to = firing.cluster().servers();
  std::erase_if(to, [&](NodeId node) {
    return partition->HostedBy(node) || driver->map().StateOf(node) != placement::StoreState::kUp;
  });
  if (from.empty() || to.empty()) return;
  Order order{.kind = Order::Kind::kMove, .partition = partition->id};
  order.store = firing.random().Pick(from);
  order.to = firing.random().Pick(to);
  Give(firing, order,
       fmt::format("partition {} from {} to {}", GroupNumber(order.partition), order.store,
                   order.to));
}

void Balance(sim::Firing& firing) {
  const bool leaders = firing.values().Word("what") == "leaders";
  Give(firing, {.kind = leaders ? Order::Kind::kBalanceLeaders : Order::Kind::kBalanceShards}, "");
}

// Whether every partition could still have all its shards.
bool CanSpare(sim::Firing& firing, NodeId store) {
  auto& system = firing.system<GraphSystem>();
  return firing.cluster().servers().size() >=
         system.budget().GoneWith(store) + system.options().placement.replicas;
}

void RetireStore(sim::Firing& firing) {
  const NodeId store = firing.targets().front();
  if (CanSpare(firing, store) && Give(firing, {.kind = Order::Kind::kRetire, .store = store}, "")) {
    firing.system<GraphSystem>().budget().OnRetired(store);
  }
}

void LoseStore(sim::Firing& firing) {
  Budget& budget = firing.system<GraphSystem>().budget();
  for (const NodeId store : firing.targets()) {
    const bool affordable = budget.MayHarm(store) && CanSpare(firing, store);
    if (budget.lost(store) || (firing.values().Flag("budgeted") && !affordable)) continue;
    firing.TookEffect();
    budget.OnLost(store);
    firing.cluster().server(store).Kill();
  }
}

void AddStore(sim::Firing& firing) {
  auto& system = firing.system<GraphSystem>();
  if (firing.cluster().servers().size() >= system.first_stores() + kMostNewStores) return;
  firing.TookEffect();
  firing.cluster().AddServer(system);
}

void TransferLeader(sim::Firing& firing) {
  const auto& system = firing.system<GraphSystem>();
  const Partition* partition = system.LatestMap().OwnerOf(ChosenCode(firing));
  const NodeId leader = partition != nullptr ? system.LeaderOf(partition->id) : NodeId::kNone;
  if (leader == NodeId::kNone || firing.cluster().server(leader).paused()) return;
  graph::Shard& shard = *system.ServerOf(leader)->shard(partition->id);
  std::vector<NodeId> heirs = shard.raft()->state().configuration().voters;
  std::erase_if(heirs, [&](NodeId node) {
    return node == leader || !std::ranges::contains(firing.targets(), node);
  });
  if (heirs.empty() || !shard.raft()->MayTransfer()) return;
  const NodeId heir = firing.random().Pick(heirs);
  firing.TookEffect(
      fmt::format("partition {} from {} to {}", GroupNumber(partition->id), leader, heir));
  firing.kernel().RunAs(sim::Lane{.id = leader}, [&] { shard.HandOver(heir); });
}

sim::FaultKind Operator(std::string name, std::string summary, void (*start)(sim::Firing&),
                        std::vector<sim::Key> keys, const std::string& target) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .keys = std::move(keys),
          .start = start,
          .default_target = target,
          .reaches_down_nodes = true,
          .lasts = false,
          .adds_servers = start == AddStore,
          .swarm_targets = {target, target, "leader"}};
}

}  // namespace

// clang-format off
std::vector<sim::FaultKind> OperatorFaults(const sim::Key& budgeted) {
  const sim::Key key{.name = "key", .summary = "The partition is the one with this key. By default "
                                               "it is one with some key or vertex."};
  const std::vector<std::string> whats = {"leaders", "shards"};
  const sim::Key what{.name = "what", .type = sim::ValueType::kWord, .summary = "What to even out.",
                      .fallback = whats, .swarm = whats, .words = whats};
  return {
      Operator("split", "A partition splits, and the key goes to the new one.", Split, {key}, "all"),
      Operator("merge", "A partition joins the one before it. The first is joined by the second.",
               Merge, {key}, "all"),
      Operator("move-shard", "A partition's shard on one of the targets moves to another store.",
               MoveShard, {key}, "all"),
      Operator("transfer-leader", "A partition's leader hands over to one of the targets.",
               TransferLeader, {key}, "all"),
      Operator("balance", "The placement driver evens out the stores.", Balance, {what}, "all"),
      Operator("add-store", "A new store starts.", AddStore, {}, "all"),
      Operator("retire-store", "The target is drained, and becomes a tombstone.", RetireStore, {},
               "any"),
      Operator("lose-store", "The target dies, and not even recovery brings it back.", LoseStore,
               {budgeted}, "any"),
  };
}
// clang-format on

}  // namespace faultline::graph_binding
