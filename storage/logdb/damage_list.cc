#include "storage/logdb/damage_list.h"

#include <algorithm>

#include "core/env/instrumentation.h"

namespace faultline::logdb {
namespace {

const Probe kDamageFound("logdb.damage-found", "An entry was found to be damaged.");

}  // namespace

bool DamageList::IsLost(uint64_t index) const {
  const auto found = std::ranges::lower_bound(entries_, index, {}, &DamagedEntry::index);
  return found != entries_.end() && found->index == index && !found->tag;
}

void DamageList::Replace(uint64_t begin, uint64_t end, std::span<const DamagedEntry> found) {
  const auto from = std::ranges::lower_bound(entries_, begin, {}, &DamagedEntry::index);
  const auto to = std::ranges::lower_bound(entries_, end, {}, &DamagedEntry::index);
  if (std::ssize(found) > to - from) kDamageFound.Hit();
  entries_.insert(entries_.erase(from, to), found.begin(), found.end());
}

}  // namespace faultline::logdb
