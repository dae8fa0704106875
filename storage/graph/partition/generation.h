// One RocksDB of one shard, in the directory data-NUMBER. A snapshot is restored into the next,
// which counts once it has a durable status. So a crash leaves the old state or the new.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "storage/graph/partition/commands.h"
#include "storage/graph/partition/transaction.h"
#include "storage/rocks/database.h"

namespace faultline::graph {

struct EngineOptions {
  rocks::Tuning rocks;
  // Written to memory before a flush. One is also made for each snapshot.
  uint64_t flush_bytes = uint64_t{16} << 20;
  // Keeps a digest of the rows, by which replicas can be compared. Opening then reads every row,
  // and each write reads what it replaces.
  bool audit = false;
};

Key StatusKey();

// Every call blocks, as does destruction.
class Generation {
 public:
  // Those in a shard's directory, newest first.
  static absl::StatusOr<std::vector<uint64_t>> List(FileSystem& files, const std::string& shard);
  static absl::Status Remove(FileSystem& files, const std::string& shard, uint64_t number);

  // DataLoss if it is damaged or was never finished, and FailedPrecondition if it is of another
  // version. `options` must outlive it.
  static absl::StatusOr<std::unique_ptr<Generation>> Open(FileSystem& files,
                                                          const std::string& shard, uint64_t number,
                                                          rocks::Database::Mode mode,
                                                          const EngineOptions& options);

  // Writes the changes and, if there is one, the status that they lead to, as one batch.
  absl::Status Commit(Transaction& changes, const Status* next);
  // Commits a status alone.
  absl::Status Advance(const Status& next);
  // All that was committed is durable on return.
  absl::Status Flush();

  rocks::Database& db() { return *db_; }
  uint64_t number() const { return number_; }
  const Status& status() const { return status_; }
  // Of the status and, if audited, of the rows.
  uint64_t digest() const;

 private:
  Generation(std::unique_ptr<rocks::Database> db, uint64_t number, const EngineOptions& options)
      : db_(std::move(db)), number_(number), options_(options) {}

  absl::Status Load();

  std::unique_ptr<rocks::Database> db_;
  uint64_t number_;
  const EngineOptions& options_;
  Status status_;
  // It has had no row and no flush, so it has no files, and its status is only here. A restart
  // would have dropped them anyway, and making them costs more than all else in an idle shard.
  bool blank_ = true;
  uint64_t rows_digest_ = 0;
};

}  // namespace faultline::graph
