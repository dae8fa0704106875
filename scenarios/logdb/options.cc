#include "scenarios/logdb/options.h"

#include <string>

namespace faultline::logdb_model {

// clang-format off
std::vector<sim::Key> OptionKeys() {
  return {
      {.name = "options.logdb.segment_bytes", .type = sim::ValueType::kInteger,
       .summary = "A segment takes no further batch once it is this large.",
       .fallback = {std::to_string(logdb::Options().segment_bytes)},
       .swarm = {"512", "512..4096", "4096..65536"},
       .min = logdb::kMinSegmentBytes, .max = logdb::kMaxSegmentBytes},
      {.name = "options.logdb.uncached_bytes", .type = sim::ValueType::kInteger,
       .summary = "A batch this large is written past the page cache, in whole blocks.",
       .fallback = {std::to_string(logdb::Options().uncached_bytes)}},
      {.name = "options.logdb.sync", .type = sim::ValueType::kWord,
       .summary = "Sync before acknowledging, or only flush to the page cache, which is unsafe.",
       .fallback = {"fsync"}, .words = {"fsync", "flush"}},
  };
}
// clang-format on

logdb::Options OptionsOf(const sim::Settings& settings) {
  const bool flush = settings.Word("options.logdb.sync") == "flush";
  const auto bytes = [&](const char* key) { return static_cast<uint64_t>(settings.Integer(key)); };
  return {.segment_bytes = bytes("options.logdb.segment_bytes"),
          .sync = flush ? logdb::SyncMode::kFlush : logdb::SyncMode::kFsync,
          .uncached_bytes = bytes("options.logdb.uncached_bytes")};
}

}  // namespace faultline::logdb_model
