#include "storage/rocks/file_adapter.h"

#include <string>
#include <utility>
#include <vector>

#include "storage/rocks/table_guard.h"

namespace faultline::rocks {
namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

// Never "no space" or "retryable": for those, RocksDB would start a thread to recover.
IOStatus Report(const absl::Status& status, absl::Status& fault) {
  if (status.ok()) return IOStatus::OK();
  const std::string message(status.message());
  if (absl::IsNotFound(status)) return IOStatus::PathNotFound(message);
  fault.Update(status);
  return IOStatus::IOError(message);
}

struct OpenFile {
  IOStatus ReadAt(uint64_t offset, size_t count, Slice& result, char* scratch) const {
    const absl::StatusOr<size_t> read = file->Read(offset, {scratch, count});
    result = Slice(scratch, read.value_or(0));
    return read.ok() ? IOStatus::OK() : Report(absl::DataLossError(read.status().message()), fault);
  }

  std::unique_ptr<File> file;
  absl::Status& fault;
};

class SequentialFile final : public rocksdb::FSSequentialFile {
 public:
  explicit SequentialFile(OpenFile open) : open_(std::move(open)) {}

  IOStatus Read(size_t count, const IOOptions&, Slice* result, char* scratch,
                IODebugContext*) override {
    IOStatus status = open_.ReadAt(offset_, count, *result, scratch);
    offset_ += result->size();
    return status;
  }
  IOStatus Skip(uint64_t count) override {
    offset_ += count;
    return IOStatus::OK();
  }

 private:
  OpenFile open_;
  uint64_t offset_ = 0;
};

// RocksDB reads only tables at random.
class TableFile final : public rocksdb::FSRandomAccessFile {
 public:
  explicit TableFile(OpenFile open) : open_(std::move(open)) {}

  IOStatus Read(uint64_t offset, size_t count, const IOOptions&, Slice* result, char* scratch,
                IODebugContext*) const override {
    IOStatus status = open_.ReadAt(offset, count, *result, scratch);
    if (!status.ok() || guard_.Passes(offset, result->ToStringView())) return status;
    return Report(absl::DataLossError("a table's properties are damaged"), open_.fault);
  }

 private:
  OpenFile open_;
  mutable TableGuard guard_;
};

class WritableFile final : public rocksdb::FSWritableFile {
 public:
  explicit WritableFile(OpenFile open) : open_(std::move(open)) {}

  using FSWritableFile::Append;
  IOStatus Append(const Slice& bytes, const IOOptions&, IODebugContext*) override {
    const uint64_t offset = std::exchange(size_, size_ + bytes.size());
    return Report(open_.file->Write(offset, bytes.ToStringView()), open_.fault);
  }
  IOStatus Sync(const IOOptions&, IODebugContext*) override {
    return Report(open_.file->Sync(), open_.fault);
  }
  IOStatus Flush(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  uint64_t GetFileSize(const IOOptions&, IODebugContext*) override { return size_; }

 private:
  OpenFile open_;
  uint64_t size_ = 0;
};

class OpenDirectory final : public rocksdb::FSDirectory {
 public:
  OpenDirectory(FileSystem& files, std::string path, absl::Status& fault)
      : files_(files), path_(std::move(path)), fault_(fault) {}

  IOStatus Fsync(const IOOptions&, IODebugContext*) override {
    return Report(files_.SyncDirectory(path_), fault_);
  }
  IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }

 private:
  FileSystem& files_;
  std::string path_;
  absl::Status& fault_;
};

struct HeldLock final : rocksdb::FileLock {
  std::unique_ptr<faultline::FileLock> lock;
};

class AdaptedFiles final : public rocksdb::FileSystem {
 public:
  AdaptedFiles(faultline::FileSystem& files, absl::Status& fault) : files_(files), fault_(fault) {}

  const char* Name() const override { return "faultline"; }

  IOStatus NewSequentialFile(const std::string& path, const FileOptions&,
                             std::unique_ptr<rocksdb::FSSequentialFile>* result,
                             IODebugContext*) override {
    return Open<SequentialFile>(path, OpenMode::kRead, *result);
  }
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions&,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                               IODebugContext*) override {
    return Open<TableFile>(path, OpenMode::kRead, *result);
  }
  IOStatus NewWritableFile(const std::string& path, const FileOptions&,
                           std::unique_ptr<rocksdb::FSWritableFile>* result,
                           IODebugContext*) override {
    // RocksDB does without this record of its options, which is most of the cost of an open.
    if (path.contains("/OPTIONS-")) return IOStatus::NotSupported(path);
    return Open<WritableFile>(path, OpenMode::kReplace, *result);
  }
  IOStatus NewDirectory(const std::string& path, const IOOptions&,
                        std::unique_ptr<rocksdb::FSDirectory>* result, IODebugContext*) override {
    *result = std::make_unique<OpenDirectory>(files_, path, fault_);
    return IOStatus::OK();
  }

  IOStatus FileExists(const std::string& path, const IOOptions&, IODebugContext*) override {
    const absl::Status status = files_.Open(path, OpenMode::kRead).status();
    return absl::IsNotFound(status) ? IOStatus::NotFound(path) : Report(status, fault_);
  }
  IOStatus GetChildren(const std::string& path, const IOOptions&, std::vector<std::string>* names,
                       IODebugContext*) override {
    absl::StatusOr<std::vector<std::string>> listed = files_.List(path);
    if (absl::IsNotFound(listed.status())) return IOStatus::NotFound(path);
    if (listed.ok()) names->swap(*listed);
    return Report(listed.status(), fault_);
  }
  IOStatus GetFileSize(const std::string& path, const IOOptions&, uint64_t* size,
                       IODebugContext*) override {
    const auto file = files_.Open(path, OpenMode::kRead);
    const absl::StatusOr<uint64_t> found = file.ok() ? (*file)->Size() : file.status();
    *size = found.value_or(0);
    return Report(found.status(), fault_);
  }

  IOStatus CreateDir(const std::string& path, const IOOptions&, IODebugContext*) override {
    return Report(files_.CreateDirectory(path), fault_);
  }
  IOStatus CreateDirIfMissing(const std::string& path, const IOOptions& options,
                              IODebugContext* context) override {
    return CreateDir(path, options, context);
  }
  IOStatus DeleteFile(const std::string& path, const IOOptions&, IODebugContext*) override {
    return Report(files_.Remove(path), fault_);
  }
  IOStatus DeleteDir(const std::string& path, const IOOptions& options,
                     IODebugContext* context) override {
    return DeleteFile(path, options, context);
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions&,
                      IODebugContext*) override {
    return Report(files_.Rename(from, to), fault_);
  }

  // The lock is on the directory, so it needs no file.
  IOStatus LockFile(const std::string& path, const IOOptions&, rocksdb::FileLock** result,
                    IODebugContext*) override {
    auto lock = files_.Lock(path.substr(0, path.rfind('/')));
    if (!lock.ok()) return Report(lock.status(), fault_);
    auto held = std::make_unique<HeldLock>();
    held->lock = *std::move(lock);
    *result = held.release();
    return IOStatus::OK();
  }
  IOStatus UnlockFile(rocksdb::FileLock* lock, const IOOptions&, IODebugContext*) override {
    delete lock;
    return IOStatus::OK();
  }

  IOStatus GetAbsolutePath(const std::string& path, const IOOptions&, std::string* result,
                           IODebugContext*) override {
    *result = path;
    return IOStatus::OK();
  }
  IOStatus GetFileModificationTime(const std::string& path, const IOOptions&, uint64_t*,
                                   IODebugContext*) override {
    return IOStatus::NotSupported(path);
  }
  IOStatus IsDirectory(const std::string& path, const IOOptions&, bool*, IODebugContext*) override {
    return IOStatus::NotSupported(path);
  }
  IOStatus GetTestDirectory(const IOOptions&, std::string*, IODebugContext*) override {
    return IOStatus::NotSupported();
  }

 private:
  template <typename Adapter, typename Result>
  IOStatus Open(const std::string& path, OpenMode mode, Result& result) {
    auto file = files_.Open(path, mode);
    if (!file.ok()) return Report(file.status(), fault_);
    result = std::make_unique<Adapter>(OpenFile{*std::move(file), fault_});
    return IOStatus::OK();
  }

  faultline::FileSystem& files_;
  absl::Status& fault_;
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> AdaptFiles(FileSystem& files, absl::Status& fault) {
  return std::make_shared<AdaptedFiles>(files, fault);
}

}  // namespace faultline::rocks
