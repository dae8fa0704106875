#pragma once

#include <span>
#include <vector>

#include "sim/check/history.h"
#include "sim/check/kv_model.h"
#include "sim/check/problem.h"

namespace faultline::sim::check {

inline Effect EffectOf(const Operation<KvModel>& operation) {
  switch (operation.input.function) {
    case KvFunction::kGet:
      return Effect::kRead;
    case KvFunction::kPut:
      return Effect::kWrite;
    case KvFunction::kAppend:
      return Effect::kAppend;
    case KvFunction::kCas:
      break;
  }
  if (operation.outcome == OperationOutcome::kCompleted && !operation.output.swapped) {
    return Effect::kDiffers;
  }
  return operation.input.value == operation.input.expected ? Effect::kRead : Effect::kCas;
}

// For a walk through one key's operations, which lie far apart, as do their values. Unless it is
// inlined, g++ drops the call as having no effect.
[[gnu::always_inline]] inline void PrefetchOperations(const History<KvModel>& history,
                                                      std::span<const OperationId> coming) {
  constexpr size_t kAhead = 16;
  if (coming.size() <= 2 * kAhead) return;
  const Operation<KvModel>& far = history[coming[2 * kAhead]];
  __builtin_prefetch(&far.invoked_position);
  __builtin_prefetch(&far.input.expected);
  __builtin_prefetch(&far.output.swapped);
  const Operation<KvModel>& near = history[coming[kAhead]];
  __builtin_prefetch(near.input.value.data());
  __builtin_prefetch(near.output.value.data());
}

// Reduces one key's operations, none of them failed. Those that cannot affect the verdict are left
// out; the completed ones among them go to `settled`, if it is given.
Problem MakeKvProblem(const History<KvModel>& history, std::span<const OperationId> ids,
                      std::vector<Placement>* settled);

}  // namespace faultline::sim::check
