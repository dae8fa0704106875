#include "storage/logdb/segment_cache.h"

#include <algorithm>
#include <utility>

#include "storage/logdb/ownership.h"

namespace faultline::logdb {
namespace {

// Each has two open files.
constexpr size_t kMaxOpenSegments = 16;

}  // namespace

absl::StatusOr<Segment*> SegmentCache::Open(SegmentName name) {
  if (const auto open = std::ranges::find(open_, name, &Segment::name); open != open_.end()) {
    std::rotate(open, open + 1, open_.end());
  } else {
    if (open_.size() == kMaxOpenSegments) open_.erase(open_.begin());
    FAULTLINE_ASSIGN_OR_RETURN(auto segment, Segment::Open(directory_, store_id_, name));
    FAULTLINE_RETURN_IF_ERROR(CheckOwnership(*segment).status());
    open_.push_back(std::move(segment));
  }
  return open_.back().get();
}

void SegmentCache::Prune(const Manifest& manifest) {
  std::erase_if(open_, [&](const auto& segment) { return !manifest.Holds(segment->name()); });
}

}  // namespace faultline::logdb
