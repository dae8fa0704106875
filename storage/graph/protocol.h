// What a client asks of one partition, and what it hears.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "storage/graph/element.h"
#include "storage/graph/layout.h"

namespace faultline::graph {

// The first byte of a request or reply, which tells it from a store's other messages.
inline constexpr uint8_t kWireVersion = 0x82;
inline constexpr std::string_view kRequestLabel = "request";
inline constexpr std::string_view kReplyLabel = "reply";

// Of the keys and values in one call, counting 16 more bytes for each.
inline constexpr size_t kMaxCallBytes = size_t{4} << 20;
// A page ends with the row that takes it past this.
inline constexpr size_t kPageBytes = size_t{256} << 10;
// Of the rows that one partition finds for a multi-get.
inline constexpr size_t kMaxReplyBytes = size_t{16} << 20;

enum class Action : uint8_t {
  kPut,
  kDelete,
  kSingleDelete,  // As kDelete, so a key that was put twice is gone too.
  kAdd,           // Adds one 8-byte little-endian number to another. An absent row is 0.
  kAppend,
  kExpect,  // Unless the row holds the value, the partition's part of the batch is kMismatch.
            // An absent row is empty.
  // The rest may have kEveryOwner for a code.
  kDeletePrefix,
  kDeleteRange,  // From the key's name up to, and without, the name in `value`.
  kFreeze,       // The key's graph becomes read-only, in the partitions that the code names.
  kThaw,
  kCompact,  // Each replica then compacts all its tables.
  kLast = kCompact,
};

struct Mutation {
  bool operator==(const Mutation&) const = default;
  static auto Fields(auto& self) { return std::tie(self.action, self.key, self.value); }

  bool changes_rows() const { return action < Action::kFreeze && action != Action::kExpect; }

  Action action = Action::kPut;
  Key key;
  std::string value;
};

// Batches that delete every row of a graph, in one table or in all. The tables themselves remain.
std::vector<Mutation> ClearTable(GraphId graph, Table table);
std::vector<Mutation> ClearGraph(GraphId graph);

// The value of a kAdd.
std::string EncodeCount(uint64_t count);
std::optional<uint64_t> DecodeCount(std::string_view value);

struct Bound {
  bool operator==(const Bound&) const = default;
  static auto Fields(auto& self) { return std::tie(self.name, self.inclusive); }

  std::string name;
  bool inclusive = true;
};

// The rows that meet every condition.
struct Selection {
  bool operator==(const Selection&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.table, self.graph, self.codes, self.prefix, self.low, self.high,
                    self.live_at, self.backward);
  }

  bool Admits(const Row& row) const;

  Table table = Table::kUnknown;
  GraphId graph = 0;
  CodeRange codes = placement::kAllCodes;
  std::string prefix;
  std::optional<Bound> low;
  std::optional<Bound> high;
  // Leaves out elements that have expired by then. Zero keeps those that are not yet deleted.
  Timestamp live_at = 0;
  bool backward = false;
};

struct WriteCall {
  bool operator==(const WriteCall&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.session, self.number, self.seen, self.mutations);
  }

  // Drawn by the client. The number grows with each of its writes, and stays the same in retries.
  uint64_t session = 0;
  uint64_t number = 0;
  // A reading of the partition's count of writes from before any copy of this one could be applied.
  // It tells a new session from one that has been forgotten. Without it: kNeedsCount.
  std::optional<uint64_t> seen;
  std::vector<Mutation> mutations;
};

struct GetCall {
  bool operator==(const GetCall&) const = default;
  static auto Fields(auto& self) { return std::tie(self.keys, self.live_at); }

  std::vector<Key> keys;
  Timestamp live_at = 0;
};

struct ScanCall {
  bool operator==(const ScanCall&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.selection, self.after, self.max_rows, self.cursor);
  }

  Selection selection;
  std::optional<Key> after;
  uint32_t max_rows = 0;
  // Names the instant that earlier pages saw, on the store that served them. Zero for a new one.
  uint64_t cursor = 0;
};

using Call = std::variant<WriteCall, GetCall, ScanCall>;

struct Request {
  bool operator==(const Request&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.id, self.partition, self.epoch, self.call, self.part);
  }

  uint64_t id = 0;
  PartitionId partition = placement::kNoPartition;
  uint64_t epoch = 0;
  Call call;
  // The codes that it is for, if a merge has given the partition more since the call was cut.
  std::optional<CodeRange> part;
};

enum class Outcome : uint8_t {
  kOk,
  kNotExist,  // Of a get of one key.
  // These four changed nothing in the partition that said so.
  kMismatch,
  kExcess,  // The graph is read-only.
  kInvalid,
  kTooLarge,
  kSessionExpired,  // No copy of the write can take effect any more, but an earlier one may have.
  kInterrupted,     // The instant that a scan was reading is lost. It can go on from a later one.

  // The client deals with the rest itself. All but the last say that this copy had no effect.
  kNotLeader,
  kWaitLeaderTimeout,
  kNotLocal,  // The partition is not here, or has another epoch.
  kBusy,
  kNeedsCount,
  kUnknown,
  kLast = kUnknown,
};
std::string_view NameOf(Outcome outcome);

// kOk, or why no partition would take the call.
Outcome Validate(const Call& call);

struct Reply {
  bool operator==(const Reply&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.id, self.outcome, self.leader, self.writes, self.rows, self.cursor);
  }

  uint64_t id = 0;
  Outcome outcome = Outcome::kOk;
  // Whom the store takes for the partition's leader, if anyone.
  NodeId leader = NodeId::kNone;
  // The partition's count of writes, if it was read under the request's epoch.
  std::optional<uint64_t> writes;
  std::vector<Row> rows;
  // Zero unless a scan has more rows.
  uint64_t cursor = 0;
};

std::string Encode(const Request& request);
std::string Encode(const Reply& reply);
std::optional<Request> DecodeRequest(std::string_view bytes);
std::optional<Reply> DecodeReply(std::string_view bytes);

}  // namespace faultline::graph
