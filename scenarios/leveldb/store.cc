#include "scenarios/leveldb/store.h"

#include <leveldb/write_batch.h>

namespace faultline::leveldb_binding {
namespace {

// More than a memtable spends on an entry, beside its key and value.
constexpr size_t kEntryOverheadBytes = 128;

absl::Status ToAbsl(const leveldb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  return {status.IsCorruption() ? absl::StatusCode::kDataLoss : absl::StatusCode::kUnavailable,
          status.ToString()};
}

}  // namespace

absl::Status Store::Open(const StoreOptions& options) {
  Close();
  leveldb::Options chosen;
  chosen.env = &env_;
  chosen.write_buffer_size = StoreOptions::kWriteBufferBytes;
  chosen.create_if_missing = options.create_if_missing;
  chosen.paranoid_checks = options.paranoid_checks;
  chosen.reuse_logs = options.reuse_logs;
  chosen.compression = options.compression ? leveldb::kSnappyCompression : leveldb::kNoCompression;
  leveldb::DB* db = nullptr;
  const leveldb::Status status = leveldb::DB::Open(chosen, options.new_directory ? "db" : ".", &db);
  db_.reset(db);
  return ToAbsl(status);
}

absl::StatusOr<Survey> Store::OpenAndRead(const StoreOptions& options) {
  FAULTLINE_RETURN_IF_ERROR(Open(options));
  return ReadAll();
}

// LevelDB's destructor waits for whatever it has scheduled.
void Store::Close() {
  RunBackgroundWork();
  db_.reset();
}

void Store::RunBackgroundWork() {
  env_.RunBackgroundWork();
  backlog_bytes_ = 0;
}

absl::Status Store::Write(const Batch& batch, bool sync) {
  // A write waits if a second memtable fills before the first is flushed. Half is a safe margin,
  // since a memtable wastes at most a quarter of its space.
  if (backlog_bytes_ > StoreOptions::kWriteBufferBytes / 2) RunBackgroundWork();

  leveldb::WriteBatch updates;
  const std::vector<Edit> edits = batch.Edits();
  for (const Edit& edit : edits) {
    edit.stamp == 0 ? updates.Delete(edit.key) : updates.Put(edit.key, edit.Value());
  }
  leveldb::WriteOptions options;
  options.sync = sync;
  const leveldb::Status status = db_->Write(options, &updates);
  if (env_.has_background_work()) {
    backlog_bytes_ += updates.ApproximateSize() + edits.size() * kEntryOverheadBytes;
  }
  return ToAbsl(status);
}

absl::StatusOr<std::optional<std::string>> Store::Get(const std::string& key) {
  std::string value;
  const leveldb::Status status = db_->Get({}, key, &value);
  if (status.IsNotFound()) return std::nullopt;
  FAULTLINE_RETURN_IF_ERROR(ToAbsl(status));
  return value;
}

absl::StatusOr<Survey> Store::ReadAll() {
  Survey survey;
  const std::unique_ptr<leveldb::Iterator> place(db_->NewIterator({}));
  for (place->SeekToFirst(); place->Valid(); place->Next()) {
    survey.scanned.emplace(place->key().ToString(), place->value().ToString());
  }
  FAULTLINE_RETURN_IF_ERROR(ToAbsl(place->status()));
  for (uint64_t index = 0; index < Batch::kSharedKeys; ++index) {
    const std::string key = Batch::SharedKey(index);
    FAULTLINE_ASSIGN_OR_RETURN(survey.fetched[key], Get(key));
  }
  return survey;
}

}  // namespace faultline::leveldb_binding
