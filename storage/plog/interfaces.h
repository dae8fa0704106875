// The two stores under a replica. Every call may block, and one thread at a time calls. What a call
// wrote is durable when it returns OK; a crash in it keeps a prefix. After any error the caller
// stops, and opens the stores again.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/env/status.h"
#include "core/env/time.h"
#include "core/paxos/types.h"
#include "storage/plog/rows.h"

namespace faultline::plog {

using paxos::EntityId;
using paxos::Entry;

struct EntityRecord {
  EntityId entity = 0;
  paxos::Record record;
};

// How far one entity's stored log goes.
struct Position {
  bool operator==(const Position&) const = default;

  EntityId entity = 0;
  Entry chosen;
  Entry recorded;  // The highest entry that is chosen or has a vote.
};

// Every acceptor's generation, as far as one of them knows.
using Generations = std::array<paxos::Generation, paxos::kMaxAcceptors>;

// What a replica knows of itself and its peers, apart from any entity.
struct Standing {
  bool operator==(const Standing&) const = default;

  Generations generations{};
  bool learn_only = false;
};

// Every entity's Paxos records.
class PLog {
 public:
  using Visitor = absl::FunctionRef<bool(const paxos::Record&)>;
  using AppliedOf = absl::FunctionRef<Entry(EntityId)>;

  virtual ~PLog() = default;

  // Each replaces the record of its entry. They share one sync. A large value is put apart from its
  // record, under its entity, entry and id, and is not written again while the record keeps that
  // id.
  virtual absl::Status Write(std::span<const EntityRecord> records, WallTime now) = 0;

  // Visits the records from `first` on, in order, while the visitor returns true. A record is shown
  // as chosen also when the next one says so. Expired records, and those never held, are missing.
  virtual absl::Status Read(EntityId entity, Entry first, Visitor visit) = 0;

  // The large value of a record, valid until the next call. NotFound for any other.
  virtual absl::StatusOr<std::string_view> ReadValue(EntityId entity, Entry entry,
                                                     paxos::ValueId id) = 0;

  virtual Position PositionOf(EntityId entity) const = 0;

  // Of the entities from `first` on, in order.
  virtual std::vector<Position> Positions(EntityId first, size_t limit) const = 0;

  virtual const Standing& standing() const = 0;
  virtual absl::Status SetStanding(const Standing& standing) = 0;

  // A bounded step of expiry and compaction. Only applied entries expire, and never the last
  // record.
  virtual absl::Status Tidy(WallTime now, AppliedOf applied) = 0;
};

// An entity's data after some entry.
struct Snapshot {
  Entry applied;
  paxos::ValueId value_id;
  Rows rows;
};

// What the chosen entries add up to.
class Database {
 public:
  virtual ~Database() = default;

  // Applies each record's write batch together with its entry number. It skips entries that it has
  // applied, and the rest must follow without a gap.
  virtual absl::Status Commit(std::span<const EntityRecord> chosen) = 0;

  // Atomically replaces the entity with an image as of that record's entry, unless it is past it
  // or the image is of no entry. Returns whether it did.
  virtual absl::StatusOr<bool> Replace(const EntityRecord& image) = 0;

  virtual absl::StatusOr<Snapshot> Load(EntityId entity) = 0;
  virtual Entry Applied(EntityId entity) const = 0;

  // A bounded step of compaction.
  virtual absl::Status Tidy() = 0;
};

struct Stores {
  std::unique_ptr<PLog> plog;

  // Null when each value is the whole entity, so that the PLog is the database.
  std::unique_ptr<Database> database;
};

}  // namespace faultline::plog
