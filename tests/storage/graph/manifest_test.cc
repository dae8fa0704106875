// Damage that RocksDB would take for the torn end of its manifest.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "sim/disk/disk.h"
#include "storage/rocks/database.h"
#include "tests/support/status.h"

namespace faultline::rocks {
namespace {

// One row in each of three families, reopened once so that its manifest begins by listing them.
struct ThreeFamilies {
  static constexpr std::array<std::string_view, 3> kNames = {"a", "b", "c"};

  explicit ThreeFamilies(std::string chosen_key) : key(std::move(chosen_key)) {
    std::unique_ptr<Database> db = Must(Open(Database::Mode::kCreate));
    const std::array<Change, 3> changes = {{{0, key, "x"}, {1, key, "x"}, {2, key, "x"}}};
    FAULTLINE_ASSERT(db->Write(changes).ok() && db->Flush().ok());
    db.reset();
    FAULTLINE_ASSERT(Open().ok());
  }

  absl::StatusOr<std::unique_ptr<Database>> Open(
      Database::Mode mode = Database::Mode::kExisting) const {
    return Database::Open(*files, "db", mode, {kNames}, {});
  }

  std::string ManifestPath() const {
    std::string name = disk.Peek("db/CURRENT").value();
    name.pop_back();
    return "db/" + name;
  }

  std::string key;
  sim::InstantDiskHost host;
  sim::Disk disk{{}, Random(1), host};
  std::unique_ptr<FileSystem> files = disk.Mount();
};

std::vector<size_t> RecordStarts(std::string_view manifest) {
  std::vector<size_t> starts;
  for (size_t at = 0; at < manifest.size(); at += 7 + static_cast<uint8_t>(manifest[at + 4])) {
    starts.push_back(at);
  }
  return starts;
}

TEST(Manifest, IsRefusedIfARecordGivesWayToZerosOrToALaterOne) {
  ThreeFamilies whole("k");
  const std::string manifest = whole.disk.Peek(whole.ManifestPath()).value();
  const std::vector<size_t> starts = RecordStarts(manifest);
  ASSERT_GT(starts.size(), 6);
  const std::string last = manifest.substr(starts.back());
  for (size_t record = 0; record + 1 < starts.size(); ++record) {
    ThreeFamilies store("k");
    std::string damage = starts[record + 1] - starts[record] > last.size() ? last : "";
    damage.append(7, '\0');
    ASSERT_TRUE(store.disk.Overwrite(store.ManifestPath(), starts[record], damage));
    EXPECT_TRUE(absl::IsDataLoss(store.Open().status())) << record;
  }
}

// A manifest quotes each table's first and last key, so long ones make it span blocks.
RC_GTEST_PROP(Manifest, OfAnyLengthIsAcceptedWhenWhole, ()) {
  ThreeFamilies store(std::string(*rc::gen::resize(100, rc::gen::inRange(1, 20'000)), 'k'));
  RC_ASSERT(store.Open().ok());
}

}  // namespace
}  // namespace faultline::rocks
