// An unmodified RocksDB on core/env's files, with its own write-ahead log off. What is written
// lives in memory until Flush, and a crash leaves every column family as of one and the same flush.
//
// Every call blocks, as does destruction, and all must come from one DiskQueue. RocksDB gets no
// thread for its files: its background work waits until the caller runs it.
//
// DataLoss means that the files cannot be trusted. After any error the database must be dropped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/env/file_system.h"

namespace faultline::rocks {

struct Tuning {
  size_t block_bytes = 4096;
  // Keys in a block share their prefixes, and every so many is stored whole.
  int restart_interval = 16;
  // For each key, in a table's Bloom filter, which spares a get the tables that lack its key. Zero
  // for no filter.
  int filter_bits = 10;
  // Flushed files in one family that call for a compaction.
  int compaction_trigger = 4;
  // Of a table that a compaction writes. Level 1 holds four such, and each further level ten times
  // as many as the one before.
  uint64_t table_bytes = uint64_t{64} << 20;
  // Zero for none. What a cache evicts differs between runs, so a simulation must have none.
  size_t block_cache_bytes = size_t{8} << 20;
};

struct Schema {
  // The first is RocksDB's "default", whatever it is called here. Each of the others is made when
  // it is first written, since opening and closing cost as much for an empty one as for any.
  std::span<const std::string_view> families;
  // Keys sort by all but so many last bytes, and then by those.
  size_t suffix_bytes = 0;
};

struct Change {
  size_t family = 0;
  std::string key;
  // Nothing deletes the key.
  std::optional<std::string_view> value;
};

// From `low` up to, and without, `high`.
struct KeyRange {
  std::string low;
  std::optional<std::string> high;
};

struct Activity {
  bool operator==(const Activity&) const = default;

  uint64_t flushes = 0;
  uint64_t compactions = 0;
  uint64_t deleted_tables = 0;
};

// The content at one instant. It must not outlive its database, and neither must a Cursor.
class Snapshot {
 public:
  virtual ~Snapshot() = default;
};

class Cursor {
 public:
  virtual ~Cursor() = default;

  // Moves to the first entry, and then to each next one. False past the last.
  virtual absl::StatusOr<bool> Advance() = 0;

  // Valid until it moves.
  virtual std::string_view key() const = 0;
  virtual std::string_view value() const = 0;
};

class Database {
 public:
  enum class Mode { kCreate, kExisting };

  // A new one touches no file until its first Write, and has no snapshot before that. An existing
  // one that was never flushed is DataLoss. The schema's names must outlive the database.
  static absl::StatusOr<std::unique_ptr<Database>> Open(FileSystem& files,
                                                        const std::string& directory, Mode mode,
                                                        const Schema& schema, const Tuning& tuning);
  virtual ~Database() = default;

  virtual absl::StatusOr<std::optional<std::string>> Get(size_t family, std::string_view key) = 0;
  virtual std::unique_ptr<Snapshot> NewSnapshot() = 0;

  // Without a snapshot it sees the present.
  virtual std::unique_ptr<Cursor> NewCursor(size_t family, KeyRange range, bool backward,
                                            const Snapshot* snapshot) = 0;

  // All or nothing, across families.
  virtual absl::Status Write(std::span<const Change> changes) = 0;

  // All that was written is durable on return.
  virtual absl::Status Flush() = 0;
  virtual uint64_t unflushed_bytes() const = 0;

  // Whether RocksDB has scheduled a compaction, and a way to run the next.
  virtual bool compaction_due() const = 0;
  virtual absl::Status RunCompaction() = 0;

  // Flushes, and rewrites each family's files as one sorted run.
  virtual absl::Status CompactAll() = 0;

  // What RocksDB's event listener has heard since the last call.
  virtual Activity TakeActivity() = 0;
};

// Removes a directory of plain files, if it is there. It syncs nothing.
absl::Status RemoveDirectory(FileSystem& files, const std::string& directory);

}  // namespace faultline::rocks
