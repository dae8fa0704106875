#include "sim/disk/sparse_bytes.h"

#include <array>
#include <limits>
#include <utility>

#include "core/env/hash.h"

namespace faultline::sim {
namespace {

constexpr ByteRange kEveryByte{0, std::numeric_limits<uint64_t>::max()};

bool IsOneByteRepeated(std::string_view bytes) { return bytes.starts_with(bytes.substr(1)); }

}  // namespace

SparseBytes::SparseBytes(const SparseBytes& other) {
  other.ForEachRun(kEveryByte, [&](uint64_t offset, std::string_view run) { Write(offset, run); });
}

void SparseBytes::Read(uint64_t offset, std::span<char> out) const {
  auto next = out.begin();
  ForEachRun({offset, offset + out.size()}, [&](uint64_t begin, std::string_view run) {
    const auto place = out.begin() + static_cast<ptrdiff_t>(begin - offset);
    std::fill(next, place, '\0');
    next = std::copy(run.begin(), run.end(), place);
  });
  std::fill(next, out.end(), '\0');
}

std::string SparseBytes::Read(ByteRange range) const {
  std::string bytes(range.size(), '\0');
  Read(range.begin, bytes);
  return bytes;
}

void SparseBytes::Write(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const uint64_t index = offset / kChunkBytes;
    const uint64_t start = offset % kChunkBytes;
    const uint64_t count = std::min<uint64_t>(bytes.size(), kChunkBytes - start);
    if (index >= chunks_.size()) chunks_.resize(index + 1);
    if (count == kChunkBytes && IsOneByteRepeated(bytes.substr(0, count))) {
      chunks_[index].reset(SharedChunkOf(bytes.front()));
    } else {
      Chunk& chunk = ChunkAt(index);
      if (start > chunk.used) std::memset(chunk.bytes + chunk.used, 0, start - chunk.used);
      std::memcpy(chunk.bytes + start, bytes.data(), count);
      chunk.used = std::max(chunk.used, start + count);
    }
    offset += count;
    bytes.remove_prefix(count);
  }
}

void SparseBytes::Zero(ByteRange range) {
  ForEachRun(range, [&](uint64_t offset, std::string_view run) {
    const uint64_t index = offset / kChunkBytes;
    const uint64_t start = offset % kChunkBytes;
    if (start + run.size() < chunks_[index]->used) {
      std::memset(ChunkAt(index).bytes + start, 0, run.size());
    } else if (start > 0) {
      ChunkAt(index).used = start;
    } else {
      chunks_[index].reset();
    }
  });
}

uint64_t SparseBytes::Fingerprint(uint64_t seed) const {
  ForEachRun(kEveryByte, [&](uint64_t offset, std::string_view run) {
    run = WithoutTrailingZeros(run);
    if (!run.empty()) seed = Hash(run, Scramble(seed + offset));
  });
  return seed;
}

SparseBytes::Chunk*& SparseBytes::Pool() {
  thread_local Chunk* first_free = nullptr;
  return first_free;
}

void SparseBytes::ReturnToPool::operator()(Chunk* chunk) const {
  if (!chunk->shared) chunk->next_free = std::exchange(Pool(), chunk);
}

SparseBytes::Chunk* SparseBytes::NewChunk() {
  Chunk*& pool = Pool();
  Chunk* chunk = pool == nullptr ? new Chunk : std::exchange(pool, pool->next_free);
  chunk->used = 0;
  chunk->shared = false;
  __builtin_prefetch(pool);
  return chunk;
}

SparseBytes::Chunk* SparseBytes::NewChunkOf(char byte) {
  Chunk* chunk = NewChunk();
  std::memset(chunk->bytes, byte, kChunkBytes);
  chunk->used = kChunkBytes;
  return chunk;
}

SparseBytes::Chunk* SparseBytes::SharedChunkOf(char byte) {
  thread_local std::array<Chunk*, 256> by_byte{};
  Chunk*& chunk = by_byte[static_cast<uint8_t>(byte)];
  if (chunk == nullptr) chunk = NewChunkOf(byte);
  chunk->shared = true;
  return chunk;
}

SparseBytes::Chunk& SparseBytes::ChunkAt(uint64_t index) {
  auto& chunk = chunks_[index];
  if (chunk == nullptr) chunk.reset(NewChunk());
  if (chunk->shared) chunk.reset(NewChunkOf(chunk->bytes[0]));
  return *chunk;
}

std::string_view WithoutTrailingZeros(std::string_view bytes) {
  static constexpr std::array<char, 4096> kZeros{};
  for (const size_t step : {kZeros.size(), size_t{64}}) {
    while (bytes.ends_with(std::string_view(kZeros.data(), step))) bytes.remove_suffix(step);
  }
  while (bytes.ends_with('\0')) bytes.remove_suffix(1);
  return bytes;
}

}  // namespace faultline::sim
