#include "storage/placement/patrol.h"

#include <algorithm>
#include <vector>

#include "core/env/instrumentation.h"
#include "storage/placement/moves.h"
#include "storage/placement/reshaping.h"

namespace faultline::placement {
namespace {

const Probe kAllocated("placement.allocated", "The driver decided where the partitions begin.");
const Probe kLapsed("placement.store-offline",
                    "The driver found that a store's heartbeats lapsed.");
const Probe kReturned("placement.store-returned", "The driver heard an offline store again.");
const Probe kBuried("placement.store-tombstoned", "The driver found an exiting store drained.");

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

}  // namespace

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
