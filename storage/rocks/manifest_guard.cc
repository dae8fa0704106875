#include "storage/rocks/manifest_guard.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/env/codec.h"

namespace faultline::rocks {
namespace {

constexpr size_t kManifestBlockBytes = 32 << 10;
// A checksum, which RocksDB tests, then a length and a type.
constexpr size_t kFragmentHeaderBytes = 7;
enum Fragment : uint8_t { kWhole = 1, kFirst, kMiddle, kLast };

absl::StatusOr<std::string> ContentOf(FileSystem& files, const std::string& path) {
  FAULTLINE_ASSIGN_OR_RETURN(const std::unique_ptr<File> file, files.Open(path, OpenMode::kRead));
  FAULTLINE_ASSIGN_OR_RETURN(const uint64_t size, file->Size());
  std::string bytes(size, '\0');
  const absl::Status read = file->Read(0, bytes).status();
  if (!read.ok()) return absl::DataLossError(read.message());
  return bytes;
}

bool IsFilledByRecords(std::string_view bytes) {
  uint8_t type = 0;
  for (size_t start = 0; start < bytes.size(); start += kManifestBlockBytes) {
    const std::string_view block = bytes.substr(start, kManifestBlockBytes);
    std::string_view rest = block;
    while (rest.size() >= kFragmentHeaderBytes) {
      uint32_t checksum = 0;
      uint8_t low = 0;
      uint8_t high = 0;
      Reader header(rest);
      if (!header.Get(checksum, low, high, type) || type < kWhole || type > kLast) return false;
      const size_t length = kFragmentHeaderBytes + (size_t{high} << 8 | low);
      if (length > rest.size()) return false;
      rest.remove_prefix(length);
    }
    // Only a full block is padded.
    if (!rest.empty() && block.size() < kManifestBlockBytes) return false;
  }
  return type == kWhole || type == kLast;
}

}  // namespace

absl::Status CheckManifest(FileSystem& files, const std::string& directory,
                           std::span<const std::string> names) {
  const auto content_of = [&](const std::string& name) -> absl::StatusOr<std::string> {
    if (!std::ranges::contains(names, name)) return absl::DataLossError("it has no manifest");
    return ContentOf(files, directory + "/" + name);
  };
  FAULTLINE_ASSIGN_OR_RETURN(const std::string line, content_of("CURRENT"));
  FAULTLINE_ASSIGN_OR_RETURN(const std::string manifest,
                             content_of(line.substr(0, line.find('\n'))));
  return IsFilledByRecords(manifest) ? absl::OkStatus()
                                     : absl::DataLossError("its manifest is not whole");
}

}  // namespace faultline::rocks
