// The calls that look for damage, and mend it.
#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "core/env/instrumentation.h"
#include "storage/logdb/log_db.h"

namespace faultline::logdb {
namespace {

const Probe kEntryRepaired("logdb.entry-repaired", "An entry was rewritten from a good copy.");
const Probe kLostEntryPlaced("logdb.lost-entry-placed",
                             "An entry with no identifier left was given a place, for its repair.");

absl::Status WrongCopy(uint64_t index) {
  return absl::InvalidArgumentError(fmt::format("that is not what entry {} held", index));
}

}  // namespace

absl::Status LogDb::Verify() {
  if (directory_.writable()) {
    FAULTLINE_ASSIGN_OR_RETURN(const StoredMarkers stored, ReadMarkerFiles(directory_));
    if (stored.has_damaged_copy || !stored.manifest ||
        stored.manifest->bounds() != manifest_.bounds() ||
        stored.manifest->markers() != markers()) {
      FAULTLINE_RETURN_IF_ERROR(marker_writer_.Compact(manifest_));
    }
  }
  for (size_t position = 0; position < segments().size(); ++position) {
    FAULTLINE_ASSIGN_OR_RETURN(Segment * segment, OpenSegment(position));
    FAULTLINE_RETURN_IF_ERROR(segment->DropCache());
    FAULTLINE_RETURN_IF_ERROR(Inspect(position, /*unreadable_is_damaged=*/true).status());
  }
  return absl::OkStatus();
}

// Surveys the segment's live entries.
absl::StatusOr<Survey> LogDb::Inspect(size_t position, bool unreadable_is_damaged) {
  FAULTLINE_ASSIGN_OR_RETURN(Segment * segment, OpenSegment(position));
  const bool left_open = !appender_ && segment->name().serial == manifest_.bounds().open_serial;
  const SurveyPlan plan{.begin = std::max(first_index(), segment->name().first_index),
                        .end = left_open ? manifest_.bounds().next_index : SegmentEnd(position),
                        .open_ended = left_open,
                        .unreadable_is_damaged = unreadable_is_damaged};
  FAULTLINE_ASSIGN_OR_RETURN(Survey survey, SurveySegment(*segment, buffers_, plan));
  damage_.Replace(plan.begin, survey.end, survey.damaged);
  return survey;
}

// It writes even over an entry that reads as intact, which a failed sync can leave only in cache.
absl::Status LogDb::Repair(uint64_t index, const Entry& entry) {
  // A read-only store judges the copy before it refuses, so that a caller can try one out.
  if (!directory_.options().read_only) FAULTLINE_RETURN_IF_ERROR(directory_.CheckWritable());
  FAULTLINE_RETURN_IF_ERROR(CheckRange(index, index + 1));
  if (entry.payload.size() > kMaxPayloadBytes) return WrongCopy(index);
  const absl::StatusOr<std::optional<Identifier>> identified = Identify(index);
  // A failed read may hide an identifier, until Verify has named the entry without one. Otherwise a
  // bad sector would bar its repair for good.
  if (!identified.ok() && !damage_.IsLost(index)) return identified.status();
  std::optional<Identifier> id = identified.value_or(std::nullopt);
  const bool is_lost = !id;
  if (is_lost) {
    FAULTLINE_ASSIGN_OR_RETURN(id, PlaceLostEntry(index, entry));
    kLostEntryPlaced.Hit();
  }
  if (id->tag != entry.tag || !id->MatchesPayload(entry.payload)) return WrongCopy(index);
  FAULTLINE_RETURN_IF_ERROR(directory_.CheckWritable());

  FAULTLINE_ASSIGN_OR_RETURN(Segment * segment, OpenSegment(manifest_.SegmentHolding(index)));
  FAULTLINE_RETURN_IF_ERROR(segment->RewriteRecord(*id, entry.payload));
  // The survey would have to search for the record, and a bad sector before it ends a search.
  if (is_lost) FAULTLINE_RETURN_IF_ERROR(segment->RewriteSlot(*id));
  damage_.Forget(index, index + 1);
  kEntryRepaired.Hit();
  // This gives the entry a slot again, if it had lost that too.
  return SurveySegment(*segment, buffers_, {.begin = index, .end = index + 1}).status();
}

// All that is left of such an entry is the gap between its neighbours.
absl::StatusOr<Identifier> LogDb::PlaceLostEntry(uint64_t index, const Entry& entry) {
  const size_t position = manifest_.SegmentHolding(index);
  FAULTLINE_ASSIGN_OR_RETURN(const Segment* segment, OpenSegment(position));
  const uint64_t start = segment->name().first_index;
  // A deleted neighbour cannot be repaired first, but then its space is free to be used.
  const uint64_t begin = index > std::max(start, first_index()) ? index - 1 : start;
  Cursor cursor(*segment, buffers_, begin, index + 1);
  const auto check_read = [this](uint64_t neighbour, const Sighting& sighting) {
    return damage_.IsLost(neighbour) ? absl::OkStatus() : sighting.read_error();
  };

  uint64_t offset = kFileHeaderBytes;
  for (uint64_t earlier = begin; earlier < index; ++earlier) {
    const Sighting sighting = cursor.Next();
    if (sighting.id) {
      offset = sighting.id->end();
      continue;
    }
    if (earlier < first_index()) continue;
    FAULTLINE_RETURN_IF_ERROR(check_read(earlier, sighting));
    return absl::InvalidArgumentError(fmt::format("entry {} must be repaired first", earlier));
  }
  const Identifier id = Identifier::Of(segment->seed(), index, offset, entry, false);
  cursor.Next();
  // No record is shorter than its header, so this one cannot reach those further on.
  const uint64_t end =
      std::min(SegmentEnd(position), index + 1 + id.record_bytes() / kIdentifierBytes);
  for (uint64_t later = index + 1; later < end; ++later) {
    const Sighting sighting = cursor.Next();
    if (!sighting.id) {
      FAULTLINE_RETURN_IF_ERROR(check_read(later, sighting));
      continue;
    }
    const uint64_t least = id.end() + (later - index - 1) * kIdentifierBytes;
    if (least > sighting.id->offset) return WrongCopy(index);
    break;
  }
  return id;
}

}  // namespace faultline::logdb
