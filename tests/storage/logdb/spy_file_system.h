#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/env/file_system.h"

namespace faultline::logdb {

struct FileCall {
  enum class Kind {
    kCreate,
    kOpen,
    kClose,
    kRead,
    kWrite,
    kSync,
    kSyncDirectory,
    kDropCache,
    kRename,
    kRemove
  };

  Kind kind = Kind::kOpen;
  std::string path;  // An open file keeps the one that it was opened by.
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// Shows each call to `hook` first. If that returns a status, the call returns it and does nothing.
// Calls that return a value can only be made to fail.
class SpyFileSystem final : public FileSystem {
 public:
  explicit SpyFileSystem(FileSystem& inner) : inner_(inner) {}

  absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) override {
    if (auto status = Ask({mode == OpenMode::kReplace ? kCreate : kOpen, path})) return *status;
    FAULTLINE_ASSIGN_OR_RETURN(std::unique_ptr<File> file, inner_.Open(path, mode));
    return std::make_unique<SpyFile>(*this, path, std::move(file));
  }
  absl::Status Rename(const std::string& from, const std::string& to) override {
    if (auto status = Ask({kRename, from})) return *status;
    return inner_.Rename(from, to);
  }
  absl::Status Remove(const std::string& path) override {
    if (auto status = Ask({kRemove, path})) return *status;
    return inner_.Remove(path);
  }
  absl::Status SyncDirectory(const std::string& path) override {
    if (auto status = Ask({kSyncDirectory, path})) return *status;
    return inner_.SyncDirectory(path);
  }
  absl::Status CreateDirectory(const std::string& path) override {
    return inner_.CreateDirectory(path);
  }
  absl::StatusOr<std::vector<std::string>> List(const std::string& path) override {
    return inner_.List(path);
  }
  absl::StatusOr<std::unique_ptr<FileLock>> Lock(const std::string& path) override {
    return inner_.Lock(path);
  }

  std::function<std::optional<absl::Status>(const FileCall&)> hook;
  // Picks calls of Write to be turned into WriteLast.
  std::function<bool(const FileCall&)> pads;

 private:
  using enum FileCall::Kind;

  class SpyFile final : public File {
   public:
    SpyFile(SpyFileSystem& spy, std::string path, std::unique_ptr<File> inner)
        : spy_(spy), path_(std::move(path)), inner_(std::move(inner)) {}
    ~SpyFile() override { spy_.Ask({kClose, path_}); }

    absl::StatusOr<size_t> Read(uint64_t offset, std::span<char> out) override {
      const uint64_t size = inner_->Size().value_or(0);
      const uint64_t count = std::min<uint64_t>(out.size(), size - std::min(size, offset));
      if (auto status = spy_.Ask({kRead, path_, offset, count})) return *status;
      return inner_->Read(offset, out);
    }
    absl::Status Write(uint64_t offset, std::string_view bytes) override {
      if (auto status = spy_.Ask({kWrite, path_, offset, bytes.size()})) return *status;
      const bool last = spy_.pads && spy_.pads({kWrite, path_, offset, bytes.size()});
      return last ? inner_->WriteLast(offset, bytes) : inner_->Write(offset, bytes);
    }
    absl::Status WriteLast(uint64_t offset, std::string_view bytes) override {
      if (auto status = spy_.Ask({kWrite, path_, offset, bytes.size()})) return *status;
      return inner_->WriteLast(offset, bytes);
    }
    absl::Status Sync() override {
      if (auto status = spy_.Ask({kSync, path_})) return *status;
      return inner_->Sync();
    }
    absl::Status Truncate(uint64_t size) override { return inner_->Truncate(size); }
    absl::StatusOr<uint64_t> Size() override { return inner_->Size(); }
    absl::Status DropCache() override {
      if (auto status = spy_.Ask({kDropCache, path_})) return *status;
      return inner_->DropCache();
    }

   private:
    SpyFileSystem& spy_;
    std::string path_;
    std::unique_ptr<File> inner_;
  };

  std::optional<absl::Status> Ask(const FileCall& call) const {
    return hook ? hook(call) : std::nullopt;
  }

  FileSystem& inner_;
};

}  // namespace faultline::logdb
