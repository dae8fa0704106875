#include "storage/logdb/segment.h"

namespace faultline::logdb {
namespace {

// Cutting a file inside a block frees nothing more, and has acknowledged bytes written again.
constexpr uint64_t kBlockBytes = 4096;

}  // namespace

absl::StatusOr<std::unique_ptr<Segment>> Segment::Open(Directory& directory, uint64_t store_id,
                                                       SegmentName name) {
  auto segment = std::make_unique<Segment>(directory, store_id, name);
  segment->unused_ = true;
  for (const FileKind kind : kFiles) {
    FAULTLINE_ASSIGN_OR_RETURN(segment->files_[static_cast<size_t>(kind)],
                               directory.OpenIfPresent(name.File(kind)));
  }
  return segment;
}

absl::StatusOr<std::unique_ptr<Segment>> Segment::Create(Directory& directory, uint64_t store_id,
                                                         SegmentName name) {
  auto segment = std::make_unique<Segment>(directory, store_id, name);
  for (const FileKind kind : kFiles) {
    FAULTLINE_ASSIGN_OR_RETURN(segment->files_[static_cast<size_t>(kind)],
                               directory.Create(name.File(kind)));
  }
  return segment;
}

Segment::Segment(Directory& directory, uint64_t store_id, SegmentName name)
    : directory_(directory),
      header_{.store_id = store_id, .serial = name.serial, .first_index = name.first_index},
      seed_(header_.Seed(FileKind::kLog)) {}

bool Segment::HasIntactHeader(FileKind kind) const {
  std::array<char, kFileHeaderBytes> bytes{};
  if (file(kind) == nullptr || file(kind)->Read(0, bytes).value_or(0) != bytes.size()) return false;
  Writer expected;
  header_.Encode(kind, expected);
  return expected.bytes() == std::string_view(bytes.data(), bytes.size());
}

absl::Status Segment::Write(FileKind kind, uint64_t offset, std::string_view bytes) {
  if (file(kind) == nullptr) [[unlikely]] {
    FAULTLINE_ASSIGN_OR_RETURN(files_[static_cast<size_t>(kind)],
                               directory_.Create(name().File(kind)));
    FAULTLINE_RETURN_IF_ERROR(directory_.SyncNames());
  }
  return directory_.Write(*file(kind), offset, bytes);
}

absl::Status Segment::Sync(FileKind kind) {
  return file(kind) == nullptr ? absl::OkStatus() : directory_.Sync(*file(kind));
}

absl::Status Segment::DropCache() {
  for (const std::unique_ptr<File>& open : files_) {
    if (open != nullptr) FAULTLINE_RETURN_IF_ERROR(open->DropCache());
  }
  return absl::OkStatus();
}

absl::Status Segment::WriteLogHeader() {
  Writer bytes;
  header_.Encode(FileKind::kLog, bytes);
  return WriteAndSync(FileKind::kLog, 0, bytes);
}

absl::Status Segment::RewriteRecord(const Identifier& id, std::string_view payload) {
  Writer bytes;
  id.PutHeader(bytes);
  bytes.PutRaw(payload);
  return WriteAndSync(FileKind::kLog, id.offset, bytes);
}

absl::Status Segment::RewriteSlot(const Identifier& id) {
  Writer bytes;
  id.PutSlot(bytes);
  return WriteAndSync(FileKind::kIndex, SlotOf(id.index), bytes);
}

absl::Status Segment::WriteAndSync(FileKind kind, uint64_t offset, const Writer& bytes) {
  FAULTLINE_RETURN_IF_ERROR(Write(kind, offset, bytes.bytes()));
  return Sync(kind);
}

absl::Status Segment::TrimAfter(const Identifier& last) {
  for (const FileKind kind : kFiles) {
    const uint64_t end = kind == FileKind::kLog ? last.end() : SlotOf(last.index + 1);
    const uint64_t size = (end + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
    if (file(kind) != nullptr && file(kind)->Size().value_or(0) > size) {
      FAULTLINE_RETURN_IF_ERROR(directory_.Truncate(*file(kind), size));
    }
  }
  return absl::OkStatus();
}

}  // namespace faultline::logdb
