#include "storage/logdb/window.h"

#include <algorithm>
#include <cstring>

namespace faultline::logdb {
namespace {

constexpr size_t kSmallReadBytes = 4096;
constexpr size_t kSmallestSectorBytes = 512;

size_t CountLeadingZeros(std::string_view bytes) {
  size_t count = 0;
  for (uint64_t word = 0; count + sizeof word <= bytes.size(); count += sizeof word) {
    std::memcpy(&word, bytes.data() + count, sizeof word);
    if (word != 0) break;
  }
  while (count < bytes.size() && bytes[count] == 0) ++count;
  return count;
}

}  // namespace

std::span<char> ReadBuffer::RoomFor(uint64_t offset, size_t count) {
  constexpr size_t kLineBytes = 64;
  if (size_ < count) {
    bytes_ = std::make_unique_for_overwrite<char[]>(count + kLineBytes);
    size_ = count;
  }
  return {bytes_.get() + (offset - reinterpret_cast<uintptr_t>(bytes_.get())) % kLineBytes, count};
}

Window::~Window() {
  if (buffer_.size() > kWindowBytes) buffer_ = {};
}

absl::StatusOr<std::string_view> Window::Fill(uint64_t offset, size_t size, uint64_t wanted) {
  if (file_ == nullptr) return std::string_view();
  if (holds_end_ && offset >= start_) {
    return held_.substr(std::min<uint64_t>(offset - start_, held_.size()));
  }
  start_ = 0;
  held_ = mapped_ ? file_->Map(offset + size) : std::string_view();
  holds_end_ = false;
  if (!held_.empty()) return held_.substr(offset);

  // The buffer grows only as reads fill it, so that a small file costs little.
  const size_t most = std::clamp(2 * buffer_.size(), kSmallReadBytes, kWindowBytes);
  std::span<char> room =
      buffer_.RoomFor(offset, std::max<size_t>(size, std::min<uint64_t>(wanted, most)));
  absl::StatusOr<size_t> count = file_->Read(offset, room);
  if (!count.ok() && room.size() > size) {
    // The rest of the last sector comes along, or a search would fail again at each byte.
    room = room.first(std::min(room.size(), size + (-(offset + size) % kSmallestSectorBytes)));
    count = file_->Read(offset, room);
  }
  FAULTLINE_RETURN_IF_ERROR(count.status());
  start_ = offset;
  held_ = {room.data(), *count};
  holds_end_ = *count < room.size();
  return held_;
}

absl::StatusOr<std::optional<Identifier>> Window::FindHeader(uint64_t seed, uint64_t offset) {
  while (true) {
    FAULTLINE_ASSIGN_OR_RETURN(const std::string_view bytes,
                               View(offset, kIdentifierBytes, kWindowBytes));
    if (bytes.size() < kIdentifierBytes) return std::nullopt;
    if (auto id = Identifier::FromHeader(seed, offset, bytes)) return id;
    // A header ends in its check, which is never zero, so none lies within a run of zeros.
    offset += std::max(CountLeadingZeros(bytes), kIdentifierBytes) - kIdentifierBytes + 1;
  }
}

absl::StatusOr<uint64_t> Window::MeasureDebris(uint64_t offset) {
  uint64_t debris = 0;
  for (uint64_t passed = 0;;) {
    FAULTLINE_ASSIGN_OR_RETURN(const std::string_view bytes,
                               View(offset + passed, 1, kWindowBytes));
    if (bytes.empty()) return debris;
    if (CountLeadingZeros(bytes) < bytes.size()) debris = passed + bytes.find_last_not_of('\0') + 1;
    passed += bytes.size();
  }
}

}  // namespace faultline::logdb
