// The values that cross LogDB's interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

namespace faultline::logdb {

inline constexpr uint64_t kMaxIndex = uint64_t{1} << 62;
inline constexpr size_t kMaxPayloadBytes = size_t{1} << 30;
inline constexpr uint64_t kMinSegmentBytes = 512;
inline constexpr uint64_t kMaxSegmentBytes = uint64_t{1} << 40;

// Of all keys and values together, counting 8 more bytes for each marker.
inline constexpr size_t kMaxMarkerBytes = size_t{1} << 20;

enum class SyncMode {
  // What a call acknowledged survives a power loss.
  kFsync,
  // Unsafe: nothing is ever synced, so it survives only the death of the process. Damage then looks
  // like a power loss, so Open reads the whole log and cuts it at the first entry that is not
  // whole.
  kFlush,
};

struct Options {
  // A segment takes no further batch once its records fill this many bytes.
  uint64_t segment_bytes = uint64_t{128} << 20;
  SyncMode sync = SyncMode::kFsync;

  // Changes no file: the store must exist, what recovery decides is held in memory, and every
  // call that writes is FailedPrecondition.
  bool read_only = false;

  // Read takes entries straight from the page cache, with no system call or copy. It is faster,
  // but a disk error during it kills the process with SIGBUS instead of being returned.
  bool mapped_reads = false;

  // A batch of this size or more goes past the page cache, where the filesystem allows. That is
  // faster, but the first read of its entries waits for the media.
  uint64_t uncached_bytes = uint64_t{128} << 10;
};

struct Entry {
  // The caller's own, such as a Raft term. It is stored twice, so it outlives a damaged payload.
  uint64_t tag = 0;
  std::string_view payload;
};

// Returns whether to go on. The payload is valid during the call, which must not use the store.
using EntryVisitor = absl::FunctionRef<bool(uint64_t index, const Entry& entry)>;

struct Marker {
  std::string_view key;
  std::string_view value;
};

// An entry that the log holds but cannot serve.
struct DamagedEntry {
  bool operator==(const DamagedEntry&) const = default;

  uint64_t index = 0;
  // Absent only when the record and its identifier are both damaged.
  std::optional<uint64_t> tag;
};

// Something wrong with a file that cost no acknowledged data. A store that can write has put it
// right.
struct Finding {
  enum class Kind {
    kTornTail,           // A crash cut an append short. Counts the bytes dropped.
    kUnfinishedAppend,   // A crash left whole records without identifiers. Counts them.
    kDamagedIndex,       // Counts identifiers, and the file's header.
    kDamagedHeaders,     // In a .log file. Counts the records' headers, and the file's.
    kDamagedMarkerCopy,  // Counts records, and the file's header.
    kLeftoverFile,       // A crash kept the file from being removed, or from being used.
  };

  bool operator==(const Finding&) const = default;

  // Whether it takes more than a crash to explain.
  bool is_damage() const {
    return kind == Kind::kDamagedIndex || kind == Kind::kDamagedHeaders ||
           kind == Kind::kDamagedMarkerCopy;
  }

  Kind kind = Kind::kTornTail;
  std::string file;
  uint64_t count = 0;
};

}  // namespace faultline::logdb
