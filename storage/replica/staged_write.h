#pragma once

#include <vector>

#include "core/env/codec.h"
#include "core/raft/effects.h"
#include "core/raft/options.h"
#include "storage/logdb/log_db.h"

namespace faultline::replica {

// One of Raft's writes, in a form that the log queue may use while the log in memory moves on. It
// keeps its memory from one write to the next.
class StagedWrite {
 public:
  // Whose writes these are. A log's first vote records it, in the same step.
  void SetIdentity(const raft::Options& options);

  // The payloads are not copied: the log keeps them in place until its write ends.
  void Stage(const raft::Write& write, const raft::Log& log);

  // Blocks.
  absl::Status WriteTo(logdb::LogDb& db) const;

 private:
  absl::Status WriteMarkersAndDropPrefix(logdb::LogDb& db) const;

  Writer identity_;
  raft::LogWrite shape_;
  // Empty when unchanged.
  Writer vote_;
  Writer snapshot_;
  // The mended entries, then the new ones.
  std::vector<logdb::Entry> entries_;
};

}  // namespace faultline::replica
