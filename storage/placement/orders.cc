#include "storage/placement/orders.h"

#include <algorithm>
#include <map>

#include "storage/placement/moves.h"
#include "storage/placement/reshaping.h"

namespace faultline::placement {
namespace {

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
