#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "sim/check/byte_arena.h"
#include "sim/history/datum.h"

namespace faultline::sim {

// Numbers the keys, or the processes, of a history from 0.
class NameTable {
 public:
  uint32_t Number(const Datum& datum, ByteArena& arena);
  uint32_t size() const { return static_cast<uint32_t>(names_.size()); }
  std::string Name(uint32_t number) const { return Excerpt(names_[number]); }

 private:
  static constexpr int kRecentBits = 12;

  // A short name as it was written. Few are in use at a time, so most lookups end here.
  struct Recent {
    uint64_t packed = 0;
    uint32_t number = 0;
  };

  uint32_t Find(const Datum& datum, ByteArena& arena);

  std::vector<Recent> recent_{size_t{1} << kRecentBits};
  // Strings and keywords are looked up as they stand, since spelling each one would allocate.
  absl::flat_hash_map<std::string_view, uint32_t> strings_;
  absl::flat_hash_map<std::string_view, uint32_t> keywords_;
  absl::flat_hash_map<std::string_view, uint32_t> others_;
  std::vector<std::string_view> names_;
};

}  // namespace faultline::sim
