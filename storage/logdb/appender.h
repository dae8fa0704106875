#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "core/env/codec.h"
#include "storage/logdb/segment.h"

namespace faultline::logdb {

// Fills a new segment. No segment is ever appended to by a second Appender, so each place in it
// is given one content for ever, and whatever passes its check there is right.
class Appender {
 public:
  Appender(std::unique_ptr<Segment> segment, const Options& options);

  Segment& segment() const { return *segment_; }
  bool full() const { return records_.written >= options_.segment_bytes; }

  // The entries are durable on return, and their identifiers became so after their records.
  absl::Status Append(uint64_t index, std::span<const Entry> entries);

  // Frees the space that was set aside for further entries.
  absl::Status Finish();

 private:
  // Bytes on their way to the end of one of the two files.
  struct Tail {
    FileKind kind;
    Writer pending;
    uint64_t written = 0;
    uint64_t allocated = 0;
  };

  absl::Status PutRecord(const Identifier& id, std::string_view payload);
  absl::Status WriteEarly(std::string_view bytes);
  absl::Status Commit(Tail& tail);

  std::unique_ptr<Segment> segment_;
  const Options options_;
  Tail records_{FileKind::kLog};
  Tail slots_{FileKind::kIndex};
  std::optional<Identifier> last_;
};

}  // namespace faultline::logdb
