// Empties a buffer that will be used again. It keeps its memory, unless that is large: otherwise
// each of many long-lived buffers would come to hold the largest value that ever passed through.
#pragma once

#include <cstddef>
#include <string>

#include "core/env/codec.h"

namespace faultline {

inline constexpr size_t kMostRecycledBytes = size_t{256} << 10;

inline void Recycle(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > kMostRecycledBytes) [[unlikely]]
    buffer.shrink_to_fit();
}

inline void Recycle(Writer& buffer) {
  if (buffer.size() > kMostRecycledBytes) [[unlikely]]
    buffer = Writer();
  buffer.Clear();
}

}  // namespace faultline
