#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sim/check/history.h"

namespace faultline::sim {

struct CheckLimits {
  // For each key, the search may take `steps`, and `steps_per_operation` more for each operation.
  uint64_t steps = 20'000'000;
  uint64_t steps_per_operation = 1'000;

  // If set, it is called often, from every thread, and true ends the check as undecided. Without
  // it the verdict depends on the history alone.
  std::function<bool()> should_stop;

  unsigned jobs = 1;         // Keys checked at once. The verdict does not depend on it.
  bool wants_order = false;  // Fills Verdict::order.
  // For tests of the search, which would otherwise meet few small histories that pass.
  bool always_searches = false;
};

struct Verdict {
  enum class Outcome { kLinearizable, kNotLinearizable, kUndecided };

  Outcome outcome = Outcome::kLinearizable;

  // Unless linearizable: the key concerned, and why, in a sentence or two.
  uint32_t key = 0;
  // If not linearizable, in order of invocation. For KvModel: a few operations that cannot be
  // ordered, whichever of the others took effect, and the writes that they saw. For other models:
  // the operation that no order gets past, and the latest that could have changed its result.
  std::vector<OperationId> witness;
  std::string reason;

  // If linearizable, on request: the operations that took effect, in an order that explains them.
  std::vector<OperationId> order;

  uint64_t steps = 0;  // Taken by the search.
};

}  // namespace faultline::sim
