// A store for a consensus log: a gap-free run of entries, and a few named markers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/env/file_system.h"
#include "core/env/status.h"
#include "storage/logdb/appender.h"
#include "storage/logdb/cursor.h"
#include "storage/logdb/damage_list.h"
#include "storage/logdb/directory.h"
#include "storage/logdb/manifest.h"
#include "storage/logdb/marker_writer.h"
#include "storage/logdb/place_cache.h"
#include "storage/logdb/segment_cache.h"
#include "storage/logdb/survey.h"
#include "storage/logdb/types.h"

namespace faultline::logdb {

// Every call may block, and one thread at a time may call. Views are copied before a call returns.
//
// What a call changed is durable when it returns OK, and so is everything that Open shows. If the
// process or the power fails during a call, Append leaves a prefix of its batch, Repair leaves the
// entry mended or still damaged, and every other call has happened entirely or not at all.
//
// Errors:
//   InvalidArgument, OutOfRange   The call was refused, and nothing changed.
//   DataLoss                      Damage. It is never served, and the store stays usable.
//   Those of FileSystem           After a failed read, try again. After a failed write or sync the
//                                 outcome is unknown, and every later write is FailedPrecondition:
//                                 destroy this object and Open again.
class LogDb {
 public:
  // Creates the directory (one level) and the store if they are absent, and recovers. It trims an
  // append that was never acknowledged, rebuilds what has a second copy, and reads no segment but
  // the newest. Damaged entries do not stop it. FailedPrecondition if the store is already open,
  // DataLoss if both copies of the markers are damaged. `files` must outlive the store.
  static absl::StatusOr<std::unique_ptr<LogDb>> Open(FileSystem& files,
                                                     const std::string& directory,
                                                     const Options& options = {});

  // Removes a store that is not open, and keeps its directory.
  static absl::Status Destroy(FileSystem& files, const std::string& directory);

  // Writes nothing, so closing is the same as a crash of the process.
  ~LogDb() = default;
  LogDb(const LogDb&) = delete;
  LogDb& operator=(const LogDb&) = delete;

  // False if it is read-only or a write has failed, which a read that rebuilds an index can do too.
  bool writable() const { return directory_.writable(); }

  // The log holds [first_index, next_index), damaged entries included. Both are 1 in a new store.
  uint64_t first_index() const { return manifest_.bounds().first_index; }
  uint64_t next_index() const { return next_index_; }

  // OutOfRange unless it holds all of [begin, end).
  absl::Status CheckRange(uint64_t begin, uint64_t end) const;

  // `index` is that of the first entry, and must be next_index(). Only a store that has never
  // been appended to or reset takes any index.
  absl::Status Append(uint64_t index, std::span<const Entry> entries);
  absl::Status CheckAppendAt(uint64_t index) const;

  // Visits [begin, end) in order, with checksums verified. At a damaged entry it stops with
  // DataLoss, having visited those before it, and the entry is then listed by damaged().
  absl::Status Read(uint64_t begin, uint64_t end, EntryVisitor visit);

  // Works for a damaged entry too. DataLoss if its record and its identifier are both damaged.
  absl::StatusOr<uint64_t> ReadTag(uint64_t index);

  // The damaged entries found so far, in order: by Open in the newest segment, and by Read and
  // Verify anywhere. An entry leaves the list when it is repaired or deleted.
  const std::vector<DamagedEntry>& damaged() const { return damage_.entries(); }

  // Reads every file from the media, so that damaged() and findings() are complete. An entry that
  // cannot be read is listed as damaged.
  absl::Status Verify();

  // What was wrong and cost nothing, such as a torn tail or a damaged index.
  const std::vector<Finding>& findings() const { return directory_.findings(); }

  // Rewrites an entry from a good copy, such as a peer's. It is harmless to an intact entry.
  // InvalidArgument if the copy is not the entry that was stored, as far as that is still known.
  // Neighbours whose tags are lost must be repaired in order.
  absl::Status Repair(uint64_t index, const Entry& entry);

  // Drops the entries up to and including `index`, and writes the markers in the same atomic
  // step. It drops nothing if index < first_index(). OutOfRange if index >= next_index().
  absl::Status DeleteUpTo(uint64_t index, std::span<const Marker> markers = {});

  // Drops the entries from `index` on. It drops nothing if index >= next_index(). OutOfRange if
  // index < first_index().
  absl::Status DeleteFrom(uint64_t index);

  // Drops every entry, so that first_index() and next_index() are both `index`, which may be any
  // index, and writes the markers in the same atomic step.
  absl::Status Reset(uint64_t index, std::span<const Marker> markers = {});

  // Sets all of them or none. Keys and values are any bytes.
  absl::Status WriteMarkers(std::span<const Marker> markers);

  // From memory. The view is valid until markers are next written.
  std::optional<std::string_view> ReadMarker(std::string_view key) const;

  // The same, for a value of 8 little-endian bytes. Reading gives NotFound if the marker is absent,
  // and InvalidArgument if it has another size.
  absl::Status WriteIntegerMarker(std::string_view key, int64_t value);
  absl::StatusOr<int64_t> ReadIntegerMarker(std::string_view key) const;

  const Manifest::Markers& markers() const { return manifest_.markers(); }
  const std::vector<SegmentName>& segments() const { return manifest_.segments(); }

  // The log must hold the entry. A copy of the directory has the same id.
  SegmentName SegmentOf(uint64_t index) const {
    return segments()[manifest_.SegmentHolding(index)];
  }
  uint64_t store_id() const { return store_id_; }

 private:
  LogDb(Directory directory, const FileHeader& header, Manifest manifest);

  // recovery.cc
  absl::Status Recover(std::span<const std::string> names);
  absl::StatusOr<Survey> RecoverNewestSegment();
  absl::Status CutAtFirstDamage();
  absl::Status RemoveLeftovers(std::span<const std::string> names);

  // reading.cc. A position is one in segments().
  uint64_t SegmentEnd(size_t position) const;
  absl::StatusOr<Segment*> OpenSegment(size_t position);
  absl::StatusOr<Segment*> SegmentToRead(size_t position);
  absl::StatusOr<bool> ReadSegment(size_t position, uint64_t& index, uint64_t end,
                                   EntryVisitor visit);
  absl::StatusOr<std::optional<Identifier>> Identify(uint64_t index);
  absl::Status ReportDamage(uint64_t index, const Sighting& sighting);

  // repair.cc
  absl::StatusOr<Survey> Inspect(size_t position, bool unreadable_is_damaged = false);
  absl::StatusOr<Identifier> PlaceLostEntry(uint64_t index, const Entry& entry);

  // log_db.cc
  Bounds CurrentBounds() const;
  absl::Status StartSegment(uint64_t index);
  absl::Status Commit(const Change& change);

  Directory directory_;
  uint64_t store_id_;
  Manifest manifest_;
  MarkerWriter marker_writer_;
  uint64_t next_index_;
  std::optional<Appender> appender_;
  SegmentCache open_segments_;
  ReadBuffers buffers_;
  PlaceCache places_;
  DamageList damage_;
};

}  // namespace faultline::logdb
