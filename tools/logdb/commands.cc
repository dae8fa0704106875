#include "tools/logdb/commands.h"

#include <algorithm>
#include <iostream>
#include <memory>

#include <fmt/core.h>

#include "tools/logdb/steps.h"

namespace faultline::logdb_tool {
namespace {

using logdb::Finding;

// What a failed first append leaves, or a file system puts at its root.
bool MayPrecedeAStore(std::string_view name) {
  return name == "lost+found" || std::ranges::contains(logdb::kMarkerDrafts, name) ||
         std::ranges::contains(logdb::kMarkerFiles, name);
}

// Returns the index that the first new entry will have.
absl::StatusOr<uint64_t> PlanAppend(FileSystem& files, const Arguments& arguments, size_t count) {
  if (arguments.index > logdb::kMaxIndex - count) {
    return absl::InvalidArgumentError(fmt::format("indexes must be below {}", logdb::kMaxIndex));
  }
  const absl::StatusOr<std::unique_ptr<LogDb>> db = OpenToRead(files, arguments.path);
  if (absl::IsNotFound(db.status())) {
    const auto names = files.List(arguments.path).value_or(std::vector<std::string>());
    if (std::ranges::all_of(names, MayPrecedeAStore)) return arguments.index.value_or(1);
    return absl::InvalidArgumentError(arguments.path + " holds other files, and no LogDB store");
  }
  FAULTLINE_RETURN_IF_ERROR(db.status());
  const uint64_t index = arguments.index.value_or((*db)->next_index());
  FAULTLINE_RETURN_IF_ERROR((*db)->CheckAppendAt(index));
  return index;
}

}  // namespace

absl::Status Stat(FileSystem& files, const Arguments& arguments) {
  FAULTLINE_ASSIGN_OR_RETURN(const auto db, OpenToRead(files, arguments.path));
  Row report = {{"format", logdb::kFormatVersion}};
  report.update(BoundsOf(*db));
  report["segments"] = Row::array();
  for (const logdb::SegmentName& name : db->segments()) {
    const std::string log = name.File(logdb::FileKind::kLog);
    const auto file = files.Open(arguments.path + "/" + log, OpenMode::kRead);
    const Row bytes = file.ok() ? Row((*file)->Size().value_or(0)) : Row();
    report["segments"].push_back({{"file", log}, {"bytes", bytes}});
  }
  report["markers"] = Row::array();
  for (const auto& [key, value] : db->markers())
    report["markers"].push_back(RowOfMarker(key, value));
  PrintHealth(*db, arguments, std::move(report));
  return absl::OkStatus();
}

absl::Status Verify(FileSystem& files, const Arguments& arguments) {
  FAULTLINE_ASSIGN_OR_RETURN(const auto db, OpenToRead(files, arguments.path));
  FAULTLINE_RETURN_IF_ERROR(db->Verify());
  PrintHealth(*db, arguments, BoundsOf(*db));
  FAULTLINE_RETURN_IF_ERROR(CheckNoEntryIsDamaged(*db));
  if (std::ranges::none_of(db->findings(), &Finding::is_damage)) return absl::OkStatus();
  return absl::DataLossError("a file is damaged, but no entry is lost; `logdb repair` rebuilds it");
}

absl::Status Read(FileSystem& files, const Arguments& arguments) {
  FAULTLINE_ASSIGN_OR_RETURN(const auto db, OpenToRead(files, arguments.path));
  for (const std::optional<uint64_t>& index : {arguments.from, arguments.up_to, arguments.index}) {
    if (index) FAULTLINE_RETURN_IF_ERROR(db->CheckRange(*index, *index + 1));
  }
  uint64_t next = arguments.index.value_or(arguments.from.value_or(db->first_index()));
  const std::optional<uint64_t> last = arguments.index ? arguments.index : arguments.up_to;
  if (last && *last < next) return absl::InvalidArgumentError("--from is after --up-to");
  const uint64_t end = last ? *last + 1 : db->next_index();

  const Output output(arguments.json);
  const auto print = [&](uint64_t index, const logdb::Entry& entry) {
    if (arguments.raw) {
      std::cout << entry.payload;
    } else {
      Row row = {{"index", index}, {"tag", entry.tag}};
      SetBytes(row, "payload", entry.payload);
      output.Print(row);
    }
    ++next;
    return std::cout.good();
  };
  absl::Status first_damage;
  while (next < end && std::cout.good()) {
    const absl::Status status = db->Read(next, end, print);
    if (status.ok()) break;
    // Raw bytes cannot show where an entry is missing.
    if (!absl::IsDataLoss(status) || arguments.raw) return status;
    output.Print({{"index", next++}, {"damaged", true}});
    first_damage.Update(status);
  }
  return first_damage;
}

absl::Status Append(FileSystem& files, const Arguments& arguments) {
  std::vector<std::string> payloads = arguments.payloads;
  for (const std::string& path : arguments.payload_files) {
    FAULTLINE_ASSIGN_OR_RETURN(payloads.emplace_back(), ReadPayloadFile(path));
  }
  if (payloads.empty()) return absl::InvalidArgumentError("give --text or --file");
  std::vector<logdb::Entry> entries;
  entries.reserve(payloads.size());
  for (const std::string& payload : payloads)
    entries.push_back({arguments.tag.value_or(0), payload});

  FAULTLINE_ASSIGN_OR_RETURN(const uint64_t index, PlanAppend(files, arguments, entries.size()));
  FAULTLINE_ASSIGN_OR_RETURN(const auto db, LogDb::Open(files, arguments.path));
  FAULTLINE_RETURN_IF_ERROR(db->Append(index, entries));
  PrintHealth(*db, arguments, BoundsOf(*db));
  return absl::OkStatus();
}

absl::Status Truncate(FileSystem& files, const Arguments& arguments) {
  if (!arguments.from && !arguments.up_to)
    return absl::InvalidArgumentError("give --from or --up-to");
  FAULTLINE_ASSIGN_OR_RETURN(auto db, OpenToRead(files, arguments.path));
  const uint64_t index = arguments.from ? *arguments.from : *arguments.up_to;
  FAULTLINE_RETURN_IF_ERROR(db->CheckRange(index, index + 1));
  db.reset();
  FAULTLINE_ASSIGN_OR_RETURN(db, LogDb::Open(files, arguments.path));
  FAULTLINE_RETURN_IF_ERROR(arguments.from ? db->DeleteFrom(index) : db->DeleteUpTo(index));
  PrintHealth(*db, arguments, BoundsOf(*db));
  return absl::OkStatus();
}

}  // namespace faultline::logdb_tool
