#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "core/env/codec.h"
#include "core/paxos/types.h"
#include "storage/logdb/log_db.h"

namespace faultline::plog {

// Records of many entities, keyed by entity and entry, in one LogDB. Only their places are kept in
// memory. Space is won back by writing the live records again at the end, and then trimming.
// A record may have a value that is stored apart, and outlasts rewrites of the record.
class RecordStore {
 public:
  struct Key {
    paxos::Entry entry;

    // Writing the record drops those of its entity before this entry.
    paxos::Entry keep_from;

    // The caller's own, and readable without the disk.
    uint8_t note = 0;
  };

  struct Slot {
    paxos::Entry entry;
    uint64_t index : 55;
    uint64_t has_value : 1;
    uint64_t note : 8;
  };

  // Whether a record that is its entity's first, and not its last, may be dropped.
  using Expired = absl::FunctionRef<bool(paxos::EntityId, paxos::Entry, std::string_view body)>;

  // Reads every record, so damage anywhere is DataLoss. `format` names what the bodies are, and
  // their version. Compaction waits for `compaction_bytes` of new records.
  static absl::StatusOr<RecordStore> Open(FileSystem& files, const std::string& directory,
                                          const logdb::Options& options, uint16_t format,
                                          uint64_t compaction_bytes);

  // The record is in the index at once, but can be read only after Sync.
  template <typename... Fields>
  void Put(paxos::EntityId entity, const Key& key, const Fields&... body) {
    Place(entity, key, Stage(entity, key, Shape::kPlain, body...), nullptr);
  }

  // Writes the value too, unless the record that this one replaces has the value of that id.
  template <typename... Fields>
  void PutWithValue(paxos::EntityId entity, const Key& key, paxos::ValueId id,
                    std::string_view value, const Fields&... body) {
    const Link link = LinkTo(entity, key.entry, id, value);
    Place(entity, key, Stage(entity, key, Shape::kLinked, link, body...), &link);
  }
  absl::Status Sync();

  // The body is valid until the next call.
  absl::StatusOr<std::string_view> Read(const Slot& slot);

  // Valid until the next call of this. NotFound unless the entry's record has it.
  absl::StatusOr<std::string_view> ReadValue(paxos::EntityId entity, paxos::Entry entry,
                                             paxos::ValueId id);

  // In order of entry, and valid until the next change.
  std::span<const Slot> SlotsOf(paxos::EntityId entity) const;

  // Those that have a record.
  const absl::btree_set<paxos::EntityId>& entities() const { return entities_; }
  logdb::LogDb& log() const { return *log_; }

  // Starts or continues a compaction, if one is due.
  absl::Status Compact(Expired expired);

 private:
  using Slots = absl::InlinedVector<Slot, 2>;

  enum class Shape : uint8_t { kPlain, kLinked, kValue };

  // Where a record's value is. A value counts only through a record, which follows it in the log:
  // a crash may keep the value alone, and its id may then be given to another.
  struct Link {
    paxos::ValueId id;
    uint64_t index = 0;
  };

  // One pass over the entities, which moves whatever lies before `goal`.
  struct Sweep {
    uint64_t goal = 0;
    paxos::EntityId next = 0;
    uint64_t moved_bytes = 0;
  };

  RecordStore(std::unique_ptr<logdb::LogDb> log, uint16_t format, uint64_t compaction_bytes)
      : log_(std::move(log)), format_(format), compaction_bytes_(compaction_bytes) {}

  // Returns the index that it will have.
  template <typename... Fields>
  uint64_t Stage(paxos::EntityId entity, const Key& key, Shape shape, const Fields&... body) {
    const uint64_t index = BeginStaged(entity);
    staged_bytes_.Put(format_, key.entry, key.keep_from, key.note, shape, body...);
    return index;
  }
  uint64_t BeginStaged(paxos::EntityId entity);

  absl::Status Replay();
  absl::Status Fetch(uint64_t index, std::string& payload);
  absl::StatusOr<uint64_t> Restage(uint64_t index);
  Link LinkTo(paxos::EntityId entity, paxos::Entry entry, paxos::ValueId id,
              std::string_view value);
  void Place(paxos::EntityId entity, const Key& key, uint64_t index, const Link* link);
  void Unlink(paxos::EntityId entity, const Slot& slot);
  void DropFirst(paxos::EntityId entity, Slots& slots, size_t count);
  uint64_t live_records() const { return live_slots_ + links_.size(); }
  absl::Status MoveForward(paxos::EntityId entity, Expired expired);

  std::unique_ptr<logdb::LogDb> log_;
  uint16_t format_;
  uint64_t compaction_bytes_;
  absl::flat_hash_map<paxos::EntityId, Slots> slots_;
  absl::btree_set<paxos::EntityId> entities_;
  absl::btree_map<std::pair<paxos::EntityId, paxos::Entry>, Link> links_;
  uint64_t live_slots_ = 0;

  Writer staged_bytes_;
  std::vector<size_t> staged_offsets_;
  std::vector<logdb::Entry> staged_;
  std::string payload_;
  std::string value_payload_;

  uint64_t new_bytes_ = 0;
  uint64_t records_after_sweep_ = 0;
  uint64_t bytes_after_sweep_ = 0;
  std::optional<Sweep> sweep_;
};

}  // namespace faultline::plog
