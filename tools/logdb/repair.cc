#include <algorithm>
#include <iostream>
#include <memory>

#include <fmt/core.h>

#include "tools/logdb/commands.h"
#include "tools/logdb/steps.h"

namespace faultline::logdb_tool {
namespace {

absl::Status Unverifiable(uint64_t index) {
  return absl::InvalidArgumentError(fmt::format(
      "entry {} has lost its checksum, so nothing shows that this is what it held; --unverified "
      "takes it on trust",
      index));
}

struct GivenEntry {
  uint64_t tag = 0;
  std::string payload;
  bool unverified = false;
};

// Reads what --index and --file give, and tries it on the store, which is open read-only.
absl::StatusOr<GivenEntry> PlanRepair(LogDb& db, const Arguments& arguments, uint64_t index) {
  FAULTLINE_RETURN_IF_ERROR(db.CheckRange(index, index + 1));
  GivenEntry entry;
  FAULTLINE_ASSIGN_OR_RETURN(entry.payload, ReadPayloadFile(arguments.payload_files.front()));
  const absl::StatusOr<uint64_t> tag = db.ReadTag(index);
  entry.unverified = absl::IsDataLoss(tag.status());
  if (entry.unverified && !arguments.unverified) return Unverifiable(index);
  if (entry.unverified && !arguments.tag) {
    return absl::InvalidArgumentError(fmt::format("entry {} has lost its tag; give --tag", index));
  }
  FAULTLINE_ASSIGN_OR_RETURN(entry.tag, arguments.tag ? *arguments.tag : tag);
  const absl::Status trial = db.Repair(index, {entry.tag, entry.payload});
  if (!absl::IsFailedPrecondition(trial)) FAULTLINE_RETURN_IF_ERROR(trial);
  return entry;
}

// Skips the entries that the copy lacks, or holds in another version. One that has lost its
// checksum is vouched for only by the same segment of the same store, which is written just once.
// Adds to `unverified` those that were taken on trust.
absl::Status RepairFromCopy(const Arguments& arguments, LogDb& db, LogDb& copy,
                            std::vector<uint64_t>& unverified) {
  const bool same_store = db.store_id() == copy.store_id();
  // Entries without a tag must go in order. The list of the others shrinks fastest from its end.
  std::vector<logdb::DamagedEntry> damaged = db.damaged();
  std::ranges::sort(damaged, {}, [](const logdb::DamagedEntry& entry) {
    return entry.tag ? 2 * logdb::kMaxIndex - entry.index : entry.index;
  });
  for (const logdb::DamagedEntry& entry : damaged) {
    absl::Status status;
    status.Update(copy.Read(entry.index, entry.index + 1, [&](uint64_t index, const auto& good) {
      const bool verified =
          entry.tag || (same_store && db.SegmentOf(index) == copy.SegmentOf(index));
      status = verified || arguments.unverified ? db.Repair(index, good) : Unverifiable(index);
      if (status.ok() && !verified) unverified.push_back(index);
      return true;
    }));
    if (absl::IsOutOfRange(status) || absl::IsDataLoss(status) || absl::IsInvalidArgument(status)) {
      std::cerr << "logdb: the copy is no help: " << status.message() << '\n';
    } else {
      FAULTLINE_RETURN_IF_ERROR(status);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Repair(FileSystem& files, const Arguments& arguments) {
  std::unique_ptr<LogDb> copy;
  if (!arguments.copy.empty()) {
    FAULTLINE_ASSIGN_OR_RETURN(copy, OpenToRead(files, arguments.copy));
  }
  FAULTLINE_ASSIGN_OR_RETURN(auto db, OpenToRead(files, arguments.path));
  FAULTLINE_RETURN_IF_ERROR(db->Verify());
  GivenEntry given;
  if (arguments.index) {
    FAULTLINE_ASSIGN_OR_RETURN(given, PlanRepair(*db, arguments, *arguments.index));
  }
  db.reset();

  FAULTLINE_ASSIGN_OR_RETURN(db, LogDb::Open(files, arguments.path));
  FAULTLINE_RETURN_IF_ERROR(db->Verify());
  const size_t damaged = db->damaged().size();
  std::vector<uint64_t> unverified;
  if (arguments.index) {
    FAULTLINE_RETURN_IF_ERROR(db->Repair(*arguments.index, {given.tag, given.payload}));
    if (given.unverified) unverified.push_back(*arguments.index);
  }
  if (copy != nullptr) {
    FAULTLINE_RETURN_IF_ERROR(RepairFromCopy(arguments, *db, *copy, unverified));
  }
  Row report = BoundsOf(*db);
  report["repaired"] = damaged - db->damaged().size();
  if (arguments.unverified) report["unverified"] = unverified;
  PrintHealth(*db, arguments, std::move(report));
  return CheckNoEntryIsDamaged(*db);
}

}  // namespace faultline::logdb_tool
