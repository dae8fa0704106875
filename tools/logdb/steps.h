// What several commands do.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "storage/logdb/log_db.h"
#include "tools/logdb/commands.h"

namespace faultline::logdb_tool {

using logdb::LogDb;

absl::StatusOr<std::unique_ptr<LogDb>> OpenToRead(FileSystem& files, const std::string& path);

// "-" is standard input.
absl::StatusOr<std::string> ReadPayloadFile(const std::string& path);

Row BoundsOf(const LogDb& db);

// Prints the report, with the damaged entries and the findings added.
void PrintHealth(const LogDb& db, const Arguments& arguments, Row report);

absl::Status CheckNoEntryIsDamaged(const LogDb& db);

}  // namespace faultline::logdb_tool
