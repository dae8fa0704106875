#include "storage/logdb/ownership.h"

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/core.h>

namespace faultline::logdb {
namespace {

struct FileStart {
  bool present = false;
  uint64_t size = 0;
  bool ours = false;                 // It has the segment's header, or ends inside that.
  std::optional<FileHeader> header;  // If it is whole, and can be read.
};

std::string PathOfFile(const Segment& segment, FileKind kind) {
  return fmt::format("{}/{}", segment.directory().path(), segment.name().File(kind));
}

absl::StatusOr<FileStart> ReadStart(const Segment& segment, FileKind kind) {
  if (segment.file(kind) == nullptr) return FileStart();
  std::array<char, kFileHeaderBytes> bytes{};
  const absl::StatusOr<size_t> size = segment.file(kind)->Read(0, bytes);
  const auto header = FileHeader::Decode(kind, {bytes.data(), size.value_or(0)});
  if (!header.ok()) {
    return absl::FailedPreconditionError(
        fmt::format("{}: {}", PathOfFile(segment, kind), std::string(header.status().message())));
  }
  Writer expected;
  segment.header().Encode(kind, expected);
  const std::string_view start(bytes.data(), size.value_or(0));
  FAULTLINE_ASSIGN_OR_RETURN(const uint64_t file_size, segment.file(kind)->Size());
  return FileStart{.present = true,
                   .size = file_size,
                   .ours = !start.empty() && expected.bytes().starts_with(start),
                   .header = *header};
}

}  // namespace

// The index stays empty until the log's header is durable, so only then can old blocks stand in
// for that header.
absl::StatusOr<Ownership> CheckOwnership(const Segment& segment) {
  FAULTLINE_ASSIGN_OR_RETURN(const FileStart log, ReadStart(segment, FileKind::kLog));
  FAULTLINE_ASSIGN_OR_RETURN(const FileStart index, ReadStart(segment, FileKind::kIndex));
  const bool header_cut_short = log.size < kFileHeaderBytes && (index.present || log.ours);
  if (index.size == 0 && (log.size == 0 || log.size == kFileHeaderBytes || header_cut_short)) {
    return Ownership::kBlank;
  }
  if (!index.present && log.size < kFileHeaderBytes) return Ownership::kStub;
  if (log.header == segment.header() || index.header == segment.header()) return Ownership::kOurs;
  const uint64_t store_id = segment.header().store_id;
  if (log.header && log.header->store_id != store_id && index.size > 0 &&
      segment.directory().durable()) {
    return absl::DataLossError(
        fmt::format("{} belongs to store {:016x}, and the markers to store {:016x}",
                    PathOfFile(segment, FileKind::kLog), log.header->store_id, store_id));
  }
  return Ownership::kUnknown;
}

// The log's header is durable before the markers open the segment. The first append can garble it,
// but cannot shorten it or make it another's.
absl::Status CheckOpenSegment(const Segment& segment, ReadBuffers& buffers) {
  FAULTLINE_ASSIGN_OR_RETURN(const FileStart log, ReadStart(segment, FileKind::kLog));
  FAULTLINE_ASSIGN_OR_RETURN(const FileStart index, ReadStart(segment, FileKind::kIndex));
  if (log.header == segment.header() || index.header == segment.header()) return absl::OkStatus();
  if (log.size >= kFileHeaderBytes && !log.header) return absl::OkStatus();

  const uint64_t first = segment.name().first_index;
  const Sighting sighting = Cursor(segment, buffers, first, first + 1).Next();
  if (sighting.id) return absl::OkStatus();
  FAULTLINE_RETURN_IF_ERROR(sighting.read_error());
  return absl::DataLossError(
      fmt::format("{} and its index are missing, emptied or replaced, so the end of the log is "
                  "unknown",
                  PathOfFile(segment, FileKind::kLog)));
}

}  // namespace faultline::logdb
