#include "scenarios/logdb/crash_workloads.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include <gmock/gmock.h>

#include "sim/crash/enumerate.h"
#include "tests/storage/logdb/spy_file_system.h"

namespace faultline::logdb_model {
namespace {

using logdb::FileCall;

sim::CrashWorkload Workload(std::string_view name) {
  const std::vector<sim::CrashWorkload> all = CrashWorkloads();
  return *std::ranges::find(all, name, &sim::CrashWorkload::name);
}

class LogDbCrashes : public testing::TestWithParam<const char*> {};

TEST_P(LogDbCrashes, OneCrashLeavesNoBadStateOnAnyProfile) {
  const sim::CrashReport report =
      sim::EnumerateCrashes(Workload(GetParam()), {.bound = 128, .crashes = 1});
  EXPECT_TRUE(report.ok()) << report.ToString();
}

TEST_P(LogDbCrashes, NorDoesASecondCrashInRecovery) {
  const sim::CrashReport report = sim::EnumerateCrashes(
      Workload(GetParam()),
      {.profiles = {sim::FindDiskProfile("weakest-posix")}, .bound = 2, .recovery_bound = 2});
  EXPECT_TRUE(report.ok()) << report.ToString();
}

INSTANTIATE_TEST_SUITE_P(Each, LogDbCrashes,
                         testing::Values("logdb-append", "logdb-uncached", "logdb-markers",
                                         "logdb-delete", "logdb-reset", "logdb-destroy"));

// The zeros that pad a rebuilt header wipe the records behind it.
TEST(Padding, EnumerationCatchesAWriteLastThatIsNotLast) {
  sim::CrashWorkload workload = Workload("logdb-uncached");
  workload.check = [inner = workload.check](FileSystem& files, sim::Ledger& ledger) {
    logdb::SpyFileSystem spy(files);
    spy.pads = [](const FileCall& call) { return call.path.ends_with(".log"); };
    return inner(spy, ledger);
  };
  const sim::CrashReport report = sim::EnumerateCrashes(
      workload, {.profiles = {sim::FindDiskProfile("xfs")}, .bound = 2, .crashes = 1});
  EXPECT_THAT(report.ToString(), testing::HasSubstr("is damaged, though no record was"));
}

// Tells which place in LogDB's code a sync comes from, by the calls that led to it.
class SyncSites {
 public:
  // Empty if the call is no sync.
  std::string Of(const FileCall& call) {
    using enum FileCall::Kind;
    if (call.kind == kSyncDirectory) return OfDirectory(call.path);
    if (call.kind == kSync) return OfFile(call.path, files_[call.path]);
    if (call.kind == kCreate || call.kind == kOpen) files_[call.path] = {};
    if (call.kind == kWrite) {
      History& file = files_[call.path];
      file.appended |= file.in_new_segment;
      file.first_write = file.first_write.value_or(call.offset);
    }
    if (call.kind == kCreate || call.kind == kRename || call.kind == kRemove)
      names_.push_back(call);
    if (call.kind == kWrite || call.kind == kOpen) names_.clear();
    return "";
  }

 private:
  struct History {
    bool in_new_segment = false;
    bool appended = false;
    bool synced = false;
    std::optional<uint64_t> first_write;  // Its offset, since the last sync.
  };

  std::string OfDirectory(const std::string& path) {
    const std::vector<FileCall> names = std::exchange(names_, {});
    if (path == ".") return "store's own name";
    if (names.empty() || names.back().kind == FileCall::Kind::kRemove) {
      return !names.empty() && names.back().path.ends_with(".mak") ? "destroyed markers"
                                                                   : "destroyed segments";
    }
    if (names.back().kind == FileCall::Kind::kRename) return "renamed markers";
    if (names.size() < 2 || names.end()[-2].kind != FileCall::Kind::kCreate) return "remade file";
    for (const FileCall& name : names) files_[name.path].in_new_segment = true;
    return "new segment";
  }

  static std::string OfFile(const std::string& path, History& file) {
    const bool again = std::exchange(file.synced, true);
    const std::optional<uint64_t> first_write = std::exchange(file.first_write, std::nullopt);
    if (path.ends_with(".tmp")) {
      return (again ? "change in copy " : "draft of copy ") + path.substr(path.size() - 5, 1);
    }
    const std::string what = path.ends_with(".log") ? "records" : "identifiers";
    if (file.appended && !again && what == "records") return "new header";
    if (file.appended) return "appended " + what;
    if (!first_write) return "recovered " + what;
    if (what == "identifiers") return "rebuilt identifiers";
    return first_write == 0 ? "rebuilt headers" : "repaired record";
  }

  std::map<std::string, History> files_;
  std::vector<FileCall> names_;
};

// `keep` is asked about each sync.
sim::CrashWorkload FilterSyncs(sim::CrashWorkload workload,
                               const std::function<bool(const std::string& site)>& keep) {
  for (sim::CrashStep* step : {&workload.run, &workload.check}) {
    *step = [inner = *step, keep](FileSystem& files, sim::Ledger& ledger) {
      SyncSites sites;
      logdb::SpyFileSystem spy(files);
      spy.hook = [&](const FileCall& call) {
        const std::string site = sites.Of(call);
        return site.empty() || keep(site) ? std::nullopt : std::optional(absl::OkStatus());
      };
      return inner(spy, ledger);
    };
  }
  return workload;
}

struct Removal {
  const char* site;
  const char* workload;
  uint32_t crashes;  // The fewest that show it.
};

void PrintTo(const Removal& removal, std::ostream* out) { *out << removal.site; }

constexpr Removal kRemovals[] = {
    {"store's own name", "logdb-append", 1},      {"draft of copy a", "logdb-markers", 1},
    {"draft of copy b", "logdb-markers", 1},      {"renamed markers", "logdb-markers", 1},
    {"change in copy a", "logdb-markers", 1},     {"change in copy b", "logdb-markers", 1},
    {"new segment", "logdb-append", 1},           {"appended records", "logdb-append", 1},
    {"appended identifiers", "logdb-append", 1},  {"recovered records", "logdb-append", 2},
    {"recovered identifiers", "logdb-append", 2}, {"rebuilt identifiers", "logdb-append", 2},
    {"rebuilt headers", "logdb-destroy", 2},      {"repaired record", "logdb-destroy", 2},
    {"remade file", "logdb-destroy", 2},          {"destroyed segments", "logdb-destroy", 1},
    {"destroyed markers", "logdb-destroy", 1},    {"new header", "logdb-append", 1},
};

class WithoutOneSync : public testing::TestWithParam<Removal> {};

TEST_P(WithoutOneSync, EnumerationFindsABadState) {
  const Removal removal = GetParam();
  const sim::CrashReport report = sim::EnumerateCrashes(
      FilterSyncs(Workload(removal.workload),
                  [&](const std::string& site) { return site != removal.site; }),
      {.profiles = {sim::FindDiskProfile("weakest-posix")}, .bound = 8, .recovery_bound = 4});
  ASSERT_FALSE(report.ok());
  EXPECT_EQ(report.profiles[0].failure->crashes.size(), removal.crashes) << report.ToString();
}

INSTANTIATE_TEST_SUITE_P(Each, WithoutOneSync, testing::ValuesIn(kRemovals));

TEST(SyncSites, EveryOneIsRemovedInTurn) {
  std::set<std::string> met;
  for (const sim::CrashWorkload& workload : CrashWorkloads()) {
    const auto note = [&](const std::string& site) { return !met.insert(site).first->empty(); };
    ASSERT_TRUE(
        sim::EnumerateCrashes(FilterSyncs(workload, note),
                              {.profiles = {sim::FindDiskProfile("xfs")}, .bound = 2, .crashes = 1})
            .ok());
  }
  std::set<std::string> removed;
  for (const Removal& removal : kRemovals) removed.insert(removal.site);
  EXPECT_EQ(met, removed);
}

}  // namespace
}  // namespace faultline::logdb_model
