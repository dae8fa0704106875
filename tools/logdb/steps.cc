#include "tools/logdb/steps.h"

#include <array>
#include <fstream>
#include <iostream>
#include <system_error>

#include <fmt/core.h>

namespace faultline::logdb_tool {

absl::StatusOr<std::unique_ptr<LogDb>> OpenToRead(FileSystem& files, const std::string& path) {
  return LogDb::Open(files, path, {.read_only = true});
}

absl::StatusOr<std::string> ReadPayloadFile(const std::string& path) {
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::istream& in = path == "-" ? std::cin : file;
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (in && bytes.size() <= logdb::kMaxPayloadBytes) {
    bytes.append(block.data(), in.read(block.data(), block.size()).gcount());
  }
  if (bytes.size() > logdb::kMaxPayloadBytes) {
    return absl::InvalidArgumentError(
        fmt::format("{} is larger than an entry's limit, {} bytes", path, logdb::kMaxPayloadBytes));
  }
  if (in.eof()) return bytes;
  return absl::InvalidArgumentError(
      fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
}

Row BoundsOf(const LogDb& db) {
  return {{"first_index", db.first_index()},
          {"next_index", db.next_index()},
          {"entries", db.next_index() - db.first_index()}};
}

void PrintHealth(const LogDb& db, const Arguments& arguments, Row report) {
  // In the order of logdb::Finding::Kind.
  static constexpr const char* kKinds[] = {"torn-tail",           "unfinished-append",
                                           "damaged-index",       "damaged-headers",
                                           "damaged-marker-copy", "leftover-file"};
  report["damaged"] = Row::array();
  for (const auto& [index, tag] : db.damaged()) {
    report["damaged"].push_back({{"index", index}, {"tag", tag ? Row(*tag) : Row()}});
  }
  report["findings"] = Row::array();
  for (const auto& [kind, file, count] : db.findings()) {
    report["findings"].push_back(
        {{"kind", kKinds[static_cast<size_t>(kind)]}, {"file", file}, {"count", count}});
  }
  Output(arguments.json).PrintReport(report);
}

absl::Status CheckNoEntryIsDamaged(const LogDb& db) {
  if (db.damaged().empty()) return absl::OkStatus();
  return absl::DataLossError(fmt::format(
      "damaged entries: {}, the first of them {}; `logdb repair` can take them from a copy",
      db.damaged().size(), db.damaged().front().index));
}

}  // namespace faultline::logdb_tool
