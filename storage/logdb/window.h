#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "core/env/file_system.h"
#include "storage/logdb/format.h"

namespace faultline::logdb {

// No buffer is kept larger than this between calls, and no read goes further ahead.
inline constexpr size_t kWindowBytes = size_t{256} << 10;

// Memory for reads, which is kept from one to the next.
class ReadBuffer {
 public:
  size_t size() const { return size_; }

  // Room for bytes from this offset of a file. It lies across the processor's cache lines as they
  // do, which makes them quicker to copy.
  std::span<char> RoomFor(uint64_t offset, size_t count);

 private:
  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
};

// Reads a file through a borrowed buffer. A null file is empty. A view lasts until the next call.
class Window {
 public:
  Window(File* file, ReadBuffer& buffer, bool mapped = false)
      : file_(file), buffer_(buffer), mapped_(mapped) {}
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  // The bytes from `offset` on: at least `size` of them, unless the file ends first. If it has to
  // read, it asks for `wanted`, but only an error within `size` is an error.
  absl::StatusOr<std::string_view> View(uint64_t offset, size_t size, uint64_t wanted) {
    if (offset >= start_ && offset - start_ + size <= held_.size()) {
      return held_.substr(offset - start_);
    }
    return Fill(offset, size, wanted);
  }

  // The first valid record header at or after `offset`.
  absl::StatusOr<std::optional<Identifier>> FindHeader(uint64_t seed, uint64_t offset);

  // How many bytes from `offset` on there are up to the last one that is not zero.
  absl::StatusOr<uint64_t> MeasureDebris(uint64_t offset);

 private:
  absl::StatusOr<std::string_view> Fill(uint64_t offset, size_t size, uint64_t wanted);

  File* file_;
  ReadBuffer& buffer_;
  bool mapped_;
  uint64_t start_ = 0;
  std::string_view held_;
  bool holds_end_ = false;
};

}  // namespace faultline::logdb
