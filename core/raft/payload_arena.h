#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "core/env/prefetch.h"
#include "core/raft/types.h"

namespace faultline::raft {

// The memory of a log's payloads. A payload never moves, and is freed with its neighbours.
class PayloadArena {
 public:
  // Returns the place of a copy, which lasts until `index` is released.
  const char* Keep(LogIndex index, std::string_view payload) {
    if (blocks_.empty() || blocks_.back().room() < payload.size()) [[unlikely]] {
      AddBlock(payload.size());
    }
    Block& block = blocks_.back();
    char* const copy = block.bytes.get() + block.used;
    std::copy_n(payload.data(), payload.size(), copy);
    PrefetchAhead(copy, payload.size());
    block.used += payload.size();
    block.highest = std::max(block.highest, index);
    return copy;
  }

  void ReleaseThrough(LogIndex index);

 private:
  struct Block {
    size_t room() const { return size - used; }

    std::unique_ptr<char[]> bytes;
    size_t size = 0;
    size_t used = 0;
    LogIndex highest;  // Of the entries whose payloads it has taken.
  };

  void AddBlock(size_t least_bytes);

  std::vector<Block> blocks_;
  LogIndex released_;
};

}  // namespace faultline::raft
