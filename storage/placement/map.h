// The whole state of the placement driver: which stores there are, and where each partition lives.
// Stores and clients hold copies, and no copy that is merely old can make them do wrong.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/env/node_id.h"
#include "core/raft/types.h"

namespace faultline::placement {

// What an owner's key hashes to.
using Code = uint16_t;
inline constexpr Code kCodes = 65'535;

// From `first` up to, and without, `end`.
struct CodeRange {
  bool operator==(const CodeRange&) const = default;

  bool empty() const { return first >= end; }
  bool Contains(Code code) const { return first <= code && code < end; }
  CodeRange Within(CodeRange other) const {
    return {std::max(first, other.first), std::min(end, other.end)};
  }
  bool Overlaps(CodeRange other) const { return !Within(other).empty(); }
  std::string ToString() const;

  Code first = 0;
  Code end = 0;
};
inline constexpr CodeRange kAllCodes{0, kCodes};

// A partition is named by its Raft group, from 1. Group 0 is the driver's own.
using PartitionId = raft::GroupId;
inline constexpr PartitionId kDriverGroup{0};
inline constexpr PartitionId kNoPartition{0};
constexpr uint32_t GroupNumber(PartitionId id) { return static_cast<uint32_t>(id); }

inline constexpr size_t kMaxPartitions = 1024;
inline constexpr size_t kMaxStores = 1024;

enum class StoreState : uint8_t {
  kUnknown,    // Not registered.
  kPending,    // Awaits activation.
  kUp,         //
  kOffline,    // Its heartbeats have lapsed.
  kExiting,    // Its shards are moving away.
  kTombstone,  // For good.
  kLast = kTombstone,
};
std::string_view NameOf(StoreState state);

struct Store {
  bool operator==(const Store&) const = default;
  static auto Fields(auto& self) { return std::tie(self.node, self.id, self.nonce, self.state); }

  NodeId node = NodeId::kNone;
  // Given once, in order of registration.
  uint32_t id = 0;
  // Drawn by the store for its directory, so that an emptied one cannot pass for it.
  uint64_t nonce = 0;
  StoreState state = StoreState::kUnknown;
};

// A split takes its source through kPreparing, kHandingOver and kCleaning. In a merge, the upper of
// two neighbours is the source, and the lower is its heir.
enum class Phase : uint8_t {
  kServing,
  kPreparing,    // The heir is electing its first leader.
  kHandingOver,  // The source is to fence itself, and serves nothing until the heir has its rows.
  kCleaning,     // Both serve, and the source is to delete what it gave away.
  kImporting,    // Of the heir, which no route names yet.
  kYielding,     // A merge's source is to fence itself, and give up all its codes.
  kAbsorbing,    // Its heir goes on serving while it copies the rows.
  kMerged,       // For good. It has no range and no members, and only keeps its id from reuse.
  kLast = kMerged,
};

struct Partition {
  bool operator==(const Partition&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.id, self.range, self.epoch, self.phase, self.partner, self.founders,
                    self.revision, self.voters, self.joining, self.leaving, self.retiring);
  }

  bool merged() const { return phase == Phase::kMerged; }
  bool routed() const { return phase != Phase::kImporting && !merged(); }
  bool reshaping() const { return phase != Phase::kServing && !merged(); }
  bool moving() const { return joining != NodeId::kNone || retiring != NodeId::kNone; }
  bool at_rest() const { return !reshaping() && !moving(); }
  // Whether the store should have a shard of it.
  bool HostedBy(NodeId store) const {
    return store == joining || store == retiring || std::ranges::contains(voters, store);
  }

  PartitionId id = kNoPartition;
  CodeRange range;
  // 1 at allocation, and higher whenever its range changes.
  uint64_t epoch = 0;
  Phase phase = Phase::kServing;
  // The other side of a split or merge that is under way.
  PartitionId partner = kNoPartition;

  std::vector<NodeId> founders;
  // The version of the map that last changed `voters` or `joining`; 0 for the founders.
  uint64_t revision = 0;
  std::vector<NodeId> voters;
  // A learner that is catching up, and the voter whose place it will take.
  NodeId joining = NodeId::kNone;
  NodeId leaving = NodeId::kNone;
  // It keeps its shard until the group has committed doing without it.
  NodeId retiring = NodeId::kNone;
};

enum class Health : uint8_t { kNotReady, kDegraded, kHealthy, kLast = kHealthy };

struct Map {
  bool operator==(const Map&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.version, self.balancing, self.stores, self.partitions);
  }

  // Null if there is none.
  const Store* FindStore(NodeId node) const;
  Store* FindStore(NodeId node);
  const Partition* FindPartition(PartitionId id) const;
  Partition* FindPartition(PartitionId id);
  const Partition* OwnerOf(Code code) const;

  StoreState StateOf(NodeId node) const;

  // kHealthy when every shard is on a store that is up, and nothing is moving or reshaping.
  Health health() const;

  // What a decoded map must meet before use: its ids count from 1, and each that is not merged
  // names voters and a partner that there can be.
  bool WellFormed() const;

  uint64_t version = 0;
  // An operator asked for even counts of shards, and they are not yet.
  bool balancing = false;
  // Both in order of id.
  std::vector<Store> stores;
  std::vector<Partition> partitions;
};

inline constexpr uint8_t kMapVersion = 1;

}  // namespace faultline::placement
