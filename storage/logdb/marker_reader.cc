#include "storage/logdb/marker_reader.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "storage/logdb/window.h"

namespace faultline::logdb {
namespace {

// A change that is stored whole.
struct StoredChange {
  Identifier id;
  std::string_view bytes;
};

// One marker file. It keeps the first read error, and treats what it cannot read as damaged.
class MarkerCopy {
 public:
  absl::Status Open(Directory& directory, std::string_view name) {
    name_ = name;
    FAULTLINE_ASSIGN_OR_RETURN(file_, directory.OpenIfPresent(name));
    if (file_ != nullptr) FAULTLINE_RETURN_IF_ERROR(file_->DropCache());
    window_.emplace(file_.get(), buffer_);
    FAULTLINE_ASSIGN_OR_RETURN(header_,
                               FileHeader::Decode(FileKind::kMarkers, View(0, kFileHeaderBytes)));
    return absl::OkStatus();
  }

  std::string_view name() const { return name_; }
  bool present() const { return file_ != nullptr; }
  const std::optional<FileHeader>& header() const { return header_; }
  const absl::Status& error() const { return error_; }

  std::optional<StoredChange> ChangeAt(uint64_t seed, uint64_t offset) {
    const auto id = Identifier::FromHeader(seed, offset, View(offset, kIdentifierBytes));
    if (!id || id->payload_bytes() == 0) return std::nullopt;
    const std::string_view bytes = View(offset + kIdentifierBytes, id->payload_bytes());
    if (!id->MatchesPayload(bytes)) return std::nullopt;
    return StoredChange{*id, bytes};
  }

  // Whether a record numbered `number` or higher starts at or after `offset`.
  bool HasRecord(uint64_t seed, uint64_t offset, uint64_t number) {
    while (true) {
      const absl::StatusOr<std::optional<Identifier>> id = window_->FindHeader(seed, offset);
      error_.Update(id.status());
      if (!id.ok() || !*id) return false;
      if ((*id)->index >= number) return true;
      offset = (*id)->end();
    }
  }

  // Whether nothing but a receipt follows `offset`.
  bool EndsAt(uint64_t seed, uint64_t offset) {
    const uint64_t size = present() ? file_->Size().value_or(0) : 0;
    if (size == offset) return true;
    const auto id = Identifier::FromHeader(seed, offset, View(offset, kIdentifierBytes));
    return id && id->payload_bytes() == 0 && size == id->end();
  }

 private:
  std::string_view View(uint64_t offset, size_t size) {
    const absl::StatusOr<std::string_view> bytes = window_->View(offset, size, kWindowBytes);
    error_.Update(bytes.status());
    return bytes.value_or(std::string_view()).substr(0, size);
  }

  std::string_view name_;
  std::unique_ptr<File> file_;
  ReadBuffer buffer_;
  std::optional<Window> window_;
  std::optional<FileHeader> header_;
  absl::Status error_;
};

using MarkerCopies = std::array<MarkerCopy, kMarkerFiles.size()>;

// The changes written under one header.
class MarkerReplay {
 public:
  MarkerReplay(MarkerCopies& copies, const FileHeader& header)
      : copies_(copies), header_(header), seed_(header.Seed(FileKind::kMarkers)) {}

  absl::Status Run(Directory& directory, StoredMarkers& stored) {
    Manifest manifest;
    while (const std::optional<StoredChange> change = NextChange()) {
      if (!manifest.ApplyEncoded(change->bytes)) {
        return absl::DataLossError(directory.path() + ": the markers hold an impossible change");
      }
    }
    if (count_ == 0) return absl::OkStatus();

    stored.has_gap = HasRecord(count_ + 1);
    const bool last_is_acknowledged = count_ == 1 || HasRecord(count_);
    if (!copies_[0].EndsAt(seed_, offset_) && !copies_[1].EndsAt(seed_, offset_)) {
      for (const MarkerCopy& copy : copies_) FAULTLINE_RETURN_IF_ERROR(copy.error());
    }
    // A crash while a store is made or destroyed can leave a single copy.
    const bool unused = manifest.bounds().started == 0 && manifest.markers().empty();
    for (size_t i = 0; i < copies_.size(); ++i) {
      const MarkerCopy& copy = copies_[i];
      if (copy.present() ? copy.header().value_or(header_) != header_ : unused) continue;
      const uint64_t damage =
          missed_[i] + (copy.header() ? 0 : 1) - (missed_last_[i] && !last_is_acknowledged ? 1 : 0);
      if (damage == 0) continue;
      stored.has_damaged_copy = true;
      directory.Report({Finding::Kind::kDamagedMarkerCopy, std::string(copy.name()), damage});
    }
    stored.store_id = header_.store_id;
    stored.manifest = std::move(manifest);
    return absl::OkStatus();
  }

 private:
  std::optional<StoredChange> NextChange() {
    const std::array changes = {copies_[0].ChangeAt(seed_, offset_),
                                copies_[1].ChangeAt(seed_, offset_)};
    const std::optional<StoredChange>& change = changes[0] ? changes[0] : changes[1];
    if (!change) return std::nullopt;
    for (size_t i = 0; i < changes.size(); ++i) {
      missed_last_[i] = !changes[i];
      missed_[i] += changes[i] ? 0 : 1;
    }
    offset_ = change->id.end();
    ++count_;
    return change;
  }

  // A record is written only once the one before it is durable in both copies.
  bool HasRecord(uint64_t number) {
    return copies_[0].HasRecord(seed_, offset_, number) ||
           copies_[1].HasRecord(seed_, offset_, number);
  }

  MarkerCopies& copies_;
  FileHeader header_;
  uint64_t seed_;
  uint64_t offset_ = kFileHeaderBytes;
  uint64_t count_ = 0;
  std::array<uint64_t, kMarkerFiles.size()> missed_{};
  std::array<bool, kMarkerFiles.size()> missed_last_{};
};

}  // namespace

absl::StatusOr<StoredMarkers> ReadMarkerFiles(Directory& directory) {
  StoredMarkers stored;
  MarkerCopies copies;
  std::vector<FileHeader> headers;
  for (size_t i = 0; i < copies.size(); ++i) {
    FAULTLINE_RETURN_IF_ERROR(copies[i].Open(directory, kMarkerFiles[i]));
    stored.copies_present += copies[i].present() ? 1 : 0;
    if (copies[i].header()) headers.push_back(*copies[i].header());
  }
  if (headers.size() == 2 && headers[0].store_id != headers[1].store_id && directory.durable()) {
    return absl::DataLossError(
        fmt::format("{}: {} belongs to store {:016x}, and {} to store {:016x}", directory.path(),
                    kMarkerFiles[0], headers[0].store_id, kMarkerFiles[1], headers[1].store_id));
  }
  // The headers differ if a compaction was cut short, and then either copy is good enough.
  if (headers.size() == 2 && headers[0].serial < headers[1].serial)
    std::swap(headers[0], headers[1]);
  if (!headers.empty()) stored.generation = headers[0].serial;
  for (const FileHeader& header : headers) {
    FAULTLINE_RETURN_IF_ERROR(MarkerReplay(copies, header).Run(directory, stored));
    if (stored.manifest) return stored;
  }
  for (const MarkerCopy& copy : copies) FAULTLINE_RETURN_IF_ERROR(copy.error());
  return stored;
}

}  // namespace faultline::logdb
