#include "storage/graph/partition/generation.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "core/env/hash.h"
#include "core/env/record.h"

namespace faultline::graph {
namespace {

constexpr std::string_view kGenerationPrefix = "data-";

std::string PathOf(const std::string& shard, uint64_t number) {
  return fmt::format("{}/{}{}", shard, kGenerationPrefix, number);
}

}  // namespace

Key StatusKey() { return {Table::kUnknown, kReservedGraph, 0, "status"}; }

absl::StatusOr<std::vector<uint64_t>> Generation::List(FileSystem& files,
                                                       const std::string& shard) {
  std::vector<uint64_t> numbers;
  const absl::StatusOr<std::vector<std::string>> names = files.List(shard);
  if (absl::IsNotFound(names.status())) return numbers;
  FAULTLINE_RETURN_IF_ERROR(names.status());
  for (const std::string& name : *names) {
    if (!name.starts_with(kGenerationPrefix)) continue;
    const char* end = name.data() + name.size();
    uint64_t number = 0;
    if (std::from_chars(name.data() + kGenerationPrefix.size(), end, number).ptr == end) {
      numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers, std::greater());
  return numbers;
}

absl::Status Generation::Remove(FileSystem& files, const std::string& shard, uint64_t number) {
  return rocks::RemoveDirectory(files, PathOf(shard, number));
}

absl::StatusOr<std::unique_ptr<Generation>> Generation::Open(FileSystem& files,
                                                             const std::string& shard,
                                                             uint64_t number,
                                                             rocks::Database::Mode mode,
                                                             const EngineOptions& options) {
  FAULTLINE_ASSIGN_OR_RETURN(
      auto db, rocks::Database::Open(files, PathOf(shard, number), mode, {kTableNames, kCodeBytes},
                                     options.rocks));
  std::unique_ptr<Generation> generation(new Generation(std::move(db), number, options));
  if (mode == rocks::Database::Mode::kExisting) FAULTLINE_RETURN_IF_ERROR(generation->Load());
  return generation;
}

absl::Status Generation::Load() {
  blank_ = false;
  FAULTLINE_ASSIGN_OR_RETURN(const auto stored, Transaction(*db_).Get(StatusKey()));
  if (!stored) return absl::DataLossError("it was never flushed with a status");
  std::optional<Status> status = DecodeRecord<Status>(kPartitionVersion, *stored);
  if (!status) {
    return absl::FailedPreconditionError(
        fmt::format("a partition's status is not of version {}", kPartitionVersion));
  }
  status_ = *std::move(status);
  if (!options_.audit) return absl::OkStatus();
  return ForEach(AllRows({*db_}, std::nullopt), [this, status_key = StatusKey()](const Row& row) {
    if (row.key != status_key) rows_digest_ += DigestOf(row.key, row.value);
  });
}

absl::Status Generation::Commit(Transaction& changes, const Status* next) {
  if (next != nullptr) status_ = *next;
  blank_ &= changes.empty();
  if (blank_) return absl::OkStatus();
  if (options_.audit) {
    FAULTLINE_ASSIGN_OR_RETURN(const uint64_t change, changes.DigestChange());
    rows_digest_ += change;
  }
  if (next != nullptr) changes.Put(StatusKey(), EncodeRecord(kPartitionVersion, status_));
  FAULTLINE_RETURN_IF_ERROR(changes.Commit());
  return db_->unflushed_bytes() >= options_.flush_bytes ? db_->Flush() : absl::OkStatus();
}

absl::Status Generation::Advance(const Status& next) {
  Transaction none(*db_);
  return Commit(none, &next);
}

absl::Status Generation::Flush() {
  if (std::exchange(blank_, false)) FAULTLINE_RETURN_IF_ERROR(Advance(status_));
  return db_->Flush();
}

uint64_t Generation::digest() const {
  return Hash(EncodeRecord(kPartitionVersion, status_), rows_digest_);
}

}  // namespace faultline::graph
