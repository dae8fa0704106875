// How LogDB keeps what Raft must not forget: each entry's term and kind in its tag, and the rest
// in markers, of which each begins with a version.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/raft/types.h"

namespace faultline::replica {

inline constexpr uint8_t kMarkerVersion = 1;
inline constexpr std::string_view kIdentityMarker = "raft.identity";
inline constexpr std::string_view kVoteMarker = "raft.vote";
inline constexpr std::string_view kSnapshotMarker = "raft.snapshot";

inline constexpr int kKindBits = 2;

inline uint64_t TagOf(const raft::Entry& entry) {
  return entry.term.value << kKindBits | static_cast<uint64_t>(entry.kind);
}
inline raft::Term TermOf(uint64_t tag) { return raft::Term(tag >> kKindBits); }
inline raft::EntryKind KindOf(uint64_t tag) {
  return static_cast<raft::EntryKind>(tag & ((1U << kKindBits) - 1));
}

}  // namespace faultline::replica
