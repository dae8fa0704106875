#include "core/raft/payload_arena.h"

#include <utility>

namespace faultline::raft {
namespace {

// Blocks start small and double, since a process may hold many logs that are nearly empty.
constexpr size_t kFirstBlockBytes = 512;
constexpr size_t kFullBlockBytes = size_t{64} << 10;

}  // namespace

void PayloadArena::ReleaseThrough(LogIndex index) {
  if (std::exchange(released_, index) == index) return;
  std::erase_if(blocks_, [&](const Block& block) { return block.highest <= index; });
}

void PayloadArena::AddBlock(size_t least_bytes) {
  const size_t usual =
      blocks_.empty() ? kFirstBlockBytes : std::min(2 * blocks_.back().size, kFullBlockBytes);
  const size_t size = std::max(usual, least_bytes);
  blocks_.push_back({std::make_unique_for_overwrite<char[]>(size), size});
}

}  // namespace faultline::raft
