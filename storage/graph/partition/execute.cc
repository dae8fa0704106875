#include "storage/graph/partition/execute.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/env/instrumentation.h"
#include "storage/graph/partition/sessions.h"

namespace faultline::graph {
namespace {

const Probe kWriteFenced("graph.write-fenced",
                         "A write was in the log, and was refused there for its epoch.");
const Probe kExpired("graph.element-expired", "A replica deleted an element that had expired.");
const Probe kFenced("graph.split-fenced",
                    "A replica of a split's or a merge's source gave up codes.");
const Probe kImported("graph.rows-imported", "A replica of a split's heir took in some rows.");
const Probe kInherited("graph.split-inherited", "A replica of a split's heir became the owner.");
const Probe kCleaned("graph.rows-cleaned",
                     "A replica of a split's source deleted rows it gave up.");
const Probe kAbsorbed("graph.rows-absorbed", "A replica took in some of its neighbour's rows.");
const Probe kMerged("graph.merge-applied", "A replica became the owner of its neighbour's range.");
const Probe kPartialWrite("graph.partial-write",
                          "A write that was cut for two partitions reached them as one.");

class Executor {
 public:
  Executor(Status& status, Transaction& changes)
      : status_(status), own_(status.descriptor), estate_(status.estate), changes_(changes) {}

  absl::StatusOr<Outcome> operator()(const Write& write) { return WriteTo(own_.range, write); }

  absl::StatusOr<Outcome> operator()(const PartialWrite& part) {
    kPartialWrite.Hit();
    return WriteTo(part.codes.Within(own_.range), part.write);
  }

  absl::StatusOr<Outcome> operator()(const Expire& expire) {
    for (const Key& key : expire.keys) {
      if (!own_.range.Contains(key.code)) continue;
      FAULTLINE_ASSIGN_OR_RETURN(const auto value, changes_.Get(key));
      if (!value || !IsExpired(key.table, *value, expire.now)) continue;
      kExpired.Hit();
      changes_.Delete(key);
    }
    return Outcome::kOk;
  }

  absl::StatusOr<Outcome> operator()(const Found& found) {
    if (own_.epoch != 0) return Outcome::kNotLocal;
    own_.epoch = 1;
    own_.range = found.range;
    return Outcome::kOk;
  }

  absl::StatusOr<Outcome> operator()(const Aim& aim) {
    if (aim.revision > own_.aim.revision) own_.aim = aim;
    return Outcome::kOk;
  }

  absl::StatusOr<Outcome> operator()(const Fence& fence) {
    if (fence.epoch != own_.epoch || own_.heir != placement::kNoPartition ||
        !own_.range.Contains(fence.at)) {
      return Outcome::kNotLocal;
    }
    kFenced.Hit();
    ++own_.epoch;
    own_.heir = fence.heir;
    own_.bequest = {fence.at, own_.range.end};
    own_.range.end = fence.at;
    return Outcome::kOk;
  }

  absl::StatusOr<Outcome> operator()(const Import& import) {
    if (own_.epoch != 0 || import.after != own_.position) return Outcome::kNotLocal;
    kImported.Hit();
    for (const Row& row : import.rows) changes_.Put(row.key, row.value);
    if (!import.rows.empty()) own_.position = import.rows.back().key;
    if (!import.last) return Outcome::kOk;
    kInherited.Hit();
    own_ = {.epoch = import.epoch, .range = import.range, .aim = own_.aim};
    estate_ = import.estate;
    return Outcome::kOk;
  }

  absl::StatusOr<Outcome> operator()(const Absorb& absorb) {
    const Import& import = absorb.import;
    if (absorb.epoch != own_.epoch || import.range.first != own_.range.end ||
        import.after != own_.position) {
      return Outcome::kNotLocal;
    }
    kAbsorbed.Hit();
    for (const Row& row : import.rows) {
      changes_.Put(IsSession(row.key) ? SetAside(row.key) : row.key, row.value);
    }
    if (!import.rows.empty()) own_.position = import.rows.back().key;
    if (!import.last) return Outcome::kOk;
    kMerged.Hit();
    FAULTLINE_RETURN_IF_ERROR(JoinSessions(import, status_, changes_));
    for (const GraphId graph : import.estate.frozen) SetFrozen(graph, true);
    own_ = {.epoch = std::max(own_.epoch, import.epoch) + 1,
            .range = {own_.range.first, import.range.end},
            .aim = own_.aim};
    return Outcome::kOk;
  }

  absl::StatusOr<Outcome> operator()(const Clean& clean) {
    if (own_.heir == placement::kNoPartition || clean.heir != own_.heir) return Outcome::kNotLocal;
    Rows given = Where(AllRows(changes_.before(), own_.position), [this](const Row& row) {
      return row.key.graph != kReservedGraph && own_.bequest.Contains(row.key.code);
    });
    FAULTLINE_ASSIGN_OR_RETURN(const Page page, TakePage(given, clean.max_rows));
    kCleaned.Hit();
    for (const Row& row : page.rows) changes_.Delete(row.key);
    if (page.last) {
      own_ = {.epoch = own_.epoch, .range = own_.range, .aim = own_.aim};
    } else {
      own_.position = page.rows.back().key;
    }
    return Outcome::kOk;
  }

 private:
  absl::StatusOr<Outcome> WriteTo(CodeRange codes, const Write& write) {
    const auto owned = [&](const Mutation& each) { return each.key.codes().Overlaps(codes); };
    if (write.epoch != own_.epoch || !std::ranges::all_of(write.call.mutations, owned)) {
      kWriteFenced.Hit();
      return Outcome::kNotLocal;
    }
    FAULTLINE_ASSIGN_OR_RETURN(const auto recalled, Recall(write.call, codes, status_, changes_));
    if (recalled) return *recalled;
    const std::vector<GraphId> frozen = estate_.frozen;
    Outcome outcome = Outcome::kOk;
    for (const Mutation& mutation : write.call.mutations) {
      FAULTLINE_ASSIGN_OR_RETURN(outcome, Mutate(codes, mutation));
      if (outcome == Outcome::kOk) continue;
      changes_.Discard();
      estate_.frozen = frozen;
      break;
    }
    FAULTLINE_RETURN_IF_ERROR(Remember(write, codes, outcome, status_, changes_));
    return outcome;
  }

  absl::StatusOr<Outcome> Mutate(CodeRange codes, const Mutation& mutation) {
    const Key& key = mutation.key;
    if (mutation.changes_rows() && std::ranges::contains(estate_.frozen, key.graph)) {
      return Outcome::kExcess;
    }
    Selection doomed{key.table, key.graph, key.codes().Within(codes)};
    switch (mutation.action) {
      case Action::kPut:
        changes_.Put(key, mutation.value);
        break;
      case Action::kDelete:
      case Action::kSingleDelete:
        changes_.Delete(key);
        break;
      case Action::kAdd:
      case Action::kAppend:
      case Action::kExpect:
        return Modify(mutation);
      case Action::kDeletePrefix:
        doomed.prefix = key.name;
        FAULTLINE_RETURN_IF_ERROR(changes_.DeleteAll(doomed));
        break;
      case Action::kDeleteRange:
        doomed.low = {key.name, true};
        doomed.high = {mutation.value, false};
        FAULTLINE_RETURN_IF_ERROR(changes_.DeleteAll(doomed));
        break;
      case Action::kFreeze:
      case Action::kThaw:
        SetFrozen(key.graph, mutation.action == Action::kFreeze);
        break;
      case Action::kCompact:
        break;
    }
    return Outcome::kOk;
  }

  absl::StatusOr<Outcome> Modify(const Mutation& mutation) {
    FAULTLINE_ASSIGN_OR_RETURN(std::optional<std::string> stored, changes_.Get(mutation.key));
    if (mutation.action == Action::kAdd) {
      const std::optional<uint64_t> count = stored ? DecodeCount(*stored) : 0;
      const std::optional<uint64_t> more = DecodeCount(mutation.value);
      if (!count || !more) return Outcome::kInvalid;
      changes_.Put(mutation.key, EncodeCount(*count + *more));
      return Outcome::kOk;
    }
    std::string value = std::move(stored).value_or("");
    if (mutation.action == Action::kExpect) {
      return value == mutation.value ? Outcome::kOk : Outcome::kMismatch;
    }
    if (value.size() + mutation.value.size() > kMaxValueBytes) return Outcome::kTooLarge;
    changes_.Put(mutation.key, std::move(value) + mutation.value);
    return Outcome::kOk;
  }

  void SetFrozen(GraphId graph, bool frozen) {
    std::erase(estate_.frozen, graph);
    if (frozen) estate_.frozen.push_back(graph);
  }

  Status& status_;
  Descriptor& own_;
  Estate& estate_;
  Transaction& changes_;
};

}  // namespace

absl::StatusOr<Outcome> Execute(const Command& command, Status& status, Transaction& changes) {
  return std::visit(Executor(status, changes), command);
}

}  // namespace faultline::graph
