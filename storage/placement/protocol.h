// What stores, clients and operators say to the placement driver, and hear from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "core/env/env.h"
#include "storage/placement/map.h"

namespace faultline::placement {

// The first byte of each message, which tells it from Raft's and the graph store's.
inline constexpr uint8_t kWireVersion = 0x41;

// All but `leads` are facts about what its group has committed, so they stay true however late.
struct ShardReport {
  bool operator==(const ShardReport&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.partition, self.leads, self.epoch, self.has_heir, self.revision,
                    self.settled);
  }

  PartitionId partition = kNoPartition;
  // The term, if this shard leads.
  raft::Term leads;
  // Zero until it owns a range.
  uint64_t epoch = 0;
  // It still holds rows that a split gave away.
  bool has_heir = false;
  // The latest that it has applied, and whether the group's members are as that one says.
  uint64_t revision = 0;
  bool settled = false;
};

// From each store to every replica of the driver. The first one registers the store.
struct Heartbeat {
  bool operator==(const Heartbeat&) const = default;
  static auto Fields(auto& self) { return std::tie(self.nonce, self.version, self.shards); }

  uint64_t nonce = 0;
  // Of the map that the store has made durable.
  uint64_t version = 0;
  // In order of partition.
  std::vector<ShardReport> shards;
};

// From a follower of the driver to its leader, which the store may be unable to reach.
struct Relay {
  bool operator==(const Relay&) const = default;
  static auto Fields(auto& self) { return std::tie(self.store, self.heartbeat); }

  NodeId store = NodeId::kNone;
  Heartbeat heartbeat;
};

// To any store, which answers if its map is newer. If it is older than the map of a store that
// asks, it asks back.
struct MapQuery {
  bool operator==(const MapQuery&) const = default;
  static auto Fields(auto& self) { return std::tie(self.version); }

  uint64_t version = 0;
};

// Asks the store that leads a partition to hand over.
struct Transfer {
  bool operator==(const Transfer&) const = default;
  static auto Fields(auto& self) { return std::tie(self.partition, self.to); }

  PartitionId partition = kNoPartition;
  NodeId to = NodeId::kNone;
};

// What an operator wants. Asking twice does no more than asking once.
struct Order {
  enum class Kind : uint8_t {
    kSplit,     // A partition is to begin at `code`.
    kMove,      // The shard of `partition` on `store` is to be on `to` instead.
    kActivate,  // `store` is to be up, and no longer pending.
    kRetire,    // `store` is to be drained, and then be a tombstone.
    kBalanceShards,
    kBalanceLeaders,
    kMerge,  // No partition is to begin at `code`: the one that does joins the one before it.
    kLast = kMerge,
  };

  bool operator==(const Order&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.kind, self.code, self.partition, self.store, self.to);
  }

  Kind kind = Kind::kSplit;
  Code code = 0;
  PartitionId partition = kNoPartition;
  NodeId store = NodeId::kNone;
  NodeId to = NodeId::kNone;
};

enum class Ruling : uint8_t {
  kAccepted,  // The driver will see it through.
  kInvalid,
  kBusy,  // With another change, or with a split, merge or move that is in the way.
  kNotLeader,
  kLast = kNotLeader,
};

struct OrderRequest {
  bool operator==(const OrderRequest&) const = default;
  static auto Fields(auto& self) { return std::tie(self.id, self.order); }

  uint64_t id = 0;
  Order order;
};

struct OrderReply {
  bool operator==(const OrderReply&) const = default;
  static auto Fields(auto& self) { return std::tie(self.id, self.ruling); }

  uint64_t id = 0;
  Ruling ruling = Ruling::kAccepted;
};

// A message's place in these lists is its type on the wire.
using Message = std::variant<Heartbeat, Map, MapQuery, Transfer, OrderRequest, OrderReply, Relay>;
inline constexpr std::string_view kMessageLabels[] = {
    "store-heartbeat", "map", "map-query", "transfer-order", "order", "order-reply", "relay"};

std::string Encode(const Message& message);
std::optional<Message> Decode(std::string_view bytes);
void Send(Network& network, NodeId to, const Message& message);

// As the driver's log and a store's metadata keep it.
std::string EncodeMap(const Map& map);
std::optional<Map> DecodeMap(std::string_view bytes);

}  // namespace faultline::placement
