#include "storage/logdb/directory.h"

#include <utility>

#include <fmt/core.h>

#include "core/env/hash.h"
#include "core/env/instrumentation.h"
#include "core/env/paths.h"

namespace faultline::logdb {
namespace {

const Probe kWriteFailed("logdb.write-failed",
                         "A write or sync failed, so the store takes no more writes.");

// In the order of Finding::Kind.
const Probe kFindingProbes[] = {
    {"logdb.torn-tail-trimmed", "Open dropped the remains of an unacknowledged append."},
    {"logdb.tail-adopted", "Open kept whole records whose identifiers were not yet written."},
    {"logdb.index-rebuilt", "A damaged index was rebuilt from the records."},
    {"logdb.header-mended", "A damaged header in a .log file was rebuilt."},
    {"logdb.marker-copy-mended", "One copy of the markers was damaged, and the other was used."},
    {"logdb.leftover-removed", "Open removed a file that a crash had left behind."},
};

}  // namespace

absl::StatusOr<Directory> Directory::Lock(FileSystem& files, const std::string& path,
                                          const Options& options) {
  FAULTLINE_ASSIGN_OR_RETURN(std::unique_ptr<FileLock> lock, files.Lock(path));
  return Directory(files, path, options, std::move(lock));
}

Directory::Directory(FileSystem& files, std::string path, const Options& options,
                     std::unique_ptr<FileLock> lock)
    : files_(&files), path_(std::move(path)), options_(options), lock_(std::move(lock)) {}

uint64_t Directory::NewStoreId() { return Hash(path_, files_->UniqueNumber()); }

absl::StatusOr<std::unique_ptr<File>> Directory::OpenIfPresent(std::string_view name) {
  auto file = files_->Open(PathOf(name), options_.read_only ? OpenMode::kRead : OpenMode::kWrite);
  if (absl::IsNotFound(file.status())) return nullptr;
  return file;
}

absl::StatusOr<std::unique_ptr<File>> Directory::Create(std::string_view name) {
  auto file = files_->Open(PathOf(name), OpenMode::kReplace);
  if (!file.ok()) Fail(file.status());
  return file;
}

absl::Status Directory::Rename(std::string_view from, std::string_view to) {
  return Watch(files_->Rename(PathOf(from), PathOf(to)));
}

absl::Status Directory::Remove(std::string_view name) {
  absl::Status status = files_->Remove(PathOf(name));
  return absl::IsNotFound(status) ? absl::OkStatus() : Watch(std::move(status));
}

absl::Status Directory::SyncNames() {
  return durable() ? Watch(files_->SyncDirectory(path_)) : absl::OkStatus();
}

absl::Status Directory::SyncOwnName() {
  return durable() ? Watch(files_->SyncDirectory(ParentOf(path_))) : absl::OkStatus();
}

void Directory::Report(Finding finding) {
  const Probe& probe = kFindingProbes[static_cast<size_t>(finding.kind)];
  FAULTLINE_TRACE("{}: {}, count {}", probe.name(), PathOf(finding.file), finding.count);
  if (writable()) probe.Hit();
  std::erase_if(findings_, [&](const Finding& earlier) {
    return earlier.kind == finding.kind && earlier.file == finding.file;
  });
  findings_.push_back(std::move(finding));
}

std::string Directory::PathOf(std::string_view name) const {
  return std::string(path_).append("/").append(name);
}

absl::Status Directory::Refusal() const {
  if (options_.read_only) return absl::FailedPreconditionError("the store is open read-only");
  return absl::FailedPreconditionError(
      fmt::format("the store takes no writes until it is reopened, because one failed: {}",
                  std::string(failure_.message())));
}

void Directory::Fail(const absl::Status& status) {
  kWriteFailed.Hit();
  failure_.Update(status);
}

}  // namespace faultline::logdb
