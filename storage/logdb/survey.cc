#include "storage/logdb/survey.h"

#include <algorithm>
#include <utility>

#include "core/env/codec.h"

namespace faultline::logdb {
namespace {

// Corrections to one file, of which neighbours are written together.
class Patches {
 public:
  Patches(Segment& segment, FileKind kind) : segment_(segment), kind_(kind) {}

  uint64_t count() const { return count_; }

  absl::Status CheckFileHeader() {
    if (segment_.HasIntactHeader(kind_)) return absl::OkStatus();
    FAULTLINE_RETURN_IF_ERROR(MoveTo(0));
    segment_.header().Encode(kind_, pending_);
    return absl::OkStatus();
  }

  absl::Status Add(const Identifier& id) {
    const bool slot = kind_ == FileKind::kIndex;
    FAULTLINE_RETURN_IF_ERROR(MoveTo(slot ? segment_.SlotOf(id.index) : id.offset));
    slot ? id.PutSlot(pending_) : id.PutHeader(pending_);
    return absl::OkStatus();
  }

  absl::Status Commit() {
    if (count_ == 0 || !segment_.directory().writable()) return absl::OkStatus();
    FAULTLINE_RETURN_IF_ERROR(Flush());
    return segment_.Sync(kind_);
  }

 private:
  absl::Status MoveTo(uint64_t offset) {
    ++count_;
    if (offset == start_ + pending_.size() && pending_.size() < kWindowBytes) {
      return absl::OkStatus();
    }
    FAULTLINE_RETURN_IF_ERROR(Flush());
    start_ = offset;
    return absl::OkStatus();
  }

  absl::Status Flush() {
    if (pending_.size() > 0 && segment_.directory().writable()) {
      FAULTLINE_RETURN_IF_ERROR(segment_.Write(kind_, start_, pending_.bytes()));
    }
    pending_.Clear();
    return absl::OkStatus();
  }

  Segment& segment_;
  FileKind kind_;
  Writer pending_;
  uint64_t start_ = 0;
  uint64_t count_ = 0;
};

class Surveyor {
 public:
  Surveyor(Segment& segment, ReadBuffers& buffers, const SurveyPlan& plan)
      : segment_(segment),
        plan_(plan),
        cursor_(segment, buffers, plan.begin, plan.open_ended ? kMaxIndex : plan.end),
        headers_(segment, FileKind::kLog),
        slots_(segment, FileKind::kIndex),
        acknowledged_(plan.end),
        survey_{.end = plan.begin} {}

  absl::StatusOr<Survey> Run() && {
    while (plan_.open_ended || survey_.end < plan_.end) {
      const Sighting sighting = cursor_.Next();
      FAULTLINE_ASSIGN_OR_RETURN(const bool over, IsPastTheEnd(sighting));
      if (over) break;
      FAULTLINE_RETURN_IF_ERROR(Take(sighting));
    }
    FAULTLINE_RETURN_IF_ERROR(Finish());
    return std::move(survey_);
  }

 private:
  // A slot is written only once its record is durable. So an entry with neither was never
  // acknowledged, unless both were damaged afterwards, which only a later batch can show.
  absl::StatusOr<bool> IsPastTheEnd(const Sighting& sighting) {
    if (survey_.end < acknowledged_ || sighting.slot_intact || sighting.payload_intact)
      return false;
    FAULTLINE_RETURN_IF_ERROR(sighting.read_error());
    FAULTLINE_ASSIGN_OR_RETURN(const std::optional<uint64_t> later, cursor_.FindLaterBatch());
    if (later) acknowledged_ = *later;
    return !later;
  }

  absl::Status Take(const Sighting& sighting) {
    const uint64_t index = survey_.end++;
    const std::optional<Identifier>& id = sighting.id;
    survey_.last = id;
    if (index == plan_.begin) {
      FAULTLINE_RETURN_IF_ERROR(headers_.CheckFileHeader());
      FAULTLINE_RETURN_IF_ERROR(slots_.CheckFileHeader());
    }
    if (id && id->opens_batch() && index >= acknowledged_) {
      acknowledged_ = index;
      unfinished_ = 0;
    }
    if (sighting.whole()) [[likely]]
      return absl::OkStatus();

    if (id && !sighting.slot_intact) {
      if (index >= acknowledged_) ++unfinished_;
      FAULTLINE_RETURN_IF_ERROR(slots_.Add(*id));
    }
    if (sighting.payload_intact)
      return sighting.header_intact ? absl::OkStatus() : headers_.Add(*id);
    const bool readable = sighting.record_error.ok() && (id || sighting.slot_error.ok());
    if (readable || plan_.unreadable_is_damaged) {
      survey_.damaged.push_back({index, id ? std::optional(id->tag) : std::nullopt});
    }
    return absl::OkStatus();
  }

  absl::Status Finish() {
    const uint64_t first_index = segment_.name().first_index;
    uint64_t debris = 0;
    if (plan_.open_ended && (survey_.last || survey_.end == first_index)) {
      const uint64_t end = survey_.last ? survey_.last->end() : kFileHeaderBytes;
      debris = cursor_.MeasureDebris(end).value_or(0);
    }
    // The index's header is written with the slots of the first batch, and is missing with them.
    const bool first_batch_unfinished = unfinished_ > 0 && acknowledged_ == first_index;
    const uint64_t index_damage = first_batch_unfinished ? 0 : slots_.count() - unfinished_;
    FAULTLINE_RETURN_IF_ERROR(headers_.Commit());
    FAULTLINE_RETURN_IF_ERROR(slots_.Commit());
    Report(Finding::Kind::kTornTail, FileKind::kLog, debris);
    Report(Finding::Kind::kUnfinishedAppend, FileKind::kIndex, unfinished_);
    Report(Finding::Kind::kDamagedHeaders, FileKind::kLog, headers_.count());
    Report(Finding::Kind::kDamagedIndex, FileKind::kIndex, index_damage);
    return absl::OkStatus();
  }

  void Report(Finding::Kind kind, FileKind file, uint64_t count) {
    if (count > 0) segment_.directory().Report({kind, segment_.name().File(file), count});
  }

  Segment& segment_;
  const SurveyPlan& plan_;
  Cursor cursor_;
  Patches headers_;
  Patches slots_;
  uint64_t acknowledged_;    // Every entry before this one was.
  uint64_t unfinished_ = 0;  // Slots that are missing from there on, as a crash can leave them.
  Survey survey_;
};

}  // namespace

absl::StatusOr<Survey> SurveySegment(Segment& segment, ReadBuffers& buffers,
                                     const SurveyPlan& plan) {
  return Surveyor(segment, buffers, plan).Run();
}

}  // namespace faultline::logdb
