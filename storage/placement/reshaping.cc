#include "storage/placement/reshaping.h"

#include <algorithm>
#include <utility>

#include "core/env/instrumentation.h"

namespace faultline::placement {
namespace {

const Probe kSplitBegun("placement.split-begun", "The driver decided to create a split's heir.");
const Probe kFenceOrdered("placement.fence-ordered",
                          "The driver decided that the source of a split is to stop serving.");
const Probe kPublished("placement.split-published", "The driver decided to route to an heir.");
const Probe kSplitEnded("placement.split-ended", "The driver found the source of a split clean.");
const Probe kMergeBegun("placement.merge-begun",
                        "The driver decided that a partition is to join its neighbour.");
const Probe kMergeEnded("placement.merge-ended",
                        "The driver decided to route to a merge's heir, and to drop its source.");

// Null if there is none. It may be an heir that is not yet routed.
Partition* BeginningAt(Code code, Map& map) {
  const auto found = std::ranges::find_if(map.partitions, [&](const Partition& each) {
    return !each.merged() && each.range.first == code;
  });
  return found != map.partitions.end() ? &*found : nullptr;
}

}  // namespace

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

}  // namespace faultline::placement
