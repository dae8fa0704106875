#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "storage/logdb/manifest.h"
#include "storage/logdb/segment.h"

namespace faultline::logdb {

// Keeps open the few segments that were used last, other than the one being appended to.
class SegmentCache {
 public:
  SegmentCache(Directory& directory, uint64_t store_id)
      : directory_(directory), store_id_(store_id) {}

  // The segment stays open at least until another is asked for. Fails as CheckOwnership does.
  absl::StatusOr<Segment*> Open(SegmentName name);

  // Closes those that the manifest no longer holds.
  void Prune(const Manifest& manifest);

 private:
  Directory& directory_;
  uint64_t store_id_;
  std::vector<std::unique_ptr<Segment>> open_;  // The most recently used is last.
};

}  // namespace faultline::logdb
