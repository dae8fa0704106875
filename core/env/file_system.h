// Files, with the guarantees of POSIX and no more. Every call blocks, so a node makes them only
// from jobs on a DiskQueue.
//
// Errors: NotFound for a missing name, AlreadyExists, ResourceExhausted for a full disk,
// FailedPrecondition for a misuse or a held lock, and Unavailable for an I/O error.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/env/status.h"

namespace faultline {

// An open file. Destroying it closes it and syncs nothing. It must not outlive its FileSystem.
class File {
 public:
  virtual ~File() = default;

  // Fills `out`, or less of it only at the end of the file. Returns the count.
  virtual absl::StatusOr<size_t> Read(uint64_t offset, std::span<char> out) = 0;

  // Puts the bytes in the page cache, where they survive the process but not a power loss. After
  // an error, any prefix of them may have been stored.
  virtual absl::Status Write(uint64_t offset, std::string_view bytes) = 0;

  // The same, for bytes that are about to be synced, and that only zeros follow. It may go past
  // the page cache in whole blocks: so it may read and rewrite the bytes before, and add zeros.
  virtual absl::Status WriteLast(uint64_t offset, std::string_view bytes) {
    return Write(offset, bytes);
  }

  virtual absl::Status Truncate(uint64_t size) = 0;
  virtual absl::StatusOr<uint64_t> Size() = 0;

  // fdatasync: this file's content and size are durable on return. Its name is not. After an
  // error the unsynced pages count as clean, so a second Sync succeeds and proves nothing.
  virtual absl::Status Sync() = 0;

  // Forgets clean cached pages, so that the next read sees what the media holds.
  virtual absl::Status DropCache() = 0;

  // The file's content in place, from its start: at least `size` bytes, or else none, and then the
  // caller uses Read. The view lasts until the next call. An I/O error in it kills the process.
  virtual std::string_view Map(uint64_t /*size*/) { return {}; }
};

// Held until it is destroyed or its process dies.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

enum class OpenMode {
  kRead,     // The file must exist.
  kWrite,    // The file must exist. This mode and the next two also read.
  kCreate,   // Creates the file if it is absent, and keeps its content if not.
  kReplace,  // Creates the file, or empties it.
};

// A name that was created, renamed or removed is durable only once its directory is synced. A
// simulated node starts in an empty directory, ".".
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) = 0;

  // Atomic, and replaces `to`.
  virtual absl::Status Rename(const std::string& from, const std::string& to) = 0;

  // Removes a file or an empty directory.
  virtual absl::Status Remove(const std::string& path) = 0;

  // Makes one level, and succeeds if the directory is already there.
  virtual absl::Status CreateDirectory(const std::string& path) = 0;
  virtual absl::Status SyncDirectory(const std::string& path) = 0;

  // The names in a directory, sorted.
  virtual absl::StatusOr<std::vector<std::string>> List(const std::string& path) = 0;

  // Locks an existing file or directory against every other Lock, without waiting.
  virtual absl::StatusOr<std::unique_ptr<FileLock>> Lock(const std::string& path) = 0;

  // A number that this disk is unlikely to give twice, with which a format can tell its own bytes
  // from those that an earlier file left on the media. Zero if there is no source of one.
  virtual uint64_t UniqueNumber() { return 0; }
};

}  // namespace faultline
