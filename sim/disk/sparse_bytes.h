#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/env/prefetch.h"

namespace faultline::sim {

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return empty() ? 0 : end - begin; }
  bool empty() const { return begin >= end; }
  ByteRange Within(ByteRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool Overlaps(ByteRange other) const { return !Within(other).empty(); }
};

// An endless row of bytes, all zero at first. Zeros take no memory, nor does a long run of one
// byte, such as pads a large value. The memory of the rest goes back to a pool.
class SparseBytes {
 public:
  SparseBytes() = default;
  SparseBytes(const SparseBytes& other);
  SparseBytes& operator=(const SparseBytes&) = delete;

  void Read(uint64_t offset, std::span<char> out) const;
  std::string Read(ByteRange range) const;
  void Write(uint64_t offset, std::string_view bytes);
  void Zero(ByteRange range);

  // The usual write, which continues the data of one chunk and so replaces only zeros. Does
  // nothing and returns false for any other.
  bool TryContinue(uint64_t offset, std::string_view bytes) {
    const uint64_t index = offset / kChunkBytes;
    Chunk* chunk = index < chunks_.size() ? chunks_[index].get() : nullptr;
    if (chunk == nullptr || chunk->used != offset % kChunkBytes ||
        bytes.size() > kChunkBytes - chunk->used) {
      return false;
    }
    std::memcpy(chunk->bytes + chunk->used, bytes.data(), bytes.size());
    PrefetchAhead(chunk->bytes + chunk->used, bytes.size());
    chunk->used += bytes.size();
    return true;
  }

  // Calls visit(offset, bytes), in order, for each part of the range that may not be zero.
  template <typename Visit>
  void ForEachRun(ByteRange range, Visit visit) const {
    for (uint64_t index = range.begin / kChunkBytes;
         index < chunks_.size() && index * kChunkBytes < range.end; ++index) {
      const Chunk* chunk = chunks_[index].get();
      if (chunk == nullptr) continue;
      const uint64_t base = index * kChunkBytes;
      const ByteRange run = range.Within({base, base + chunk->used});
      if (run.empty()) continue;
      visit(run.begin, std::string_view(chunk->bytes + (run.begin - base), run.size()));
    }
  }

  // Equal for equal bytes, however they came to be.
  uint64_t Fingerprint(uint64_t seed) const;

 private:
  static constexpr uint64_t kChunkBytes = 16 * 1024;

  struct Chunk {
    Chunk* next_free;
    uint64_t used;  // The bytes from here on read as zeros, whatever they hold.
    bool shared;    // Then it is full of one byte, and is never changed or freed.
    alignas(16) char bytes[kChunkBytes];
  };
  struct ReturnToPool {
    void operator()(Chunk* chunk) const;
  };

  static Chunk*& Pool();
  static Chunk* NewChunk();
  static Chunk* NewChunkOf(char byte);
  static Chunk* SharedChunkOf(char byte);

  // Makes the chunk this object's own, to be changed.
  Chunk& ChunkAt(uint64_t index);

  std::vector<std::unique_ptr<Chunk, ReturnToPool>> chunks_;
};

std::string_view WithoutTrailingZeros(std::string_view bytes);

}  // namespace faultline::sim
