#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "core/env/file_system.h"
#include "storage/logdb/directory.h"
#include "storage/logdb/format.h"

namespace faultline::logdb {

// The two open files of a segment. A missing one reads as empty, and is made when it is written.
class Segment {
 public:
  static constexpr std::array kFiles = {FileKind::kLog, FileKind::kIndex};

  static absl::StatusOr<std::unique_ptr<Segment>> Open(Directory& directory, uint64_t store_id,
                                                       SegmentName name);

  // Both files are empty, and their names are not yet durable.
  static absl::StatusOr<std::unique_ptr<Segment>> Create(Directory& directory, uint64_t store_id,
                                                         SegmentName name);

  Segment(Directory& directory, uint64_t store_id, SegmentName name);

  Directory& directory() const { return directory_; }
  SegmentName name() const { return {header_.first_index, header_.serial}; }
  const FileHeader& header() const { return header_; }
  uint64_t seed() const { return seed_; }
  File* file(FileKind kind) const { return files_[static_cast<size_t>(kind)].get(); }
  uint64_t SlotOf(uint64_t index) const { return SlotOffset(index - header_.first_index); }

  // True once, for a segment that was opened and not created.
  bool TakeFirstUse() { return std::exchange(unused_, false); }

  // False also if it cannot be read.
  bool HasIntactHeader(FileKind kind) const;

  absl::Status Write(FileKind kind, uint64_t offset, std::string_view bytes);
  // As File::WriteLast. The file must be there.
  absl::Status WriteLast(FileKind kind, uint64_t offset, std::string_view bytes) {
    return directory_.WriteLast(*file(kind), offset, bytes);
  }
  absl::Status Sync(FileKind kind);
  absl::Status DropCache();

  // Each of these writes, and then syncs.
  absl::Status WriteLogHeader();
  absl::Status RewriteRecord(const Identifier& id, std::string_view payload);
  absl::Status RewriteSlot(const Identifier& id);

  // Frees the blocks after the entry. Nothing depends on this being durable.
  absl::Status TrimAfter(const Identifier& last);

 private:
  absl::Status WriteAndSync(FileKind kind, uint64_t offset, const Writer& bytes);

  Directory& directory_;
  FileHeader header_;
  uint64_t seed_;
  bool unused_ = false;
  std::array<std::unique_ptr<File>, kFiles.size()> files_;
};

}  // namespace faultline::logdb
