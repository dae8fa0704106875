#include "sim/disk/open_file.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

namespace faultline::sim {
namespace {

using ConditionKind = DiskCondition::Kind;

// A full disk fails only some syncs, since most writes reserve their space at once.
constexpr uint64_t kFullSyncOneIn = 4;

// What the real WriteLast rounds to.
constexpr uint64_t kDirectBlockBytes = 4096;

const Probe kReadCall("disk.read", "A file was read.");
const Probe kWriteCall("disk.write", "A write reached the page cache.");
const Probe kTruncateCall("disk.truncate", "A file was truncated.");
const Probe kSyncCall("disk.sync", "A file was synced.");
const Probe kDropCacheCall("disk.drop-cache", "A file's clean pages were dropped.");

class SimulatedFile final : public File {
 public:
  SimulatedFile(Caller caller, std::shared_ptr<Inode> inode, bool writable)
      : caller_(caller),
        device_(caller.device()),
        inode_(std::move(inode)),
        content_(inode_->content),
        writable_(writable),
        failed_syncs_seen_(content_.failed_syncs()) {}

  absl::StatusOr<size_t> Read(uint64_t offset, std::span<char> out) override {
    const auto read = [&](uint64_t) -> absl::StatusOr<size_t> {
      const uint64_t left = content_.size() - std::min(offset, content_.size());
      const size_t count = std::min<uint64_t>(out.size(), left);
      if (!content_.IsReadable({offset, offset + count})) return IoError(path());
      content_.bytes().Read(offset, out.first(count));
      return count;
    };
    return caller_.PlainCall(kReadCall, path(), read, [&] { return Extent(offset, out.size()); });
  }

  absl::Status Write(uint64_t offset, std::string_view bytes) override {
    if (caller_.fenced()) return Fenced();
    const uint64_t own_call = device_.calls + 1;
    const bool legal =
        writable_ && offset <= kMaxFileBytes && bytes.size() <= kMaxFileBytes - offset;
    if (legal) device_.waiting_writes.emplace_back(own_call, inode_.get(), offset, bytes);
    const absl::Cleanup stop_waiting = [&] {
      std::erase_if(device_.waiting_writes,
                    [&](const auto& write) { return write.call == own_call; });
    };
    const auto write = [&](uint64_t call) {
      if (!legal) [[unlikely]] {
        return bytes.empty() ? absl::OkStatus() : WhyIllegal();
      }
      if (!device_.conditions.empty()) FAULTLINE_RETURN_IF_ERROR(AfflictWrite(call, offset, bytes));
      content_.Write(call, offset, bytes);
      return absl::OkStatus();
    };
    return caller_.Call(kWriteCall, device_.options.write_latency, path(), write,
                        [&] { return Extent(offset, bytes.size()); });
  }

  // One write of whole blocks, as on a real disk: the bytes that were before these, then zeros.
  absl::Status WriteLast(uint64_t offset, std::string_view bytes) override {
    const uint64_t before = offset % kDirectBlockBytes;
    std::string blocks(((before + bytes.size()) / kDirectBlockBytes + 1) * kDirectBlockBytes, '\0');
    if (before > 0) {
      FAULTLINE_RETURN_IF_ERROR(Read(offset - before, {blocks.data(), before}).status());
    }
    bytes.copy(blocks.data() + before, bytes.size());
    return Write(offset - before, blocks);
  }

  absl::Status Truncate(uint64_t size) override {
    const auto truncate = [&](uint64_t call) {
      if (!writable_ || size > kMaxFileBytes) return WhyIllegal();
      content_.Truncate(call, size);
      return absl::OkStatus();
    };
    return caller_.PlainCall(kTruncateCall, path(), truncate,
                             [&] { return fmt::format(" to {} bytes", size); });
  }

  absl::StatusOr<uint64_t> Size() override {
    if (caller_.fenced()) return Fenced();
    return content_.size();
  }

  absl::Status Sync() override {
    const uint64_t covered = content_.changes();
    std::optional<Damage> dropped;
    const auto sync = [&](uint64_t) {
      if (!device_.conditions.empty()) FAULTLINE_RETURN_IF_ERROR(AfflictSync(dropped));
      content_.Sync(covered);
      if (inode_->creation_unsynced && device_.options.profile->sync_persists_creation) {
        device_.tree.SyncCreation(*inode_);
      }
      // Each descriptor that was open at a failure hears of it once.
      const uint64_t seen = std::exchange(failed_syncs_seen_, content_.failed_syncs());
      return seen == failed_syncs_seen_ ? absl::OkStatus() : IoError(path());
    };
    return caller_.Call(kSyncCall, device_.options.sync_latency, path(), sync, [&] {
      return dropped ? ", silently losing" + Extent(dropped->offset, dropped->length) : "";
    });
  }

  absl::Status DropCache() override {
    const auto drop = [&](uint64_t) {
      content_.Evict({0, content_.size()});
      return absl::OkStatus();
    };
    return caller_.PlainCall(kDropCacheCall, path(), drop, Caller::NoDetail);
  }

 private:
  static std::string Extent(uint64_t offset, uint64_t length) {
    return fmt::format(" {} bytes at {}", length, offset);
  }

  const std::string& path() const { return inode_->path; }

  absl::Status WhyIllegal() const {
    if (!writable_) return Misuse(path(), "open only for reading");
    return absl::ResourceExhaustedError(
        fmt::format("{}: a simulated file holds at most {} bytes", path(), kMaxFileBytes));
  }

  absl::Status AfflictWrite(uint64_t call, uint64_t offset, std::string_view bytes) {
    if (bytes.empty()) return absl::OkStatus();
    const auto store_prefix = [&](uint64_t shortest, Random& random) {
      const uint64_t more = random.OneIn(2) ? 0 : random.Below(bytes.size() - shortest);
      content_.Write(call, offset, bytes.substr(0, shortest + more));
      return true;
    };
    const uint64_t fits = content_.size() - std::min(offset, content_.size());
    if (fits < bytes.size() && device_.Afflict(
                                   ConditionKind::kFull, path(),
                                   [&](auto& full) { return store_prefix(fits, full.random); })) {
      return NoSpace(path());
    }
    const bool failed = device_.Afflict(ConditionKind::kIoError, path(),
                                        [&](auto& error) { return store_prefix(0, error.random); });
    return failed ? IoError(path()) : absl::OkStatus();
  }

  absl::Status AfflictSync(std::optional<Damage>& dropped) {
    const auto fail = [&](DiskCondition& condition) { return FailSync(condition.random); };
    if (device_.Afflict(ConditionKind::kIoError, path(), fail)) return IoError(path());
    if (content_.unsynced().empty()) return absl::OkStatus();
    if (device_.Afflict(ConditionKind::kSyncError, path(), fail)) return IoError(path());
    if (device_.Afflict(ConditionKind::kFull, path(), [&](DiskCondition& full) {
          return full.random.OneIn(kFullSyncOneIn) && fail(full);
        })) {
      return NoSpace(path());
    }
    const auto lose = [&](DiskCondition& condition) {
      const bool misdirected = condition.kind == ConditionKind::kMisdirectedWrite;
      dropped = LoseWrite(*inode_, misdirected, condition.random, condition.filter);
      return dropped.has_value();
    };
    if (!device_.Afflict(ConditionKind::kLostWrite, path(), lose)) {
      device_.Afflict(ConditionKind::kMisdirectedWrite, path(), lose);
    }
    return absl::OkStatus();
  }

  bool FailSync(Random& random) {
    using enum DiskProfile::FailedSync;
    const DiskProfile::FailedSync rule = device_.options.profile->failed_sync;
    if (rule == kReverts || (rule == kEither && random.OneIn(2))) {
      content_.FailSyncAndRevert();
    } else {
      content_.FailSync(random);
    }
    failed_syncs_seen_ = content_.failed_syncs();
    return true;
  }

  Caller caller_;
  Device& device_;
  std::shared_ptr<Inode> inode_;
  FileContent& content_;
  bool writable_;
  uint64_t failed_syncs_seen_;
};

}  // namespace

std::unique_ptr<File> OpenFile(Caller caller, std::shared_ptr<Inode> inode, bool writable) {
  return std::make_unique<SimulatedFile>(caller, std::move(inode), writable);
}

}  // namespace faultline::sim
