#include "storage/posix/file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

#include <fmt/core.h>

namespace faultline::posix {
namespace {

absl::StatusCode CodeOf(int error) {
  switch (error) {
    case ENOENT:
      return absl::StatusCode::kNotFound;
    case EEXIST:
      return absl::StatusCode::kAlreadyExists;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
    case EMFILE:
    case ENFILE:
      return absl::StatusCode::kResourceExhausted;
    case EACCES:
    case EBADF:
    case EINVAL:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
    case ENOTEMPTY:
    case EPERM:
    case EROFS:
      return absl::StatusCode::kFailedPrecondition;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

absl::Status Failure(std::string_view action, const std::string& path, int error = errno) {
  return {CodeOf(error),
          fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(error))};
}

// Makes a system call again for as long as signals interrupt it.
template <typename Call>
auto Uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

class Descriptor {
 public:
  static absl::StatusOr<Descriptor> Open(const std::string& path, int flags) {
    const int number = Uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); });
    if (number < 0) return Failure("open", path);
    return Descriptor(number);
  }

  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int number() const { return number_; }

 private:
  explicit Descriptor(int number) : number_(number) {}

  int number_;
};

class PosixFile final : public File {
 public:
  PosixFile(Descriptor descriptor, std::string path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {
    // Looking at the access time is a twentieth of a cached read. Only an owner may turn it off.
    if (::fcntl(fd(), F_SETFL, O_NOATIME) == 0) flags_ = O_NOATIME;
  }
  ~PosixFile() override { Unmap(); }

  absl::StatusOr<size_t> Read(uint64_t offset, std::span<char> out) override {
    size_t done = 0;
    while (done < out.size()) {
      const ssize_t count = Uninterrupted([&] {
        return ::pread(fd(), out.data() + done, out.size() - done,
                       static_cast<off_t>(offset + done));
      });
      if (count < 0) return Failure("read", path_);
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  absl::Status Write(uint64_t offset, std::string_view bytes) override {
    blocks_end_.reset();
    while (!bytes.empty()) {
      const ssize_t count = Uninterrupted(
          [&] { return ::pwrite(fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
      if (count < 0) return Failure("write", path_);
      bytes.remove_prefix(count);
      offset += count;
    }
    return absl::OkStatus();
  }

  // O_DIRECT takes whole blocks, so the bytes are put between those before them and zeros.
  absl::Status WriteLast(uint64_t offset, std::string_view bytes) override {
    const size_t before = offset % sizeof(Block);
    const size_t used = before + bytes.size();
    const size_t count = used / sizeof(Block) + 1;
    if (blocks_.size() < count) blocks_.resize(count);
    char* const start = reinterpret_cast<char*>(blocks_.data());
    if (std::exchange(blocks_end_, std::nullopt) != offset) {
      blocks_.front() = {};
      FAULTLINE_RETURN_IF_ERROR(Read(offset - before, {start, before}).status());
    }
    bytes.copy(start + before, bytes.size());
    std::fill(start + used, start + count * sizeof(Block), '\0');
    FAULTLINE_RETURN_IF_ERROR(WriteDirectly(offset - before, {start, count * sizeof(Block)}));
    blocks_.front() = blocks_[count - 1];
    blocks_end_ = offset + bytes.size();
    return absl::OkStatus();
  }

  absl::Status Truncate(uint64_t size) override {
    blocks_end_.reset();
    Unmap();
    const int result = Uninterrupted([&] { return ::ftruncate(fd(), static_cast<off_t>(size)); });
    return result == 0 ? absl::OkStatus() : Failure("truncate", path_);
  }

  absl::StatusOr<uint64_t> Size() override {
    struct stat facts{};
    if (::fstat(fd(), &facts) != 0) return Failure("measure", path_);
    return static_cast<uint64_t>(facts.st_size);
  }

  absl::Status Sync() override {
    return ::fdatasync(fd()) == 0 ? absl::OkStatus() : Failure("sync", path_);
  }

  absl::Status DropCache() override {
    Unmap();  // Mapped pages would stay.
    const int error = ::posix_fadvise(fd(), 0, 0, POSIX_FADV_DONTNEED);
    return error == 0 ? absl::OkStatus() : Failure("drop the cache of", path_, error);
  }

  std::string_view Map(uint64_t size) override {
    if (size <= mapped_.size()) return mapped_;
    const uint64_t actual = Size().value_or(0);
    if (actual < size) return {};
    if (actual > reservation_.size()) {
      // With room to spare, so that a growing file is seldom mapped again.
      Unmap();
      const size_t length = std::bit_ceil(actual);
      void* start = ::mmap(nullptr, length, PROT_READ, MAP_SHARED, fd(), 0);
      if (start == MAP_FAILED) return {};
      reservation_ = {static_cast<char*>(start), length};
    }
    return mapped_ = {reservation_.data(), actual};
  }

 private:
  struct alignas(4096) Block {
    std::array<char, 4096> bytes;
  };

  int fd() const { return descriptor_.number(); }

  // A filesystem may refuse the flag, or the write with it, and then the page cache has to do.
  absl::Status WriteDirectly(uint64_t offset, std::string_view blocks) {
    ::fcntl(fd(), F_SETFL, flags_ | O_DIRECT);
    const absl::Status status = Write(offset, blocks);
    if (::fcntl(fd(), F_SETFL, flags_) != 0) return Failure("write", path_);
    return absl::IsFailedPrecondition(status) ? Write(offset, blocks) : status;
  }

  void Unmap() {
    if (!reservation_.empty()) ::munmap(reservation_.data(), reservation_.size());
    reservation_ = {};
    mapped_ = {};
  }

  Descriptor descriptor_;
  std::string path_;
  int flags_ = 0;
  std::span<char> reservation_;
  std::string_view mapped_;  // The part of it that the file is known to fill.
  std::vector<Block> blocks_;
  std::optional<uint64_t> blocks_end_;  // If set, the first of them is the file's block there.
};

class PosixLock final : public FileLock {
 public:
  explicit PosixLock(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

 private:
  Descriptor descriptor_;
};

int FlagsOf(OpenMode mode) {
  if (mode == OpenMode::kRead) return O_RDONLY;
  if (mode == OpenMode::kWrite) return O_RDWR;
  return O_RDWR | O_CREAT | (mode == OpenMode::kReplace ? O_TRUNC : 0);
}

bool IsDirectory(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

}  // namespace

absl::StatusOr<std::unique_ptr<File>> PosixFileSystem::Open(const std::string& path,
                                                            OpenMode mode) {
  if (mode == OpenMode::kRead && IsDirectory(path)) return Failure("open", path, EISDIR);
  FAULTLINE_ASSIGN_OR_RETURN(Descriptor descriptor, Descriptor::Open(path, FlagsOf(mode)));
  return std::make_unique<PosixFile>(std::move(descriptor), path);
}

absl::Status PosixFileSystem::Rename(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : Failure("rename", from);
}

absl::Status PosixFileSystem::Remove(const std::string& path) {
  return std::remove(path.c_str()) == 0 ? absl::OkStatus() : Failure("remove", path);
}

absl::Status PosixFileSystem::CreateDirectory(const std::string& path) {
  if (::mkdir(path.c_str(), 0777) == 0) return absl::OkStatus();
  const int error = errno;
  return IsDirectory(path) ? absl::OkStatus() : Failure("create", path, error);
}

absl::Status PosixFileSystem::SyncDirectory(const std::string& path) {
  FAULTLINE_ASSIGN_OR_RETURN(const Descriptor directory,
                             Descriptor::Open(path, O_RDONLY | O_DIRECTORY));
  return ::fsync(directory.number()) == 0 ? absl::OkStatus() : Failure("sync", path);
}

absl::StatusOr<std::vector<std::string>> PosixFileSystem::List(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return Failure("list", path, error.value());
  std::ranges::sort(names);
  return names;
}

// flock, unlike fcntl, also keeps out a second opener in the same process.
absl::StatusOr<std::unique_ptr<FileLock>> PosixFileSystem::Lock(const std::string& path) {
  FAULTLINE_ASSIGN_OR_RETURN(Descriptor descriptor, Descriptor::Open(path, O_RDONLY));
  if (::flock(descriptor.number(), LOCK_EX | LOCK_NB) == 0) {
    return std::make_unique<PosixLock>(std::move(descriptor));
  }
  if (errno != EWOULDBLOCK) return Failure("lock", path);
  return absl::FailedPreconditionError(fmt::format("{} is locked: it is already in use", path));
}

uint64_t PosixFileSystem::UniqueNumber() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace faultline::posix
