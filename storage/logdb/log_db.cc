// The calls that change the log.
#include "storage/logdb/log_db.h"

#include <utility>

#include <fmt/core.h>

#include "core/env/instrumentation.h"

namespace faultline::logdb {
namespace {

const Probe kSegmentRolled("logdb.segment-rolled",
                           "A segment is full, and the files of the next have just been created.");
const Probe kSegmentRemoved("logdb.segment-removed", "A deletion is removing a whole segment.");
const Buggify kRollEarly("logdb.roll-early", "Start a new segment before this one is full.");

absl::Status CheckIndexes(uint64_t index, uint64_t count) {
  if (index <= kMaxIndex && count <= kMaxIndex - index) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("indexes must be below {}", kMaxIndex));
}

absl::Status CheckBatch(uint64_t index, std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    if (entry.payload.size() <= kMaxPayloadBytes) continue;
    return absl::InvalidArgumentError(fmt::format("an entry has {} bytes, and the limit is {}",
                                                  entry.payload.size(), kMaxPayloadBytes));
  }
  return CheckIndexes(index, entries.size());
}

}  // namespace

LogDb::LogDb(Directory directory, const FileHeader& header, Manifest manifest)
    : directory_(std::move(directory)),
      store_id_(header.store_id),
      manifest_(std::move(manifest)),
      marker_writer_(directory_, header),
      next_index_(manifest_.bounds().next_index),
      open_segments_(directory_, store_id_) {}

absl::Status LogDb::Append(uint64_t index, std::span<const Entry> entries) {
  FAULTLINE_RETURN_IF_ERROR(directory_.CheckWritable());
  FAULTLINE_RETURN_IF_ERROR(CheckBatch(index, entries));
  FAULTLINE_RETURN_IF_ERROR(CheckAppendAt(index));
  if (entries.empty()) return absl::OkStatus();
  if (!appender_ || appender_->full() || kRollEarly.Fires()) {
    FAULTLINE_RETURN_IF_ERROR(StartSegment(index));
  }
  FAULTLINE_RETURN_IF_ERROR(appender_->Append(index, entries));
  next_index_ += entries.size();
  return absl::OkStatus();
}

absl::Status LogDb::CheckAppendAt(uint64_t index) const {
  if (index == next_index_ || manifest_.bounds().started == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("cannot append entry {}: the next index is {}", index, next_index_));
}

absl::Status LogDb::DeleteUpTo(uint64_t index, std::span<const Marker> markers) {
  FAULTLINE_RETURN_IF_ERROR(directory_.CheckWritable());
  if (index < first_index()) return markers.empty() ? absl::OkStatus() : WriteMarkers(markers);
  FAULTLINE_RETURN_IF_ERROR(CheckRange(index, index + 1));
  Bounds bounds = CurrentBounds();
  bounds.first_index = index + 1;
  return Commit({.bounds = bounds, .markers = markers});
}

absl::Status LogDb::DeleteFrom(uint64_t index) {
  FAULTLINE_RETURN_IF_ERROR(directory_.CheckWritable());
  if (index >= next_index_) return absl::OkStatus();
  FAULTLINE_RETURN_IF_ERROR(CheckRange(index, index + 1));
  Bounds bounds = CurrentBounds();
  bounds.next_index = index;
  bounds.open_serial = 0;
  FAULTLINE_RETURN_IF_ERROR(Commit({.bounds = bounds}));
  if (index == first_index()) return absl::OkStatus();

  // The entries are gone. All that is left is to free their space, if its start can be found.
  const std::optional<Identifier> last = Identify(index - 1).value_or(std::nullopt);
  const absl::StatusOr<Segment*> segment = OpenSegment(segments().size() - 1);
  return last && segment.ok() ? (*segment)->TrimAfter(*last) : absl::OkStatus();
}

absl::Status LogDb::Reset(uint64_t index, std::span<const Marker> markers) {
  FAULTLINE_RETURN_IF_ERROR(directory_.CheckWritable());
  FAULTLINE_RETURN_IF_ERROR(CheckIndexes(index, 0));
  const Bounds bounds{.first_index = index,
                      .next_index = index,
                      .next_serial = manifest_.bounds().next_serial,
                      .started = 1};
  return Commit({.bounds = bounds, .markers = markers});
}

absl::Status LogDb::WriteMarkers(std::span<const Marker> markers) {
  FAULTLINE_RETURN_IF_ERROR(directory_.CheckWritable());
  return Commit({.bounds = CurrentBounds(), .markers = markers});
}

std::optional<std::string_view> LogDb::ReadMarker(std::string_view key) const {
  const auto marker = markers().find(key);
  if (marker == markers().end()) return std::nullopt;
  return marker->second;
}

absl::Status LogDb::WriteIntegerMarker(std::string_view key, int64_t value) {
  Writer bytes;
  bytes.Put(value);
  const Marker marker{key, bytes.bytes()};
  return WriteMarkers({&marker, 1});
}

absl::StatusOr<int64_t> LogDb::ReadIntegerMarker(std::string_view key) const {
  const std::optional<std::string_view> bytes = ReadMarker(key);
  if (!bytes) return absl::NotFoundError(fmt::format("there is no marker {}", key));
  Reader reader(*bytes);
  if (int64_t value = 0; reader.Get(value) && reader.Finished()) return value;
  return absl::InvalidArgumentError(
      fmt::format("marker {} has {} bytes, and an integer has 8", key, bytes->size()));
}

Bounds LogDb::CurrentBounds() const {
  Bounds bounds = manifest_.bounds();
  bounds.next_index = next_index_;
  return bounds;
}

// The files' names and the log's header are durable before the manifest has them, and that before
// they hold an entry. So an open segment whose log is empty has been damaged.
absl::Status LogDb::StartSegment(uint64_t index) {
  Bounds bounds = CurrentBounds();
  const SegmentName name{.first_index = index, .serial = bounds.next_serial++};
  if (bounds.started == 0) bounds.first_index = bounds.next_index = index;
  bounds.started = 1;
  bounds.open_serial = name.serial;

  if (appender_) FAULTLINE_RETURN_IF_ERROR(appender_->Finish());
  FAULTLINE_ASSIGN_OR_RETURN(auto segment, Segment::Create(directory_, store_id_, name));
  if (appender_) kSegmentRolled.Hit();
  FAULTLINE_RETURN_IF_ERROR(directory_.SyncNames());
  FAULTLINE_RETURN_IF_ERROR(segment->WriteLogHeader());
  FAULTLINE_RETURN_IF_ERROR(Commit({.bounds = bounds, .new_segments = {&name, 1}}));
  appender_.emplace(std::move(segment), directory_.options());
  return absl::OkStatus();
}

// Files are removed only once the manifest durably does without them. Their removal needs no
// sync, because Open removes any that come back.
absl::Status LogDb::Commit(const Change& change) {
  if (!manifest_.HasRoomFor(change.markers)) {
    return absl::InvalidArgumentError(
        fmt::format("the markers would pass their limit of {} bytes", kMaxMarkerBytes));
  }
  if (marker_writer_.NeedsCompaction()) {
    Manifest changed = manifest_;
    changed.Apply(change);
    FAULTLINE_RETURN_IF_ERROR(marker_writer_.Compact(changed));
  } else {
    FAULTLINE_RETURN_IF_ERROR(marker_writer_.Append(change));
  }
  const std::vector<SegmentName> dropped = manifest_.Apply(change);
  next_index_ = change.bounds.next_index;
  damage_.Forget(0, first_index());
  damage_.Forget(next_index_, kMaxIndex);
  if (appender_ && appender_->segment().name().serial != change.bounds.open_serial) {
    appender_.reset();
  }
  open_segments_.Prune(manifest_);
  for (const SegmentName& name : dropped) {
    kSegmentRemoved.Hit();
    for (const FileKind kind : Segment::kFiles) {
      FAULTLINE_RETURN_IF_ERROR(directory_.Remove(name.File(kind)));
    }
  }
  return absl::OkStatus();
}

}  // namespace faultline::logdb
