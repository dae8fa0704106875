// RocksDB takes zeros in its manifest, or a record that runs past the end, for the torn end of a
// write, and ignores the rest. If that is among the first records, which list what there is, it
// opens without some of its column families. So only a manifest that is whole is believed.
#pragma once

#include <span>
#include <string>

#include "core/env/file_system.h"

namespace faultline::rocks {

// DataLoss unless the records of the database's current manifest fill it exactly. `names` are those
// in the directory.
absl::Status CheckManifest(FileSystem& files, const std::string& directory,
                           std::span<const std::string> names);

}  // namespace faultline::rocks
