#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/logdb/types.h"

namespace faultline::logdb {

// The entries that are known to be damaged, in order.
class DamageList {
 public:
  const std::vector<DamagedEntry>& entries() const { return entries_; }

  // Whether the entry is listed without a tag: neither of its identifiers is left.
  bool IsLost(uint64_t index) const;

  // Of the entries in [begin, end), only those `found` are damaged now.
  void Replace(uint64_t begin, uint64_t end, std::span<const DamagedEntry> found);
  void Forget(uint64_t begin, uint64_t end) {
    if (!entries_.empty()) Replace(begin, end, {});
  }

 private:
  std::vector<DamagedEntry> entries_;
};

}  // namespace faultline::logdb
