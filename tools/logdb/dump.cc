#include "tools/logdb/dump.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "storage/logdb/format.h"
#include "storage/logdb/manifest.h"
#include "storage/logdb/window.h"

namespace faultline::logdb_tool {
namespace {

using logdb::FileHeader;
using logdb::FileKind;
using logdb::Identifier;
using logdb::kFileHeaderBytes;
using logdb::kIdentifierBytes;
using logdb::kWindowBytes;
using logdb::Window;

std::optional<FileKind> KindOf(const std::filesystem::path& path) {
  if (path.extension() == ".log") return FileKind::kLog;
  if (path.extension() == ".idx") return FileKind::kIndex;
  if (path.extension() == ".mak") return FileKind::kMarkers;
  return std::nullopt;
}

Row RowOf(const Identifier& id) {
  return {{"index", id.index},
          {"tag", id.tag},
          {"offset", id.offset},
          {"bytes", id.payload_bytes()},
          {"opens_batch", id.opens_batch()}};
}

Row RowOfChange(const Identifier& id, std::string_view bytes, bool intact) {
  Row row = {{"change", id.index}, {"offset", id.offset}, {"intact", intact}};
  if (id.payload_bytes() == 0) return {{"receipt", id.index}, {"offset", id.offset}};
  const auto change = intact ? logdb::DecodedChange::Decode(bytes) : std::nullopt;
  if (!change) return row;
  row["first_index"] = change->bounds.first_index;
  row["next_index"] = change->bounds.next_index;
  row["open_serial"] = change->bounds.open_serial;
  for (const logdb::SegmentName& name : change->new_segments) {
    row["new_segments"].push_back(name.File(FileKind::kLog));
  }
  for (const logdb::Marker& marker : change->markers) {
    row["markers"].push_back(RowOfMarker(marker.key, marker.value));
  }
  return row;
}

absl::Status DumpRecords(Window& window, FileKind kind, uint64_t seed, const Output& output) {
  for (uint64_t offset = kFileHeaderBytes;;) {
    FAULTLINE_ASSIGN_OR_RETURN(const std::optional<Identifier> id, window.FindHeader(seed, offset));
    FAULTLINE_ASSIGN_OR_RETURN(const uint64_t skipped,
                               id ? id->offset - offset : window.MeasureDebris(offset));
    if (skipped > 0) output.Print({{"offset", offset}, {"invalid_bytes", skipped}});
    if (!id) return absl::OkStatus();

    FAULTLINE_ASSIGN_OR_RETURN(
        std::string_view payload,
        window.View(id->offset + kIdentifierBytes, id->payload_bytes(), kWindowBytes));
    payload = payload.substr(0, id->payload_bytes());
    const bool intact = id->MatchesPayload(payload);
    Row row = kind == FileKind::kMarkers ? RowOfChange(*id, payload, intact) : RowOf(*id);
    if (kind == FileKind::kLog) row["intact"] = intact;
    output.Print(row);
    offset = id->end();
  }
}

absl::Status DumpSlots(Window& window, const FileHeader& header, const Output& output) {
  const uint64_t seed = header.Seed(FileKind::kLog);
  for (uint64_t position = 0;; ++position) {
    FAULTLINE_ASSIGN_OR_RETURN(std::string_view slot, window.View(logdb::SlotOffset(position),
                                                                  kIdentifierBytes, kWindowBytes));
    if (slot.empty()) return absl::OkStatus();
    slot = slot.substr(0, kIdentifierBytes);
    const uint64_t index = header.first_index + position;
    if (const std::optional<Identifier> id = Identifier::FromSlot(seed, index, slot)) {
      output.Print(RowOf(*id));
    } else if (slot.find_first_not_of('\0') != std::string_view::npos) {
      output.Print({{"index", index}, {"invalid_bytes", slot.size()}});
    }
  }
}

absl::Status DumpFile(FileSystem& files, const std::filesystem::path& path, FileKind kind,
                      const Output& output) {
  FAULTLINE_ASSIGN_OR_RETURN(const std::unique_ptr<File> file, files.Open(path, OpenMode::kRead));
  logdb::ReadBuffer buffer;
  Window window(file.get(), buffer);
  FAULTLINE_ASSIGN_OR_RETURN(const std::string_view bytes,
                             window.View(0, kFileHeaderBytes, kWindowBytes));
  FAULTLINE_ASSIGN_OR_RETURN(const std::optional<FileHeader> header,
                             FileHeader::Decode(kind, bytes));
  Row row;
  SetBytes(row, "file", path.filename().native());
  row["header_intact"] = header.has_value();
  if (header) {
    row["format"] = logdb::kFormatVersion;
    row["store_id"] = fmt::format("{:016x}", header->store_id);
    row["serial"] = header->serial;
  }
  output.Print(row);
  if (!header) return absl::OkStatus();
  return kind == FileKind::kIndex ? DumpSlots(window, *header, output)
                                  : DumpRecords(window, kind, header->Seed(kind), output);
}

}  // namespace

absl::Status Dump(FileSystem& files, const std::string& path, const Output& output) {
  std::error_code ignored;
  if (const auto kind = KindOf(path); kind && !std::filesystem::is_directory(path, ignored)) {
    return DumpFile(files, path, *kind, output);
  }
  FAULTLINE_ASSIGN_OR_RETURN(const std::vector<std::string> names, files.List(path));
  absl::Status status = absl::NotFoundError(path + " holds no .log, .idx or .mak file");
  for (const std::string& name : names) {
    if (const std::optional<FileKind> kind = KindOf(name)) {
      status = DumpFile(files, std::filesystem::path(path) / name, *kind, output);
      if (!status.ok()) break;
    }
  }
  return status;
}

}  // namespace faultline::logdb_tool
