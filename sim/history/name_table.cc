#include "sim/history/name_table.h"

namespace faultline::sim {

uint32_t NameTable::Number(const Datum& datum, ByteArena& arena) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  if (datum.members != 0 || datum.text.size() >= sizeof(Recent::packed)) return Find(datum, arena);
  // The first byte is never zero, so it marks the length too.
  uint64_t packed = 1 + static_cast<uint64_t>(datum.kind);
  for (const char byte : datum.text) packed = packed << 8 | static_cast<unsigned char>(byte);
  Recent& recent = recent_[packed * kGoldenRatio >> (64 - kRecentBits)];
  if (recent.packed != packed) recent = {packed, Find(datum, arena)};
  return recent.number;
}

[[gnu::noinline]] uint32_t NameTable::Find(const Datum& datum, ByteArena& arena) {
  auto& names = datum.kind == Datum::Kind::kString ? strings_ : keywords_;
  const auto [entry, is_new] = datum.IsName()
                                   ? names.try_emplace(datum.text, size())
                                   : others_.try_emplace(CanonicalText(datum, arena), size());
  if (is_new) {
    names_.push_back(CanonicalText(datum, arena));
  }
  return entry->second;
}

}  // namespace faultline::sim
