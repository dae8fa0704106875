#include "storage/placement/patrol.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "core/env/instrumentation.h"

namespace faultline::placement {
namespace {

const Probe kAllocated("placement.allocated", "The driver decided where the partitions begin.");
const Probe kLapsed("placement.store-offline",
                    "The driver found that a store's heartbeats lapsed.");
const Probe kReturned("placement.store-returned", "The driver heard an offline store again.");
const Probe kBuried("placement.store-tombstoned", "The driver found an exiting store drained.");
const Probe kMoveBegun("placement.move-begun", "The driver decided to add a learner for a move.");
const Probe kPromoted("placement.learner-promoted",
                      "The driver decided that a learner which has caught up is to vote.");
const Probe kMoveAborted("placement.move-aborted", "The driver gave up a move to a store not up.");
const Probe kMoveEnded("placement.move-ended", "The driver decided that an old shard may go.");
const Probe kReplacing("placement.shard-replaced", "The driver began to replace a dead shard.");
const Probe kFenceOrdered("placement.fence-ordered",
                          "The driver decided that the source of a split is to stop serving.");
const Probe kPublished("placement.split-published", "The driver decided to route to an heir.");
const Probe kSplitEnded("placement.split-ended", "The driver found the source of a split clean.");
const Probe kMergeEnded("placement.merge-ended",
                        "The driver decided to route to a merge's heir, and to drop its source.");

void RegisterStores(Map& map, const Survey& survey) {
  for (const auto& [node, sighting] : survey.stores) {
    if (map.FindStore(node) != nullptr || map.stores.size() >= kMaxStores) continue;
    map.stores.push_back({node, static_cast<uint32_t>(map.stores.size() + 1),
                          sighting.heartbeat.nonce, StoreState::kPending});
  }
}

void UpdateState(Store& store, const Map& map, const Survey& survey, const Options& options) {
  const auto seen = survey.stores.find(store.node);
  const bool heard =
      seen != survey.stores.end() && survey.now - seen->second.at < options.time_to_live;
  const auto hosts = [&](const Partition& partition) { return partition.HostedBy(store.node); };
  if (store.state == StoreState::kPending && heard && options.activate_stores) {
    store.state = StoreState::kUp;
  } else if (store.state == StoreState::kOffline && heard) {
    kReturned.Hit();
    store.state = StoreState::kUp;
  } else if (store.state == StoreState::kUp &&
             survey.SilenceOf(store.node) >= options.time_to_live) {
    kLapsed.Hit();
    store.state = StoreState::kOffline;
  } else if (store.state == StoreState::kExiting && std::ranges::none_of(map.partitions, hosts)) {
    kBuried.Hit();
    store.state = StoreState::kTombstone;
  }
}

void Allocate(Map& map, const Survey& survey, const Options& options) {
  std::vector<NodeId> up;
  for (const Store& store : map.stores) {
    if (store.state == StoreState::kUp) up.push_back(store.node);
  }
  // Stores that start together should all get their share.
  if (up.empty() || up.size() < options.min_stores ||
      survey.now - survey.newcomer_at < options.heartbeat_interval / 2) {
    return;
  }
  size_t replicas = std::min<size_t>(options.replicas, up.size());
  if (replicas == 2) replicas = 1;
  const auto start_of = [&](size_t group) {
    return static_cast<Code>((group * kCodes + options.partitions - 1) / options.partitions);
  };
  for (size_t group = 0; group < options.partitions; ++group) {
    std::vector<NodeId> voters(replicas);
    for (size_t i = 0; i < replicas; ++i) voters[i] = up[(group + i) % up.size()];
    std::ranges::sort(voters);
    map.partitions.push_back({.id = static_cast<PartitionId>(group + 1),
                              .range = {start_of(group), start_of(group + 1)},
                              .epoch = 1,
                              .founders = voters,
                              .voters = voters});
  }
  kAllocated.Hit();
}

void AdvanceSplit(Map& map, Partition& source, const Survey& survey) {
  if (!source.reshaping()) return;
  Partition& heir = *map.FindPartition(source.partner);
  const auto leads = [](const ShardReport& shard) { return shard.leads > raft::Term(0); };
  const auto owns = [](const ShardReport& shard) { return shard.epoch > 0; };
  const auto clean = [&](const ShardReport& shard) {
    return shard.epoch == source.epoch && !shard.has_heir;
  };
  if (source.phase == Phase::kPreparing && survey.AnyVoter(heir, leads)) {
    kFenceOrdered.Hit();
    source.phase = Phase::kHandingOver;
  } else if (source.phase == Phase::kHandingOver && survey.AnyVoter(heir, owns)) {
    kPublished.Hit();
    source.range.end = heir.range.first;
    source.epoch = heir.epoch;
    source.phase = Phase::kCleaning;
    heir.phase = Phase::kServing;
    heir.partner = kNoPartition;
  } else if (source.phase == Phase::kCleaning && survey.AnyVoter(source, clean)) {
    kSplitEnded.Hit();
    source.phase = Phase::kServing;
    source.partner = kNoPartition;
  }
}

void AdvanceMerge(Map& map, Partition& heir, const Survey& survey) {
  const auto absorbed = [&](const ShardReport& shard) { return shard.epoch > heir.epoch; };
  if (heir.phase != Phase::kAbsorbing || !survey.AnyVoter(heir, absorbed)) return;
  kMergeEnded.Hit();
  Partition& source = *map.FindPartition(heir.partner);
  heir.range.end = source.range.end;
  // The source's fence began an epoch too.
  heir.epoch = std::max(heir.epoch, source.epoch + 1) + 1;
  heir.phase = Phase::kServing;
  heir.partner = kNoPartition;
  source = {.id = source.id, .phase = Phase::kMerged};
}

// It has applied the entry that names it, and can no longer obey an older map that does not.
bool CaughtUp(const Partition& partition, const Survey& survey) {
  const ShardReport* learner = survey.Find(partition.joining, partition.id);
  return learner != nullptr && learner->revision == partition.revision &&
         survey.stores.at(partition.joining).heartbeat.version >= partition.revision;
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

}  // namespace

void BeginMove(Map& next, PartitionId id, NodeId from, NodeId to) {
  Partition& partition = *next.FindPartition(id);
  partition.leaving = from;
  partition.joining = to;
  partition.revision = next.version;
  kMoveBegun.Hit();
}

void Patrol(Map& next, const Survey& survey, const Options& options) {
  for (Store& store : next.stores) UpdateState(store, next, survey, options);
  RegisterStores(next, survey);
  if (next.partitions.empty()) Allocate(next, survey, options);
  for (Partition& partition : next.partitions) {
    AdvanceSplit(next, partition, survey);
    AdvanceMerge(next, partition, survey);
    AdvanceMove(next, partition, survey);
  }
  StartMoves(next, survey, options);
}

}  // namespace faultline::placement
