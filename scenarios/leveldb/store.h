#pragma once

#include <memory>
#include <optional>
#include <string>

#include <leveldb/db.h>

#include "scenarios/leveldb/file_env.h"
#include "scenarios/leveldb/promises.h"

namespace faultline::leveldb_binding {

struct StoreOptions {
  // The least that LevelDB allows.
  static constexpr size_t kWriteBufferBytes = 64 << 10;

  bool new_directory = false;
  bool create_if_missing = true;
  bool paranoid_checks = false;
  bool reuse_logs = false;
  bool compression = true;
  Skipped skipped = Skipped::kNothing;
};

// A LevelDB database on one thread. Its flushes and compactions run between calls: when the caller
// says, and always before LevelDB would wait for them, which would be for ever.
//
// What LevelDB calls corruption is DataLoss here, and any other error is Unavailable.
class Store {
 public:
  Store(FileSystem& files, Skipped skipped) : env_(files, skipped) {}
  ~Store() { Close(); }

  // Closes it first, if it is open.
  absl::Status Open(const StoreOptions& options);

  absl::Status Write(const Batch& batch, bool sync);
  absl::StatusOr<std::optional<std::string>> Get(const std::string& key);
  absl::StatusOr<Survey> ReadAll();
  absl::StatusOr<Survey> OpenAndRead(const StoreOptions& options);

  void RunBackgroundWork();

 private:
  void Close();

  FileEnv env_;
  std::unique_ptr<leveldb::DB> db_;

  // At least the memtable space that writes have taken while background work was waiting.
  size_t backlog_bytes_ = 0;
};

}  // namespace faultline::leveldb_binding
