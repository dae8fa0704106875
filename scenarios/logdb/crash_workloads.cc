#include "scenarios/logdb/crash_workloads.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "scenarios/logdb/model.h"

namespace faultline::logdb_model {
namespace {

using logdb::LogDb;
using sim::Ledger;

const std::string kCrashedStore = "log";

// Three such records fill a segment, and the third lies across two sectors.
constexpr logdb::Options kSmallSegments{.segment_bytes = 512};
constexpr uint64_t kEntryBytes = 150;

// Two such records go past the page cache, and one does not.
constexpr logdb::Options kUncachedPairs{.uncached_bytes = 2 * kEntryBytes};

// The ledger holds two states: the one acknowledged, and the one that a call is trying to reach.
constexpr std::string_view kAcknowledged = "acked";
constexpr std::string_view kAttempted = "tried";

void Record(Ledger& ledger, std::string_view which, const LogState& state) {
  std::erase_if(ledger, [&](const auto& item) { return item.first.starts_with(which); });
  const auto set = [&](const auto& name, uint64_t value) {
    if (value != 0) ledger[fmt::format("{}.{}", which, name)] = static_cast<int64_t>(value);
  };
  set("deleted", state.first - 1);
  for (uint64_t index = state.first; index < state.next(); ++index) set(index, state.TagOf(index));
  for (size_t i = 0; i < kMarkerKeys.size(); ++i) set(kMarkerKeys[i], state.markers[i]);
}

LogState Recall(const Ledger& ledger, std::string_view which) {
  const auto get = [&](const auto& name) {
    const auto item = ledger.find(fmt::format("{}.{}", which, name));
    return item == ledger.end() ? 0 : static_cast<uint64_t>(item->second);
  };
  LogState state{.first = get("deleted") + 1};
  while (const uint64_t tag = get(state.next())) state.tags.push_back(tag);
  for (size_t i = 0; i < kMarkerKeys.size(); ++i) state.markers[i] = get(kMarkerKeys[i]);
  return state;
}

// A store whose every call is entered in the ledger.
class Session {
 public:
  Session(FileSystem& files, Ledger& ledger)
      : files_(files), ledger_(ledger), state_(Recall(ledger, kAcknowledged)) {}

  absl::Status Open(const logdb::Options& options) {
    FAULTLINE_ASSIGN_OR_RETURN(db_, LogDb::Open(files_, kCrashedStore, options));
    return absl::OkStatus();
  }

  absl::Status Append(uint64_t count) {
    Operation append{.kind = Operation::Kind::kAppend, .index = state_.next()};
    while (append.tags.size() < count) append.tags.push_back(MakeTag(NewSerial(), kEntryBytes));
    return Do(append);
  }

  // Sets two markers as well, if the call can.
  absl::Status Call(Operation::Kind kind, uint64_t index = 0) {
    const uint64_t value = kind == Operation::Kind::kDeleteFrom ? 0 : NewSerial();
    return Do({.kind = kind, .index = index, .markers = {value, value}});
  }

  absl::Status Destroy() {
    db_.reset();
    Record(ledger_, kAttempted, {});
    FAULTLINE_RETURN_IF_ERROR(LogDb::Destroy(files_, kCrashedStore));
    Settle({});
    ledger_["destroyed"] = 1;
    return absl::OkStatus();
  }

  absl::Status RecoverAndGoOn() {
    if (std::exchange(ledger_["destroyed"], 0) != 0) {
      FAULTLINE_ASSIGN_OR_RETURN(const auto names, files_.List(kCrashedStore));
      if (!names.empty()) return absl::InternalError("Destroy left " + names.front());
    }
    FAULTLINE_RETURN_IF_ERROR(Open(kSmallSegments));
    FAULTLINE_ASSIGN_OR_RETURN(const Observation seen, Observe(*db_));
    if (!seen.fault.empty()) return absl::InternalError(seen.fault);
    if (const auto wrong = Judge(seen.state, state_, Recall(ledger_, kAttempted))) {
      return absl::InternalError(*wrong);
    }
    if (const auto damage = ReportedDamage(*db_); damage && ledger_["damaged"] == 0) {
      return absl::InternalError("a crash alone looks like damage to " + *damage);
    }
    if (!seen.damaged.empty() && ledger_["records damaged"] == 0) {
      return absl::InternalError(
          fmt::format("entry {} is damaged, though no record was", seen.damaged.front()));
    }
    Settle(seen.state);
    FAULTLINE_RETURN_IF_ERROR(Repair(*db_, seen));
    ledger_["damaged"] = ledger_["records damaged"] = 0;
    return Append(1);
  }

 private:
  uint64_t NewSerial() { return ++ledger_["serial"]; }

  absl::Status Do(const Operation& operation) {
    LogState after = state_;
    after.Apply(operation);
    Record(ledger_, kAttempted, after);
    FAULTLINE_RETURN_IF_ERROR(Perform(*db_, operation));
    Settle(after);
    return absl::OkStatus();
  }

  void Settle(const LogState& state) {
    state_ = state;
    Record(ledger_, kAcknowledged, state);
    Record(ledger_, kAttempted, state);
  }

  FileSystem& files_;
  Ledger& ledger_;
  LogState state_;
  std::unique_ptr<LogDb> db_;
};

using Script = std::vector<std::function<absl::Status(Session&)>>;

sim::CrashStep StepOf(Script script) {
  return [script = std::move(script)](FileSystem& files, Ledger& ledger) {
    Session session(files, ledger);
    for (const auto& call : script) FAULTLINE_RETURN_IF_ERROR(call(session));
    return absl::OkStatus();
  };
}

Script::value_type Opens(logdb::Options options) {
  return [=](Session& session) { return session.Open(options); };
}

Script::value_type Appends(uint64_t count) {
  return [=](Session& session) { return session.Append(count); };
}

Script::value_type Calls(Operation::Kind kind, uint64_t index = 0) {
  return [=](Session& session) { return session.Call(kind, index); };
}

enum class Harm { kGarble, kGarbleHeader, kRemove };

sim::CrashDamage DamageTo(std::string name, std::string suffix, Harm harm) {
  return {std::move(name), [suffix = std::move(suffix), harm](sim::Disk& disk, Ledger& ledger) {
            bool done = false;
            for (const std::string& path : disk.Paths()) {
              if (!path.ends_with(suffix)) continue;
              const size_t size = disk.Peek(path)->size();
              const std::string noise(harm == Harm::kGarble ? size : std::min<size_t>(size, 8),
                                      '?');
              done |= harm == Harm::kRemove ? disk.Mount()->Remove(path).ok()
                                            : disk.Overwrite(path, 0, noise);
            }
            ledger["damaged"] = 1;
            ledger["records damaged"] = harm == Harm::kGarble && suffix == ".log" ? 1 : 0;
            return done;
          }};
}

sim::CrashWorkload WorkloadOf(std::string name, std::string summary, Script prepare, Script run) {
  return {
      .name = std::move(name),
      .summary = std::move(summary),
      .prepare = StepOf(std::move(prepare)),
      .run = StepOf(std::move(run)),
      .check = StepOf({&Session::RecoverAndGoOn}),
      .damages = {DamageTo("the first marker copy is garbled", "-a.mak", Harm::kGarble),
                  DamageTo("the second marker copy is garbled", "-b.mak", Harm::kGarble),
                  DamageTo("every record is garbled", ".log", Harm::kGarble),
                  DamageTo("the header of every .log file is garbled", ".log", Harm::kGarbleHeader),
                  DamageTo("every index is removed", ".idx", Harm::kRemove)}};
}

}  // namespace

std::vector<sim::CrashWorkload> CrashWorkloads() {
  using enum Operation::Kind;
  const auto open = Opens(kSmallSegments);
  const auto marks = Calls(kWriteMarkers);
  const Script three_segments = {open, Appends(3), marks, Appends(3), Appends(1)};
  return {
      WorkloadOf("logdb-append", "LogDB is created, and takes batches that fill a segment.", {},
                 {open, Appends(1), Appends(3), Appends(1)}),
      WorkloadOf("logdb-uncached", "LogDB writes some batches in whole blocks, padded with zeros.",
                 {open}, {Opens(kUncachedPairs), Appends(2), Appends(1), Appends(2)}),
      WorkloadOf("logdb-markers", "LogDB writes markers until it compacts them.", {open},
                 {open, marks, marks, marks, marks, marks, marks, marks}),
      WorkloadOf("logdb-delete", "LogDB drops a suffix and a prefix that span segments.",
                 three_segments, {open, Calls(kDeleteFrom, 6), Appends(1), Calls(kDeleteUpTo, 4)}),
      WorkloadOf("logdb-reset", "LogDB drops every entry, and goes on from another index.",
                 three_segments, {open, Calls(kReset, 4), Appends(1)}),
      WorkloadOf("logdb-destroy", "LogDB is destroyed.", three_segments, {&Session::Destroy}),
  };
}

}  // namespace faultline::logdb_model
