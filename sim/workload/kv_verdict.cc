#include "sim/workload/kv_verdict.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "sim/check/linearizability.h"
#include "sim/workload/history_failure.h"

namespace faultline::sim {
namespace {

bool MayHaveReplaced(const Operation<KvModel>& operation) {
  const KvModel::Output* output = operation.known_output();
  const KvFunction function = operation.input.function;
  return operation.outcome != OperationOutcome::kFailed &&
         (function == KvFunction::kPut ||
          (function == KvFunction::kCas && (output == nullptr || output->swapped)));
}

bool MayHaveWritten(const Operation<KvModel>& operation) {
  return operation.input.function == KvFunction::kAppend || MayHaveReplaced(operation);
}

// An acknowledged write that the key's last read lacks, though nothing can have replaced it, and
// then that read. A stale read that was not the last is not a loss.
std::optional<std::vector<OperationId>> FindLostWrite(const History<KvModel>& history,
                                                      uint32_t key) {
  std::vector<OperationId> operations;
  for (OperationId id = 0; id < history.size(); ++id) {
    if (history[id].key == key) operations.push_back(id);
  }
  const Operation<KvModel>& last = history[operations.back()];
  if (last.input.function != KvFunction::kGet || last.known_output() == nullptr)
    return std::nullopt;

  // A value that nothing wrote is no sign of a loss.
  const auto begins_it = [&](OperationId id) {
    const Operation<KvModel>& write = history[id];
    return MayHaveWritten(write) && last.output.value.starts_with(write.input.value);
  };
  if (!last.output.value.empty() && std::ranges::none_of(operations, begins_it))
    return std::nullopt;

  // Whatever began after this position came after every write that the last value can start with.
  Position replaced_until = 0;
  for (const OperationId id : operations) {
    const Operation<KvModel>& write = history[id];
    if (MayHaveReplaced(write) && last.output.value.starts_with(write.input.value)) {
      replaced_until =
          std::max(replaced_until, write.known_output() ? write.returned_position : kNever);
    }
  }
  for (const OperationId id : operations) {
    const Operation<KvModel>& write = history[id];
    if (MayHaveWritten(write) && write.known_output() && write.invoked_position >= replaced_until &&
        write.returned_position < last.invoked_position &&
        !last.output.value.contains(write.input.value)) {
      return std::vector{id, operations.back()};
    }
  }
  return std::nullopt;
}

}  // namespace

std::string CheckKvHistory(const History<KvModel>& history, Kernel& kernel) {
  const Verdict verdict = CheckLinearizable(history);
  if (verdict.outcome == Verdict::Outcome::kUndecided) return verdict.reason;
  if (verdict.outcome == Verdict::Outcome::kLinearizable) return "";

  if (const auto lost = FindLostWrite(history, verdict.key)) {
    kernel.Fail(HistoryFailure(FailureKind::kDurability, "write-lost",
                               "an acknowledged write is lost: the key's final value lacks it, and "
                               "no later write can have replaced it",
                               history, *lost));
  }
  kernel.Fail(HistoryFailure(FailureKind::kLinearizability, "history", verdict.reason, history,
                             verdict.witness));
  return "";
}

}  // namespace faultline::sim
