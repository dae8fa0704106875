// A partition's own state, and the entries of its log. Applying one depends on nothing else: every
// time and limit that it needs is in it.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "core/raft/types.h"
#include "storage/graph/protocol.h"

namespace faultline::graph {

// Of log entries, snapshot pieces, and the rows of kReservedGraph.
inline constexpr uint8_t kPartitionVersion = 1;

// With room to spare for a call, or for a page of rows and the longest row after it.
inline constexpr size_t kMaxEntryBytes = 2 * kMaxCallBytes;

// The members that the placement driver wants. They pass through the log, so that no later leader
// can go back to those of an older map.
struct Aim {
  bool operator==(const Aim&) const = default;
  static auto Fields(auto& self) { return std::tie(self.revision, self.voters, self.learners); }

  uint64_t revision = 0;
  std::vector<NodeId> voters;
  std::vector<NodeId> learners;
};

struct Descriptor {
  bool operator==(const Descriptor&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.epoch, self.range, self.heir, self.bequest, self.position, self.aim);
  }

  // Zero until it owns a range.
  uint64_t epoch = 0;
  CodeRange range;
  // After a fence: who gets the codes that it gave up. Their rows stay as they are until cleaned.
  PartitionId heir = placement::kNoPartition;
  CodeRange bequest;
  // The last row that has been imported, or cleaned.
  std::optional<Key> position;
  Aim aim;
};

// What an heir takes over beside the rows.
struct Estate {
  bool operator==(const Estate&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.writes, self.sessions, self.forgotten, self.frozen);
  }

  uint64_t writes = 0;
  uint64_t sessions = 0;
  // No session that was dropped had been used after this many writes.
  uint64_t forgotten = 0;
  std::vector<GraphId> frozen;
};

// One row, which is written in the same batch as the effects of each entry.
struct Status {
  bool operator==(const Status&) const = default;
  static auto Fields(auto& self) { return std::tie(self.applied, self.descriptor, self.estate); }

  raft::LogIndex applied;
  Descriptor descriptor;
  Estate estate;
};

struct Write {
  bool operator==(const Write&) const = default;
  static auto Fields(auto& self) { return std::tie(self.epoch, self.max_sessions, self.call); }

  uint64_t epoch = 0;
  uint64_t max_sessions = 0;
  WriteCall call;
};

// A write that its client cut by the routes from before a merge, so that it is for some of the
// partition's codes. The rest of its batch may come, or have come, under the same number.
struct PartialWrite {
  bool operator==(const PartialWrite&) const = default;
  static auto Fields(auto& self) { return std::tie(self.codes, self.write); }

  CodeRange codes;
  Write write;
};

// Deletes those of the elements that are still expired at the time that the leader read.
struct Expire {
  bool operator==(const Expire&) const = default;
  static auto Fields(auto& self) { return std::tie(self.now, self.keys); }

  Timestamp now = 0;
  std::vector<Key> keys;
};

// Gives a partition of the first allocation its range.
struct Found {
  bool operator==(const Found&) const = default;
  static auto Fields(auto& self) { return std::tie(self.range); }

  CodeRange range;
};

// Ends the epoch, and gives up the codes from `at` on. For a merge, that is all of them.
struct Fence {
  bool operator==(const Fence&) const = default;
  static auto Fields(auto& self) { return std::tie(self.epoch, self.heir, self.at); }

  uint64_t epoch = 0;
  PartitionId heir = placement::kNoPartition;
  Code at = 0;
};

// The rows of a bequest that follow `after`. The last of these makes the heir their owner.
struct Import {
  bool operator==(const Import&) const = default;
  static auto Fields(auto& self) {
    return std::tie(self.after, self.rows, self.last, self.epoch, self.range, self.estate);
  }

  std::optional<Key> after;
  std::vector<Row> rows;
  bool last = false;
  uint64_t epoch = 0;
  CodeRange range;
  Estate estate;
};

// As Import, for an heir that has a range already, which ends where the bequest begins. The last of
// these ends its epoch.
struct Absorb {
  bool operator==(const Absorb&) const = default;
  static auto Fields(auto& self) { return std::tie(self.epoch, self.import); }

  uint64_t epoch = 0;
  Import import;
};

// Deletes some more of what the heir now owns.
struct Clean {
  bool operator==(const Clean&) const = default;
  static auto Fields(auto& self) { return std::tie(self.heir, self.max_rows); }

  PartitionId heir = placement::kNoPartition;
  uint32_t max_rows = 0;
};

// A command's place in this list is its type in the log.
using Command = std::variant<Write, Expire, Found, Aim, Fence, Import, Clean, Absorb, PartialWrite>;

}  // namespace faultline::graph
