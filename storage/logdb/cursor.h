#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/logdb/segment.h"
#include "storage/logdb/window.h"

namespace faultline::logdb {

// Memory that one Cursor after another uses.
struct ReadBuffers {
  ReadBuffer records;
  ReadBuffer slots;
};

// What the two files say about one entry. A part that cannot be read is not intact.
struct Sighting {
  Sighting() = default;
  // What the entry's slot alone says.
  Sighting(uint64_t seed, uint64_t index, const absl::StatusOr<std::string_view>& slot)
      : id(Identifier::FromSlot(seed, index, slot.value_or(""))),
        slot_intact(id.has_value()),
        slot_error(slot.status()) {}

  bool whole() const { return slot_intact && header_intact && payload_intact; }
  absl::Status read_error() const { return slot_error.ok() ? record_error : slot_error; }

  // From the slot, or else from the record's header.
  std::optional<Identifier> id;
  bool slot_intact = false;
  bool header_intact = false;
  bool payload_intact = false;
  std::string_view payload;  // Until the cursor is next used.
  absl::Status slot_error;
  absl::Status record_error;
};

// Walks through a segment's entries, whatever state its files are in. It writes nothing.
class Cursor {
 public:
  // `end` only limits reading ahead.
  Cursor(const Segment& segment, ReadBuffers& buffers, uint64_t begin, uint64_t end,
         bool mapped = false);

  Sighting Next();

  // The index of an entry, later than those sighted, that opens a batch.
  absl::StatusOr<std::optional<uint64_t>> FindLaterBatch();

  absl::StatusOr<uint64_t> MeasureDebris(uint64_t offset) { return records_.MeasureDebris(offset); }

 private:
  absl::StatusOr<std::string_view> ViewSlot(uint64_t index);
  void SkipToPreviousSlot(uint64_t index);
  absl::Status SearchRecords(uint64_t index);
  void ReadRecord(Sighting& sighting);
  uint64_t EntriesLeft(uint64_t index) const;

  const Segment& segment_;
  Window records_;
  Window slots_;
  uint64_t next_;
  uint64_t end_;

  // Where a slot fails, the records are searched. None still to come starts before `searched_`,
  // `found_` is the latest header met, and `exhausted_` says that none follows it.
  uint64_t searched_ = kFileHeaderBytes;
  std::optional<Identifier> found_;
  bool exhausted_ = false;
};

}  // namespace faultline::logdb
