#include "storage/placement/orders.h"

#include <algorithm>
#include <map>

#include "core/env/instrumentation.h"
#include "storage/placement/patrol.h"

namespace faultline::placement {
namespace {

const Probe kSplitBegun("placement.split-begun", "The driver decided to create a split's heir.");
const Probe kMergeBegun("placement.merge-begun",
                        "The driver decided that a partition is to join its neighbour.");

// Null if there is none. It may be an heir that is not yet routed.
Partition* BeginningAt(Code code, Map& map) {
  const auto found = std::ranges::find_if(map.partitions, [&](const Partition& each) {
    return !each.merged() && each.range.first == code;
  });
  return found != map.partitions.end() ? &*found : nullptr;
}

Ruling Split(Code code, Map& map) {
  if (const Partition* there = BeginningAt(code, map)) {
    return there->phase == Phase::kYielding ? Ruling::kBusy : Ruling::kAccepted;
  }
  if (code >= kCodes || map.partitions.size() >= kMaxPartitions) return Ruling::kInvalid;
  const Partition* owner = map.OwnerOf(code);
  if (owner == nullptr || owner->phase != Phase::kServing) return Ruling::kBusy;

  Partition& source = *map.FindPartition(owner->id);
  source.phase = Phase::kPreparing;
  source.partner = static_cast<PartitionId>(map.partitions.size() + 1);
  Partition heir{.id = source.partner,
                 .range = {code, source.range.end},
                 .epoch = source.epoch + 1,
                 .phase = Phase::kImporting,
                 .partner = source.id,
                 .founders = source.voters,
                 .voters = source.voters};
  map.partitions.push_back(std::move(heir));
  kSplitBegun.Hit();
  return Ruling::kAccepted;
}

Ruling Merge(Code code, Map& map) {
  if (code == 0 || code >= kCodes) return Ruling::kInvalid;
  if (map.partitions.empty()) return Ruling::kBusy;
  Partition* source = BeginningAt(code, map);
  if (source == nullptr || source->phase == Phase::kYielding) return Ruling::kAccepted;
  Partition& heir = *map.FindPartition(map.OwnerOf(code - 1)->id);
  if (source->reshaping() || heir.reshaping()) return Ruling::kBusy;
  source->phase = Phase::kYielding;
  source->partner = heir.id;
  heir.phase = Phase::kAbsorbing;
  heir.partner = source->id;
  kMergeBegun.Hit();
  return Ruling::kAccepted;
}

Ruling Move(const Order& order, Map& map) {
  const Partition* partition = map.FindPartition(order.partition);
  if (partition == nullptr || map.FindStore(order.store) == nullptr ||
      map.FindStore(order.to) == nullptr) {
    return Ruling::kInvalid;
  }
  const auto votes = [&](NodeId node) { return std::ranges::count(partition->voters, node) > 0; };
  if ((partition->leaving == order.store && partition->joining == order.to) ||
      (!votes(order.store) && votes(order.to))) {
    return Ruling::kAccepted;
  }
  if (!votes(order.store) || votes(order.to) || map.StateOf(order.to) != StoreState::kUp) {
    return Ruling::kInvalid;
  }
  if (partition->moving()) return Ruling::kBusy;
  BeginMove(map, order.partition, order.store, order.to);
  return Ruling::kAccepted;
}

Ruling Activate(Store* store) {
  if (store == nullptr || store->state >= StoreState::kExiting) return Ruling::kInvalid;
  if (store->state == StoreState::kPending) store->state = StoreState::kUp;
  return Ruling::kAccepted;
}

Ruling Retire(Store* store, const Map& map) {
  if (store == nullptr) return Ruling::kInvalid;
  if (store->state >= StoreState::kExiting) return Ruling::kAccepted;
  if (map.partitions.empty()) return Ruling::kBusy;
  const auto others = std::ranges::count_if(map.stores, [&](const Store& other) {
    return &other != store && other.state == StoreState::kUp;
  });
  if (others < std::ssize(map.partitions.front().voters)) return Ruling::kInvalid;
  store->state = StoreState::kExiting;
  return Ruling::kAccepted;
}

NodeId LeaderOf(const Partition& partition, const Survey& survey) {
  if (partition.merged()) return NodeId::kNone;
  const auto term_of = [&](NodeId voter) {
    const ShardReport* report = survey.Find(voter, partition.id);
    return report != nullptr ? report->leads : raft::Term(0);
  };
  const NodeId latest = std::ranges::max(partition.voters, {}, term_of);
  return term_of(latest) > raft::Term(0) ? latest : NodeId::kNone;
}

}  // namespace

Ruling Obey(const Order& order, Map& next) {
  switch (order.kind) {
    case Order::Kind::kSplit:
      return Split(order.code, next);
    case Order::Kind::kMove:
      return Move(order, next);
    case Order::Kind::kActivate:
      return Activate(next.FindStore(order.store));
    case Order::Kind::kRetire:
      return Retire(next.FindStore(order.store), next);
    case Order::Kind::kBalanceShards:
      next.balancing = true;
      return Ruling::kAccepted;
    case Order::Kind::kBalanceLeaders:
      return std::ranges::all_of(next.partitions, &Partition::at_rest) ? Ruling::kAccepted
                                                                       : Ruling::kBusy;
    case Order::Kind::kMerge:
      return Merge(order.code, next);
  }
  return Ruling::kInvalid;
}

std::vector<std::pair<NodeId, Transfer>> BalanceLeaders(const Map& map, const Survey& survey) {
  struct Load {
    uint64_t shards = 0;
    uint64_t leaders = 0;
  };
  std::map<NodeId, Load> loads;
  for (const Partition& partition : map.partitions) {
    for (const NodeId voter : partition.voters) ++loads[voter].shards;
    ++loads[LeaderOf(partition, survey)].leaders;
  }
  std::vector<std::pair<NodeId, Transfer>> transfers;
  for (const Partition& partition : map.partitions) {
    const NodeId leader = LeaderOf(partition, survey);
    if (leader == NodeId::kNone) continue;
    // The voter that, leading it, would lead the least share of its shards.
    NodeId best = leader;
    for (const NodeId voter : partition.voters) {
      if (voter == best || map.StateOf(voter) != StoreState::kUp) continue;
      const uint64_t best_leaders = loads[best].leaders + (best == leader ? 0 : 1);
      const uint64_t own_leaders = loads[voter].leaders + (voter == leader ? 0 : 1);
      if (own_leaders * loads[best].shards < best_leaders * loads[voter].shards) best = voter;
    }
    if (best == leader) continue;
    --loads[leader].leaders;
    ++loads[best].leaders;
    transfers.emplace_back(leader, Transfer{partition.id, best});
  }
  return transfers;
}

}  // namespace faultline::placement
