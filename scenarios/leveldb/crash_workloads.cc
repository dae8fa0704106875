#include "scenarios/leveldb/crash_workloads.h"

#include <functional>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "scenarios/leveldb/store.h"

namespace faultline::leveldb_binding {
namespace {

using sim::Ledger;

// Two such batches span a sector boundary.
constexpr uint32_t kSmallBatch = 150;
constexpr uint32_t kFullMemtable = StoreOptions::kWriteBufferBytes;

// The ledger has each batch's size and standing, by its number.
std::string SizeName(size_t number) { return fmt::format("bytes.{}", number); }
std::string StandingName(size_t number) { return fmt::format("standing.{}", number); }

void Record(Ledger& ledger, const Promises& promises) {
  for (const auto& [batch, standing] : promises.entries()) {
    ledger[SizeName(batch.number)] = batch.bytes;
    ledger[StandingName(batch.number)] = static_cast<int64_t>(standing);
  }
}

Promises Recall(const Ledger& ledger) {
  std::vector<Promises::Entry> entries;
  for (uint32_t number = 1; ledger.contains(SizeName(number)); ++number) {
    entries.push_back({{number, static_cast<uint32_t>(ledger.at(SizeName(number)))},
                       static_cast<Standing>(ledger.at(StandingName(number)))});
  }
  return Promises(/*sync_covers_earlier=*/true, std::move(entries));
}

void DoubtUnsynced(Ledger& ledger) {
  Promises promises = Recall(ledger);
  promises.DoubtUnsynced();
  Record(ledger, promises);
}

// A store whose every promise is entered in the ledger.
class Session {
 public:
  Session(FileSystem& files, Ledger& ledger, const StoreOptions& options)
      : ledger_(ledger),
        options_(options),
        promises_(Recall(ledger)),
        store_(files, options.skipped) {}

  absl::Status Open() {
    const absl::StatusOr<Survey> survey = store_.OpenAndRead(options_);
    const std::optional<Breach> breach =
        survey.ok() ? promises_.JudgeOpening(*survey) : Promises::JudgeError(survey.status());
    if (breach) return absl::DataLossError(fmt::format("{}: {}", breach->check, breach->message));
    Record(ledger_, promises_);
    return survey.status();
  }

  absl::Status Write(uint32_t bytes, bool sync) {
    const Batch batch = promises_.Begin(bytes);
    Record(ledger_, promises_);
    FAULTLINE_RETURN_IF_ERROR(store_.Write(batch, sync));
    promises_.Acknowledge(sync);
    Record(ledger_, promises_);
    return absl::OkStatus();
  }

 private:
  Ledger& ledger_;
  StoreOptions options_;
  Promises promises_;
  Store store_;
};

// It ends by closing the store, which runs the flushes and compactions that are waiting.
using Script = std::vector<std::function<absl::Status(Session&)>>;

Script::value_type Writes(uint32_t bytes, bool sync) {
  return [=](Session& session) { return session.Write(bytes, sync); };
}

sim::CrashWorkload WorkloadOf(std::string name, std::string summary, const StoreOptions& options,
                              Script prepare, Script run) {
  const auto step = [&](Script script) -> sim::CrashStep {
    return [options, script = std::move(script)](FileSystem& files, Ledger& ledger) {
      Session session(files, ledger, options);
      for (const auto& call : script) FAULTLINE_RETURN_IF_ERROR(call(session));
      return absl::OkStatus();
    };
  };
  return {.name = std::move(name),
          .summary = std::move(summary),
          .prepare = step(std::move(prepare)),
          .run = step(std::move(run)),
          .check = step({&Session::Open, Writes(1, /*sync=*/true)}),
          .on_power_loss = DoubtUnsynced};
}

}  // namespace

std::vector<sim::CrashWorkload> CrashWorkloads(Skipped skipped) {
  const auto open = &Session::Open;
  const auto synced = Writes(kSmallBatch, /*sync=*/true);
  const auto unsynced = Writes(kSmallBatch, /*sync=*/false);
  const StoreOptions usual{.skipped = skipped};
  return {
      WorkloadOf("leveldb-create", "LevelDB makes its directory, and takes a synced write.",
                 {.new_directory = true, .skipped = skipped}, {}, {open, synced}),
      WorkloadOf("leveldb-write", "LevelDB reopens, and takes synced and unsynced writes.", usual,
                 {open, synced}, {open, unsynced, synced, unsynced, unsynced}),
      WorkloadOf("leveldb-flush", "LevelDB fills a memtable with synced writes, and flushes it.",
                 usual, {}, {open, Writes(kFullMemtable, /*sync=*/true), synced, synced}),
      WorkloadOf("leveldb-hybrid", "LevelDB fills a memtable unsynced, then takes a synced write.",
                 usual, {}, {open, Writes(kFullMemtable, /*sync=*/false), synced}),
      WorkloadOf("leveldb-compact", "LevelDB makes a fourth table, and merges them all.", usual,
                 {open, synced, open, synced, open, synced, open, synced}, {open, synced}),
  };
}

}  // namespace faultline::leveldb_binding
