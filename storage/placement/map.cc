#include "storage/placement/map.h"

#include <array>
#include <utility>

#include <fmt/core.h>

#include "core/raft/configuration.h"

namespace faultline::placement {

std::string CodeRange::ToString() const { return fmt::format("[{}, {})", first, end); }

std::string_view NameOf(StoreState state) {
  constexpr std::array kStateNames = {"unknown", "pending", "up",
                                      "offline", "exiting", "tombstone"};
  return kStateNames.at(static_cast<size_t>(state));
}

const Store* Map::FindStore(NodeId node) const {
  const auto store = std::ranges::find(stores, node, &Store::node);
  return store == stores.end() ? nullptr : &*store;
}

Store* Map::FindStore(NodeId node) {
  return const_cast<Store*>(std::as_const(*this).FindStore(node));
}

const Partition* Map::FindPartition(PartitionId id) const {
  const size_t place = GroupNumber(id) - size_t{1};
  return place < partitions.size() ? &partitions[place] : nullptr;
}

Partition* Map::FindPartition(PartitionId id) {
  return const_cast<Partition*>(std::as_const(*this).FindPartition(id));
}

const Partition* Map::OwnerOf(Code code) const {
  const auto owner = std::ranges::find_if(partitions, [&](const Partition& partition) {
    return partition.routed() && partition.range.Contains(code);
  });
  return owner == partitions.end() ? nullptr : &*owner;
}

StoreState Map::StateOf(NodeId node) const {
  const Store* store = FindStore(node);
  return store != nullptr ? store->state : StoreState::kUnknown;
}

Health Map::health() const {
  if (partitions.empty()) return Health::kNotReady;
  const auto up = [&](NodeId node) { return StateOf(node) == StoreState::kUp; };
  const auto sound = [&](const Partition& partition) {
    return partition.at_rest() && std::ranges::all_of(partition.voters, up);
  };
  return std::ranges::all_of(partitions, sound) ? Health::kHealthy : Health::kDegraded;
}

bool Map::WellFormed() const {
  uint32_t number = 0;
  return std::ranges::all_of(partitions, [&](const Partition& partition) {
    if (GroupNumber(partition.id) != ++number) return false;
    if (partition.merged())
      return partition == Partition{.id = partition.id, .phase = Phase::kMerged};
    const Partition* partner = FindPartition(partition.partner);
    return !partition.range.empty() && raft::Configuration{.voters = partition.founders}.Valid() &&
           raft::Configuration{.voters = partition.voters}.Valid() &&
           (!partition.reshaping() || (partner != nullptr && !partner->merged()));
  });
}

}  // namespace faultline::placement
