// The calls that read entries.
#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "storage/logdb/log_db.h"

namespace faultline::logdb {

absl::Status LogDb::Read(uint64_t begin, uint64_t end, EntryVisitor visit) {
  FAULTLINE_RETURN_IF_ERROR(CheckRange(begin, end));
  for (bool go_on = true; go_on && begin < end;) {
    const size_t position = manifest_.SegmentHolding(begin);
    FAULTLINE_ASSIGN_OR_RETURN(
        go_on, ReadSegment(position, begin, std::min(end, SegmentEnd(position)), visit));
  }
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> LogDb::ReadTag(uint64_t index) {
  FAULTLINE_RETURN_IF_ERROR(CheckRange(index, index + 1));
  FAULTLINE_ASSIGN_OR_RETURN(const std::optional<Identifier> id, Identify(index));
  if (!id) return ReportDamage(index, {});
  return id->tag;
}

absl::Status LogDb::CheckRange(uint64_t begin, uint64_t end) const {
  if (first_index() <= begin && begin <= end && end <= next_index_) return absl::OkStatus();
  const std::string asked = end == begin + 1 ? fmt::format("entry {} is", begin)
                                             : fmt::format("entries [{}, {}) are", begin, end);
  return absl::OutOfRangeError(
      fmt::format("{} outside the log, which holds [{}, {})", asked, first_index(), next_index_));
}

uint64_t LogDb::SegmentEnd(size_t position) const {
  return position + 1 < segments().size() ? segments()[position + 1].first_index : next_index_;
}

absl::StatusOr<Segment*> LogDb::OpenSegment(size_t position) {
  const SegmentName name = segments()[position];
  if (appender_ && appender_->segment().name() == name) return &appender_->segment();
  return open_segments_.Open(name);
}

// No read needs a file's header, so they are checked when the files are opened.
absl::StatusOr<Segment*> LogDb::SegmentToRead(size_t position) {
  FAULTLINE_ASSIGN_OR_RETURN(Segment * segment, OpenSegment(position));
  if (!segment->TakeFirstUse()) return segment;
  if (!segment->HasIntactHeader(FileKind::kLog) || !segment->HasIntactHeader(FileKind::kIndex)) {
    FAULTLINE_RETURN_IF_ERROR(Inspect(position).status());
  }
  return segment;
}

// Advances `index`, and returns whether the visitor wants more.
absl::StatusOr<bool> LogDb::ReadSegment(size_t position, uint64_t& index, uint64_t end,
                                        EntryVisitor visit) {
  FAULTLINE_ASSIGN_OR_RETURN(const Segment* segment, SegmentToRead(position));
  const auto serve = [&](const Entry& entry) {
    damage_.Forget(index, index + 1);
    return visit(index++, entry);
  };
  if (end == index + 1) {
    places_.Reserve(next_index_ - first_index());
    FAULTLINE_ASSIGN_OR_RETURN(const auto entry, places_.Read(*segment, buffers_, index));
    if (entry) return serve(*entry);
  }
  std::optional<Cursor> cursor(std::in_place, *segment, buffers_, index, end,
                               directory_.options().mapped_reads);
  bool may_mend = directory_.writable();
  while (index < end) {
    const Sighting sighting = cursor->Next();
    const bool mendable = !sighting.slot_intact || sighting.payload_intact;
    if (!sighting.whole() && mendable && std::exchange(may_mend, false)) [[unlikely]] {
      cursor.reset();
      FAULTLINE_RETURN_IF_ERROR(Inspect(position).status());
      cursor.emplace(*segment, buffers_, index, end);
      continue;
    }
    if (!sighting.payload_intact) return ReportDamage(index, sighting);
    if (!serve({sighting.id->tag, sighting.payload})) return false;
  }
  return true;
}

// Nothing if both of the entry's identifiers are damaged.
absl::StatusOr<std::optional<Identifier>> LogDb::Identify(uint64_t index) {
  FAULTLINE_ASSIGN_OR_RETURN(const Segment* segment, OpenSegment(manifest_.SegmentHolding(index)));
  const Sighting sighting = Cursor(*segment, buffers_, index, index + 1).Next();
  if (!sighting.id) FAULTLINE_RETURN_IF_ERROR(sighting.read_error());
  return sighting.id;
}

absl::Status LogDb::ReportDamage(uint64_t index, const Sighting& sighting) {
  FAULTLINE_RETURN_IF_ERROR(sighting.record_error);
  if (!sighting.id) FAULTLINE_RETURN_IF_ERROR(sighting.slot_error);
  const DamagedEntry entry{index, sighting.id ? std::optional(sighting.id->tag) : std::nullopt};
  damage_.Replace(index, index + 1, {&entry, 1});
  return absl::DataLossError(fmt::format("entry {} is damaged, in {}/{}", index, directory_.path(),
                                         SegmentOf(index).File(FileKind::kLog)));
}

}  // namespace faultline::logdb
