#include "storage/rocks/database.h"

#include <algorithm>
#include <utility>

#include <rocksdb/db.h>

#include "core/env/assert.h"
#include "storage/rocks/events.h"
#include "storage/rocks/file_adapter.h"
#include "storage/rocks/manifest_guard.h"
#include "storage/rocks/quiet_env.h"
#include "storage/rocks/settings.h"

namespace faultline::rocks {
namespace {

struct HeldSnapshot final : Snapshot {
  explicit HeldSnapshot(rocksdb::DB& owner) : db(owner), snapshot(owner.GetSnapshot()) {}
  ~HeldSnapshot() override { db.ReleaseSnapshot(snapshot); }

  rocksdb::DB& db;
  const rocksdb::Snapshot* snapshot;
};

struct EmptyCursor final : Cursor {
  absl::StatusOr<bool> Advance() override { return false; }
  std::string_view key() const override { return {}; }
  std::string_view value() const override { return {}; }
};

// RocksDB is told both ends, or it would step over every deleted key that lies beyond the range.
class IteratorCursor final : public Cursor {
 public:
  IteratorCursor(rocksdb::DB& db, rocksdb::ColumnFamilyHandle& family, rocksdb::ReadOptions options,
                 KeyRange range, bool backward, const Trouble& trouble)
      : range_(std::move(range)), low_(range_.low), backward_(backward), trouble_(trouble) {
    options.iterate_lower_bound = &low_;
    if (range_.high) options.iterate_upper_bound = &(high_ = *range_.high);
    iterator_.reset(db.NewIterator(options, &family));
  }

  absl::StatusOr<bool> Advance() override {
    if (!std::exchange(begun_, true)) {
      backward_ ? iterator_->SeekToLast() : iterator_->SeekToFirst();
    } else if (iterator_->Valid()) {
      backward_ ? iterator_->Prev() : iterator_->Next();
    }
    FAULTLINE_RETURN_IF_ERROR(trouble_.Explain(iterator_->status()));
    return iterator_->Valid();
  }
  std::string_view key() const override { return iterator_->key().ToStringView(); }
  std::string_view value() const override { return iterator_->value().ToStringView(); }

 private:
  const KeyRange range_;
  rocksdb::Slice low_;
  rocksdb::Slice high_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
  bool backward_;
  bool begun_ = false;
  const Trouble& trouble_;
};

class RocksDatabase final : public Database {
 public:
  RocksDatabase(FileSystem& files, std::string directory, const Schema& schema,
                const Tuning& tuning)
      : files_(files),
        directory_(std::move(directory)),
        env_(AdaptFiles(files, trouble_.files)),
        order_(NewSuffixOrder(schema.suffix_bytes)),
        family_settings_(FamilySettings(tuning, *order_)),
        names_(schema.families) {}

  ~RocksDatabase() override {
    for (rocksdb::ColumnFamilyHandle* family : families_) delete family;
  }

  absl::Status Open(Mode mode) {
    rocksdb::DBOptions options = DatabaseSettings(env_, mode);
    options.listeners.push_back(NewEventListener(trouble_, activity_));
    std::vector<std::string> names = {rocksdb::kDefaultColumnFamilyName};
    if (mode == Mode::kExisting) {
      FAULTLINE_RETURN_IF_ERROR(
          trouble_.Explain(rocksdb::DB::ListColumnFamilies(options, directory_, &names)));
    }
    std::vector<rocksdb::ColumnFamilyDescriptor> families;
    families.reserve(names.size());
    for (const std::string& name : names) families.emplace_back(name, family_settings_);
    rocksdb::DB* db = nullptr;
    const rocksdb::Status status =
        rocksdb::DB::Open(options, directory_, families, &families_, &db);
    db_.reset(db);
    return trouble_.Explain(status);
  }

  absl::StatusOr<std::optional<std::string>> Get(size_t family, std::string_view key) override {
    rocksdb::ColumnFamilyHandle* handle = Find(family);
    if (handle == nullptr) return std::nullopt;
    std::string value;
    const rocksdb::Status status = db_->Get({}, handle, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    FAULTLINE_RETURN_IF_ERROR(trouble_.Explain(status));
    return value;
  }

  std::unique_ptr<Snapshot> NewSnapshot() override {
    FAULTLINE_ASSERT(db_ != nullptr);
    return std::make_unique<HeldSnapshot>(*db_);
  }

  std::unique_ptr<Cursor> NewCursor(size_t family, KeyRange range, bool backward,
                                    const Snapshot* snapshot) override {
    rocksdb::ColumnFamilyHandle* handle = Find(family);
    if (handle == nullptr || (range.high && order_->Compare(range.low, *range.high) >= 0)) {
      return std::make_unique<EmptyCursor>();
    }
    rocksdb::ReadOptions options;
    // There are none. While it looks for them, RocksDB 7.8 loses an error met on entering a level's
    // next table, and so ends that level early as if all were well.
    options.ignore_range_deletions = true;
    if (snapshot != nullptr)
      options.snapshot = static_cast<const HeldSnapshot*>(snapshot)->snapshot;
    return std::make_unique<IteratorCursor>(*db_, *handle, options, std::move(range), backward,
                                            trouble_);
  }

  absl::Status Write(std::span<const Change> changes) override {
    if (db_ == nullptr) FAULTLINE_RETURN_IF_ERROR(Create());
    rocksdb::WriteBatch batch;
    for (const Change& change : changes) {
      FAULTLINE_ASSIGN_OR_RETURN(rocksdb::ColumnFamilyHandle* const family,
                                 FindOrCreate(change.family));
      FAULTLINE_RETURN_IF_ERROR(trouble_.Explain(change.value
                                                     ? batch.Put(family, change.key, *change.value)
                                                     : batch.Delete(family, change.key)));
    }
    rocksdb::WriteOptions options;
    options.disableWAL = true;
    options.no_slowdown = true;
    unflushed_bytes_ += batch.GetDataSize();
    return trouble_.Explain(db_->Write(options, &batch));
  }

  absl::Status Flush() override {
    if (std::exchange(unflushed_bytes_, 0) == 0) return trouble_.Explain({});
    rocksdb::FlushOptions options;
    options.wait = false;
    options.allow_write_stall = true;
    FAULTLINE_RETURN_IF_ERROR(trouble_.Explain(db_->Flush(options, families_)));
    return RunAll(rocksdb::Env::HIGH);
  }
  uint64_t unflushed_bytes() const override { return unflushed_bytes_; }

  bool compaction_due() const override { return env_.HasWork(rocksdb::Env::LOW); }
  absl::Status RunCompaction() override {
    env_.RunNext(rocksdb::Env::LOW);
    return trouble_.Explain({});
  }

  // CompactRange would wait for a thread. Queued compactions hold no files until they start.
  absl::Status CompactAll() override {
    FAULTLINE_RETURN_IF_ERROR(Flush());
    for (rocksdb::ColumnFamilyHandle* family : families_) {
      rocksdb::ColumnFamilyMetaData content;
      db_->GetColumnFamilyMetaData(family, &content);
      std::vector<std::string> tables;
      int bottom = 1;
      for (const rocksdb::LevelMetaData& level : content.levels) {
        for (const rocksdb::SstFileMetaData& table : level.files) tables.push_back(table.name);
        if (!level.files.empty()) bottom = std::max(bottom, level.level);
      }
      if (tables.empty()) continue;
      rocksdb::CompactionOptions options;
      options.compression = rocksdb::kNoCompression;
      FAULTLINE_RETURN_IF_ERROR(
          trouble_.Explain(db_->CompactFiles(options, family, tables, bottom)));
    }
    return absl::OkStatus();
  }

  Activity TakeActivity() override { return std::exchange(activity_, {}); }

 private:
  absl::Status Create() {
    FAULTLINE_RETURN_IF_ERROR(Open(Mode::kCreate));
    const size_t slash = directory_.rfind('/');
    return files_.SyncDirectory(slash == std::string::npos ? "." : directory_.substr(0, slash));
  }

  // Null if it has never been written.
  rocksdb::ColumnFamilyHandle* Find(size_t family) const {
    if (db_ == nullptr) return nullptr;
    if (family == 0) return db_->DefaultColumnFamily();
    const auto found =
        std::ranges::find(families_, names_[family], &rocksdb::ColumnFamilyHandle::GetName);
    return found != families_.end() ? *found : nullptr;
  }

  absl::StatusOr<rocksdb::ColumnFamilyHandle*> FindOrCreate(size_t family) {
    rocksdb::ColumnFamilyHandle* handle = Find(family);
    if (handle != nullptr) return handle;
    const rocksdb::Status status =
        db_->CreateColumnFamily(family_settings_, std::string(names_[family]), &handle);
    if (handle != nullptr) families_.push_back(handle);
    FAULTLINE_RETURN_IF_ERROR(trouble_.Explain(status));
    return handle;
  }

  absl::Status RunAll(rocksdb::Env::Priority priority) {
    while (env_.HasWork(priority)) {
      env_.RunNext(priority);
      FAULTLINE_RETURN_IF_ERROR(trouble_.Explain({}));
    }
    return absl::OkStatus();
  }

  FileSystem& files_;
  const std::string directory_;
  Trouble trouble_;
  Activity activity_;
  uint64_t unflushed_bytes_ = 0;
  QuietEnv env_;
  std::unique_ptr<rocksdb::Comparator> order_;
  const rocksdb::ColumnFamilyOptions family_settings_;
  std::span<const std::string_view> names_;
  // Null until a new database is first written.
  std::unique_ptr<rocksdb::DB> db_;
  // In the order of their making.
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(FileSystem& files,
                                                         const std::string& directory, Mode mode,
                                                         const Schema& schema,
                                                         const Tuning& tuning) {
  auto database = std::make_unique<RocksDatabase>(files, directory, schema, tuning);
  if (mode == Mode::kCreate) return database;
  FAULTLINE_ASSIGN_OR_RETURN(const std::vector<std::string> names, files.List(directory));
  const auto is_table = [](const std::string& name) { return name.ends_with(".sst"); };
  if (std::ranges::none_of(names, is_table)) return absl::DataLossError("it was never flushed");
  FAULTLINE_RETURN_IF_ERROR(CheckManifest(files, directory, names));
  FAULTLINE_RETURN_IF_ERROR(database->Open(mode));
  return database;
}

absl::Status RemoveDirectory(FileSystem& files, const std::string& directory) {
  const absl::StatusOr<std::vector<std::string>> names = files.List(directory);
  if (absl::IsNotFound(names.status())) return absl::OkStatus();
  FAULTLINE_RETURN_IF_ERROR(names.status());
  const std::string prefix = directory + "/";
  for (const std::string& name : *names) FAULTLINE_RETURN_IF_ERROR(files.Remove(prefix + name));
  return files.Remove(directory);
}

}  // namespace faultline::rocks
