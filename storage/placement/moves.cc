#include "storage/placement/moves.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/env/instrumentation.h"

namespace faultline::placement {
namespace {

const Probe kMoveBegun("placement.move-begun", "The driver decided to add a learner for a move.");
const Probe kPromoted("placement.learner-promoted",
                      "The driver decided that a learner which has caught up is to vote.");
const Probe kMoveAborted("placement.move-aborted", "The driver gave up a move to a store not up.");
const Probe kMoveEnded("placement.move-ended", "The driver decided that an old shard may go.");
const Probe kReplacing("placement.shard-replaced", "The driver began to replace a dead shard.");

void BeginMove(Map& next, PartitionId id, NodeId from, NodeId to) {
  Partition& partition = *next.FindPartition(id);
  partition.leaving = from;
  partition.joining = to;
  partition.revision = next.version;
  kMoveBegun.Hit();
}

// It has applied the entry that names it, and can no longer obey an older map that does not.
bool CaughtUp(const Partition& partition, const Survey& survey) {
  const ShardReport* learner = survey.Find(partition.joining, partition.id);
  return learner != nullptr && learner->revision == partition.revision &&
         survey.stores.at(partition.joining).heartbeat.version >= partition.revision;
}

// Starts moves, and counts the shards that each store which is up will hold after them.
class Mover {
 public:
  Mover(Map& map, uint32_t max_moves) : map_(map), room_(max_moves) {
    for (const Store& store : map.stores) {
      if (store.state == StoreState::kUp) loads_[store.node] = 0;
    }
    for (const Partition& partition : map.partitions) {
      for (const NodeId voter : partition.voters) {
        Count(voter == partition.leaving ? partition.joining : voter, 1);
      }
      if (partition.moving()) --room_;
    }
  }

  // To the emptiest store that has no shard of it.
  bool Evacuate(const Partition& partition, NodeId from) {
    return Move(partition, from, EmptiestFor(partition));
  }

  // Returns whether the partition is on a store with two shards more than another.
  bool Even(const Partition& partition) {
    if (partition.merged()) return false;
    const NodeId to = EmptiestFor(partition);
    const NodeId from = std::ranges::max(partition.voters, {}, [&](NodeId voter) {
      return loads_.contains(voter) ? loads_[voter] : 0;
    });
    if (to == NodeId::kNone || !loads_.contains(from) || loads_[from] < loads_[to] + 2)
      return false;
    Move(partition, from, to);
    return true;
  }

 private:
  void Count(NodeId store, int64_t shards) {
    if (const auto load = loads_.find(store); load != loads_.end()) load->second += shards;
  }

  NodeId EmptiestFor(const Partition& partition) const {
    NodeId best = NodeId::kNone;
    for (const auto& [store, load] : loads_) {
      if (partition.HostedBy(store)) continue;
      if (best == NodeId::kNone || load < loads_.at(best)) best = store;
    }
    return best;
  }

  bool Move(const Partition& partition, NodeId from, NodeId to) {
    if (room_ <= 0 || partition.moving() || to == NodeId::kNone) return false;
    --room_;
    Count(from, -1);
    Count(to, 1);
    BeginMove(map_, partition.id, from, to);
    return true;
  }

  Map& map_;
  int64_t room_;
  std::map<NodeId, int64_t> loads_;
};

}  // namespace

Ruling Move(const Order& order, Map& map) {
  const Partition* partition = map.FindPartition(order.partition);
  if (partition == nullptr || map.FindStore(order.store) == nullptr ||
      map.FindStore(order.to) == nullptr) {
    return Ruling::kInvalid;
  }
  const auto votes = [&](NodeId node) { return std::ranges::contains(partition->voters, node); };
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

void StartMoves(Map& map, const Survey& survey, const Options& options) {
  Mover mover(map, options.max_moves);
  for (const Partition& partition : map.partitions) {
    for (const NodeId voter : partition.voters) {
      const StoreState state = map.StateOf(voter);
      const bool dead = state == StoreState::kOffline &&
                        survey.SilenceOf(voter) >= options.time_to_live + options.replace_after;
      if (dead && mover.Evacuate(partition, voter)) kReplacing.Hit();
      if (state == StoreState::kExiting) mover.Evacuate(partition, voter);
    }
  }
  if (!std::exchange(map.balancing, false)) return;
  for (const Partition& partition : map.partitions) map.balancing |= mover.Even(partition);
}

void AdvanceMove(const Map& map, Partition& partition, const Survey& survey) {
  const auto settled = [&](const ShardReport& shard) {
    return shard.settled && shard.revision == partition.revision;
  };
  if (partition.joining == NodeId::kNone) {
    if (!partition.moving() || !survey.AnyVoter(partition, settled)) return;
    kMoveEnded.Hit();
    partition.retiring = NodeId::kNone;
    return;
  }
  if (map.StateOf(partition.joining) != StoreState::kUp) {
    kMoveAborted.Hit();
    partition.retiring = partition.joining;
  } else if (CaughtUp(partition, survey)) {
    kPromoted.Hit();
    std::ranges::replace(partition.voters, partition.leaving, partition.joining);
    std::ranges::sort(partition.voters);
    partition.retiring = partition.leaving;
  } else {
    return;
  }
  partition.joining = partition.leaving = NodeId::kNone;
  partition.revision = map.version;
}

}  // namespace faultline::placement
