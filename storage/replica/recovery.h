// Reads back from LogDB what a replica starts with.
#pragma once

#include "core/raft/options.h"
#include "core/raft/state.h"
#include "storage/logdb/log_db.h"

namespace faultline::replica {

struct Recovery {
  raft::Recovered recovered;
  // Why some entry that counts as damaged could not be read. It may be a bad sector, which only
  // a repair cures, or an error that will pass.
  absl::Status read_error;
};

// FailedPrecondition if the log was written by another group or node, or under other founders.
absl::Status CheckIdentity(const logdb::LogDb& db, const raft::Options& options);

// Blocks. Reads every entry after the snapshot, and keeps the place of those that are damaged.
// DataLoss if what is gone is more than peers can supply.
absl::StatusOr<Recovery> Recover(logdb::LogDb& db);

}  // namespace faultline::replica
