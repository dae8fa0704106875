// Opening and destroying a store.
#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "core/env/hash.h"
#include "storage/logdb/log_db.h"
#include "storage/logdb/marker_reader.h"
#include "storage/logdb/ownership.h"

namespace faultline::logdb {
namespace {

absl::Status CheckOptions(const Options& options) {
  if (options.segment_bytes >= kMinSegmentBytes && options.segment_bytes <= kMaxSegmentBytes) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(fmt::format("segment_bytes is {}, and must be from {} to {}",
                                                options.segment_bytes, kMinSegmentBytes,
                                                kMaxSegmentBytes));
}

// Zero if there is no segment.
uint64_t HighestSerial(std::span<const std::string> names) {
  uint64_t highest = 0;
  for (const std::string& name : names) {
    highest = std::max(highest, SegmentName::Parse(name).value_or(SegmentName()).serial);
  }
  return highest;
}

// Whether the file, though damaged, could be the markers of a store that holds nothing. A copy gets
// its name only once it is whole, so its size still tells.
absl::StatusOr<bool> CouldBeUnused(File& file) {
  Writer empty;
  Manifest().Encode(empty);
  constexpr size_t kChangeOffset = kFileHeaderBytes + kIdentifierBytes;
  std::string bytes(kChangeOffset + empty.size(), '\0');
  FAULTLINE_ASSIGN_OR_RETURN(const uint64_t size, file.Size());
  if (size != bytes.size()) return false;
  FAULTLINE_RETURN_IF_ERROR(file.Read(0, bytes).status());

  // The change's hash takes no seed, so it outlives the file's header.
  Identifier id;
  const std::string_view change = std::string_view(bytes).substr(kChangeOffset);
  Reader record(std::string_view(bytes).substr(kFileHeaderBytes));
  if (!record.Get(id.index, id.tag, id.payload_hash) || id.payload_hash != Hash(change))
    return true;
  const std::optional<DecodedChange> decoded = DecodedChange::Decode(change);
  return !decoded || decoded->bounds.started == 0;
}

// Refuses markers that have lost an acknowledged change, since it may have been a vote.
absl::Status CheckMarkers(Directory& directory, const StoredMarkers& stored,
                          std::span<const std::string> names) {
  const auto loss = [&] {
    return absl::DataLossError(
        fmt::format("{}: both copies of the markers are damaged or missing", directory.path()));
  };
  if (stored.manifest) return stored.has_gap ? loss() : absl::OkStatus();
  if (stored.copies_present == kMarkerFiles.size() || HighestSerial(names) > 0) return loss();
  // A crash while a store is made or destroyed can leave a single copy, which says nothing.
  for (const std::string_view name : kMarkerFiles) {
    FAULTLINE_ASSIGN_OR_RETURN(const std::unique_ptr<File> file, directory.OpenIfPresent(name));
    FAULTLINE_ASSIGN_OR_RETURN(const bool unused, file != nullptr ? CouldBeUnused(*file) : true);
    if (!unused) return loss();
  }
  return absl::OkStatus();
}

absl::StatusOr<Ownership> OwnershipOf(Directory& directory, uint64_t store_id, SegmentName name) {
  FAULTLINE_ASSIGN_OR_RETURN(const auto segment, Segment::Open(directory, store_id, name));
  return CheckOwnership(*segment);
}

// Refuses markers that do not go with the segments. Drops from `names` the files that are only
// named like segments, so that they are left alone.
absl::Status CheckSegments(Directory& directory, uint64_t store_id, const Manifest& manifest,
                           std::vector<std::string>& names) {
  for (const SegmentName& name : std::views::reverse(manifest.segments())) {
    FAULTLINE_ASSIGN_OR_RETURN(const Ownership owner, OwnershipOf(directory, store_id, name));
    if (owner == Ownership::kOurs) break;
  }
  for (std::string& name : names) {
    const std::optional<SegmentName> segment = SegmentName::Parse(name);
    if (!segment || manifest.Holds(*segment)) continue;
    FAULTLINE_ASSIGN_OR_RETURN(const Ownership owner, OwnershipOf(directory, store_id, *segment));
    // A crash can tear the header of the segment that is being started, and damage take its index.
    const bool being_started = segment->serial == manifest.bounds().next_serial;
    if (owner == Ownership::kBlank || (owner == Ownership::kStub && being_started)) continue;
    // No entry is written to a segment until the markers name it.
    if (segment->serial >= manifest.bounds().next_serial) {
      return absl::DataLossError(
          fmt::format("{}/{} is a segment that the markers never named: {}", directory.path(), name,
                      owner == Ownership::kOurs ? "they are out of date"
                                                : "move it away if it is not this store's"));
    }
    if (owner != Ownership::kOurs) name.clear();
  }
  std::erase(names, "");
  return absl::OkStatus();
}

// A new store's first copy must not meet another's, even after a crash. One that is gone already
// can come back, if a Destroy died before it synced.
absl::Status PrepareNewStore(Directory& directory, const StoredMarkers& stored) {
  if (stored.copies_present > 0) {
    for (const std::string_view name : kMarkerFiles) {
      FAULTLINE_RETURN_IF_ERROR(directory.Remove(name));
    }
  }
  FAULTLINE_RETURN_IF_ERROR(directory.SyncNames());
  return directory.SyncOwnName();
}

FileHeader HeaderToContinue(Directory& directory, const StoredMarkers& stored) {
  return {.store_id = stored.manifest ? stored.store_id : directory.NewStoreId(),
          .serial = stored.generation};
}

}  // namespace

absl::StatusOr<std::unique_ptr<LogDb>> LogDb::Open(FileSystem& files, const std::string& directory,
                                                   const Options& options) {
  FAULTLINE_RETURN_IF_ERROR(CheckOptions(options));
  if (!options.read_only) FAULTLINE_RETURN_IF_ERROR(files.CreateDirectory(directory));
  FAULTLINE_ASSIGN_OR_RETURN(Directory locked, Directory::Lock(files, directory, options));
  FAULTLINE_ASSIGN_OR_RETURN(std::vector<std::string> names, locked.List());
  FAULTLINE_ASSIGN_OR_RETURN(StoredMarkers stored, ReadMarkerFiles(locked));
  if (locked.durable()) FAULTLINE_RETURN_IF_ERROR(CheckMarkers(locked, stored, names));
  if (!stored.manifest) {
    if (options.read_only) return absl::NotFoundError(directory + " holds no LogDB store");
    FAULTLINE_RETURN_IF_ERROR(PrepareNewStore(locked, stored));
  } else if (locked.durable()) {
    FAULTLINE_RETURN_IF_ERROR(CheckSegments(locked, stored.store_id, *stored.manifest, names));
  }
  const FileHeader header = HeaderToContinue(locked, stored);
  std::unique_ptr<LogDb> db(
      new LogDb(std::move(locked), header, std::move(stored.manifest).value_or(Manifest())));
  FAULTLINE_RETURN_IF_ERROR(db->Recover(names));
  return db;
}

// The store is first made empty, in one step. Removing the files of an empty store changes nothing.
absl::Status LogDb::Destroy(FileSystem& files, const std::string& directory) {
  FAULTLINE_ASSIGN_OR_RETURN(Directory locked, Directory::Lock(files, directory, {}));
  FAULTLINE_ASSIGN_OR_RETURN(const std::vector<std::string> names, locked.List());
  FAULTLINE_ASSIGN_OR_RETURN(const StoredMarkers stored, ReadMarkerFiles(locked));
  const uint64_t next_serial = stored.manifest.value_or(Manifest()).bounds().next_serial;
  Manifest empty;
  empty.Apply({.bounds = {.next_serial = std::max(next_serial, HighestSerial(names) + 1)}});
  FAULTLINE_RETURN_IF_ERROR(MarkerWriter(locked, HeaderToContinue(locked, stored)).Compact(empty));
  for (const std::string& name : names) {
    if (SegmentName::Parse(name)) FAULTLINE_RETURN_IF_ERROR(locked.Remove(name));
  }
  FAULTLINE_RETURN_IF_ERROR(locked.SyncNames());
  for (const std::string_view name : kMarkerFiles) FAULTLINE_RETURN_IF_ERROR(locked.Remove(name));
  return locked.SyncNames();
}

// Decides where the log ends, and makes that final by closing the newest segment in new markers.
absl::Status LogDb::Recover(std::span<const std::string> names) {
  FAULTLINE_ASSIGN_OR_RETURN(const Survey newest, RecoverNewestSegment());
  next_index_ = newest.end;
  if (!directory_.writable()) return RemoveLeftovers(names);
  if (!directory_.durable()) FAULTLINE_RETURN_IF_ERROR(CutAtFirstDamage());

  Bounds bounds = CurrentBounds();
  bounds.open_serial = 0;
  bounds.next_serial = std::max(bounds.next_serial, HighestSerial(names) + 1);
  manifest_.Apply({.bounds = bounds});
  open_segments_.Prune(manifest_);
  FAULTLINE_RETURN_IF_ERROR(marker_writer_.Compact(manifest_));
  FAULTLINE_RETURN_IF_ERROR(RemoveLeftovers(names));
  if (!newest.last || newest.end != next_index_ || segments().empty()) return absl::OkStatus();
  FAULTLINE_ASSIGN_OR_RETURN(Segment * segment, OpenSegment(segments().size() - 1));
  return segment->TrimAfter(*newest.last);
}

absl::StatusOr<Survey> LogDb::RecoverNewestSegment() {
  if (segments().empty()) return Survey{.end = next_index_};
  const size_t position = segments().size() - 1;
  const bool open = manifest_.bounds().open_serial != 0;
  FAULTLINE_ASSIGN_OR_RETURN(Segment * segment, OpenSegment(position));
  // The last process may have left pages that are dirty, or that a failed sync marked clean.
  if (directory_.writable()) {
    for (const FileKind kind : Segment::kFiles) FAULTLINE_RETURN_IF_ERROR(segment->Sync(kind));
  }
  FAULTLINE_RETURN_IF_ERROR(segment->DropCache());
  if (open && directory_.durable()) FAULTLINE_RETURN_IF_ERROR(CheckOpenSegment(*segment, buffers_));
  return Inspect(position);
}

absl::Status LogDb::CutAtFirstDamage() {
  for (size_t position = 0; position + 1 < segments().size(); ++position) {
    FAULTLINE_RETURN_IF_ERROR(Inspect(position).status());
  }
  if (!damaged().empty()) next_index_ = damaged().front().index;
  damage_ = {};
  return absl::OkStatus();
}

absl::Status LogDb::RemoveLeftovers(std::span<const std::string> names) {
  for (const std::string& name : names) {
    const std::optional<SegmentName> segment = SegmentName::Parse(name);
    if (!segment || manifest_.Holds(*segment)) continue;
    if (directory_.writable()) FAULTLINE_RETURN_IF_ERROR(directory_.Remove(name));
    directory_.Report({Finding::Kind::kLeftoverFile, name, 1});
  }
  return absl::OkStatus();
}

}  // namespace faultline::logdb
