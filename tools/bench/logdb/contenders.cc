#include "tools/bench/logdb/contenders.h"

#include <bit>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include <leveldb/db.h>
#include <leveldb/write_batch.h>
#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>

#include "core/env/codec.h"
#include "storage/logdb/log_db.h"
#include "storage/posix/file_system.h"

namespace faultline::bench {
namespace {

template <typename Status>
void Require(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T ValueOf(absl::StatusOr<T> result) {
  Require(result.status());
  return *std::move(result);
}

class LogDbStore final : public LogStore {
 public:
  LogDbStore(const std::string& directory, bool mapped_reads)
      : db_(ValueOf(logdb::LogDb::Open(files_, directory, {.mapped_reads = mapped_reads}))) {}

  void Append(uint64_t index, std::span<const std::string_view> payloads) override {
    entries_.clear();
    for (const std::string_view payload : payloads) entries_.push_back({1, payload});
    Require(db_->Append(index, entries_));
  }
  void Settle() override {}
  void Get(uint64_t index, Visitor visit) override { Read(index, index + 1, visit); }
  void Scan(Visitor visit) override { Read(db_->first_index(), db_->next_index(), visit); }

 private:
  void Read(uint64_t begin, uint64_t end, Visitor visit) {
    Require(db_->Read(begin, end, [&](uint64_t, const logdb::Entry& entry) {
      visit(entry.payload);
      return true;
    }));
  }

  posix::PosixFileSystem files_;
  std::unique_ptr<logdb::LogDb> db_;
  std::vector<logdb::Entry> entries_;
};

struct RocksApi {
  using Db = rocksdb::DB;
  using Options = rocksdb::Options;
  using ReadOptions = rocksdb::ReadOptions;
  using WriteOptions = rocksdb::WriteOptions;
  using Batch = rocksdb::WriteBatch;
  static constexpr auto kNoCompression = rocksdb::kNoCompression;
  static void Compact(Db& db) { Require(db.CompactRange({}, nullptr, nullptr)); }
};

struct LevelApi {
  using Db = leveldb::DB;
  using Options = leveldb::Options;
  using ReadOptions = leveldb::ReadOptions;
  using WriteOptions = leveldb::WriteOptions;
  using Batch = leveldb::WriteBatch;
  static constexpr auto kNoCompression = leveldb::kNoCompression;
  static void Compact(Db& db) { db.CompactRange(nullptr, nullptr); }
};

// Default options, but for compression, which would only slow it on these random bytes.
template <typename Api>
class KeyValueStore final : public LogStore {
 public:
  explicit KeyValueStore(const std::string& directory) {
    typename Api::Options options;
    options.create_if_missing = true;
    options.compression = Api::kNoCompression;
    typename Api::Db* db = nullptr;
    Require(Api::Db::Open(options, directory, &db));
    db_.reset(db);
    reading_.verify_checksums = true;
    writing_.sync = true;
  }

  void Append(uint64_t index, std::span<const std::string_view> payloads) override {
    batch_.Clear();
    for (const std::string_view payload : payloads) {
      batch_.Put({KeyOf(index++), sizeof key_}, {payload.data(), payload.size()});
    }
    Require(db_->Write(writing_, &batch_));
  }
  void Settle() override { Api::Compact(*db_); }
  void Get(uint64_t index, Visitor visit) override {
    Require(db_->Get(reading_, {KeyOf(index), sizeof key_}, &value_));
    visit(value_);
  }
  void Scan(Visitor visit) override {
    auto options = reading_;
    options.fill_cache = false;
    const std::unique_ptr<std::remove_pointer_t<decltype(db_->NewIterator(options))>> cursor(
        db_->NewIterator(options));
    for (cursor->SeekToFirst(); cursor->Valid(); cursor->Next()) {
      const auto value = cursor->value();
      visit({value.data(), value.size()});
    }
    Require(cursor->status());
  }

 private:
  // Big-endian, so that keys sort as indexes do.
  const char* KeyOf(uint64_t index) {
    key_ = std::byteswap(index);
    return reinterpret_cast<const char*>(&key_);
  }

  std::unique_ptr<typename Api::Db> db_;
  typename Api::ReadOptions reading_;
  typename Api::WriteOptions writing_;
  typename Api::Batch batch_;
  uint64_t key_ = 0;
  std::string value_;
};

class BareFile {
 public:
  BareFile(const std::string& directory, std::string_view name, uint64_t zeros) {
    Require(files_.CreateDirectory(directory));
    file_ = ValueOf(files_.Open(fmt::format("{}/{}", directory, name), OpenMode::kReplace));
    // A page at a time, or the cache would hold larger units and sync more than was written.
    const std::string page(4096, '\0');
    for (uint64_t offset = 0; offset < zeros; offset += page.size()) {
      Require(file_->Write(offset, page));
    }
    Require(file_->Sync());
  }

  // Of each payload, the first `most` bytes.
  void Append(std::span<const std::string_view> payloads, size_t most = std::string_view::npos) {
    bytes_.Clear();
    for (const std::string_view payload : payloads) bytes_.PutRaw(payload.substr(0, most));
    Require(file_->Write(std::exchange(size_, size_ + bytes_.size()), bytes_.bytes()));
    Require(file_->Sync());
  }

 private:
  posix::PosixFileSystem files_;
  std::unique_ptr<File> file_;
  uint64_t size_ = 0;
  Writer bytes_;
};

class OneSync final : public LogWriter {
 public:
  explicit OneSync(const std::string& directory) : file_(directory, "payloads", 0) {}
  void Append(uint64_t /*index*/, std::span<const std::string_view> payloads) override {
    file_.Append(payloads);
  }

 private:
  BareFile file_;
};

class TwoSyncs final : public LogWriter {
 public:
  TwoSyncs(const std::string& directory, uint64_t entries, uint64_t payload_bytes)
      : payloads_(directory, "payloads", entries * payload_bytes),
        identifiers_(directory, "identifiers", entries * logdb::kIdentifierBytes) {}
  void Append(uint64_t /*index*/, std::span<const std::string_view> payloads) override {
    payloads_.Append(payloads);
    identifiers_.Append(payloads, logdb::kIdentifierBytes);
  }

 private:
  BareFile payloads_;
  BareFile identifiers_;
};

}  // namespace

std::unique_ptr<LogStore> OpenLogDb(const std::string& directory, bool mapped_reads) {
  return std::make_unique<LogDbStore>(directory, mapped_reads);
}

std::unique_ptr<LogStore> OpenRocksDb(const std::string& directory) {
  return std::make_unique<KeyValueStore<RocksApi>>(directory);
}

std::unique_ptr<LogStore> OpenLevelDb(const std::string& directory) {
  return std::make_unique<KeyValueStore<LevelApi>>(directory);
}

std::unique_ptr<LogWriter> OpenOneSync(const std::string& directory) {
  return std::make_unique<OneSync>(directory);
}

std::unique_ptr<LogWriter> OpenTwoSyncs(const std::string& directory, uint64_t entries,
                                        uint64_t payload_bytes) {
  return std::make_unique<TwoSyncs>(directory, entries, payload_bytes);
}

}  // namespace faultline::bench
