// RocksDB's own compactions, under the snapshots that scans hold.
#include <deque>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "sim/disk/disk.h"
#include "storage/rocks/database.h"
#include "tests/support/status.h"

namespace faultline::rocks {
namespace {

// Far more than it takes to sink a few tables through every level.
constexpr int kMostCompactions = 200;

// Rewrites a few keys under overlapping snapshots, in tables so small that they fill three levels.
bool CompactionsAlwaysEnd(uint64_t seed) {
  constexpr std::array<std::string_view, 1> kOneFamily = {"only"};
  Random random(seed);
  sim::InstantDiskHost host;
  sim::Disk disk({}, Random(seed), host);
  const std::unique_ptr<FileSystem> files = disk.Mount();
  const std::unique_ptr<Database> db = Must(Database::Open(
      *files, "db", Database::Mode::kCreate, {kOneFamily},
      {.block_bytes = 16, .compaction_trigger = 2, .table_bytes = 100, .block_cache_bytes = 0}));
  std::deque<std::unique_ptr<Snapshot>> snapshots;
  for (int round = 0; round < 12; ++round) {
    for (int put = 0; put < 4; ++put) {
      const Change change{0, std::to_string(random.Below(16)), "a value"};
      FAULTLINE_ASSERT(db->Write({&change, 1}).ok());
    }
    FAULTLINE_ASSERT(db->Flush().ok());
    snapshots.push_back(db->NewSnapshot());
    while (!snapshots.empty() && random.OneIn(2)) snapshots.pop_front();
    for (int run = 0; db->compaction_due(); ++run) {
      if (run == kMostCompactions) return false;
      FAULTLINE_ASSERT(db->RunCompaction().ok());
    }
  }
  return true;
}

// Left to itself, RocksDB 7.8.3 ends a table within a key on these seeds, and then loops.
TEST(Compactions, EndWhenASnapshotKeepsTwoVersionsOfATablesLastKey) {
  for (const uint64_t seed : {123, 226}) EXPECT_TRUE(CompactionsAlwaysEnd(seed)) << seed;
}

RC_GTEST_PROP(Compactions, EndWhateverSnapshotsAreHeld, (uint64_t seed)) {
  RC_ASSERT(CompactionsAlwaysEnd(seed));
}

}  // namespace
}  // namespace faultline::rocks
