// A fault that is written out strikes at a fixed time, and so misses its moment once anything
// before it has changed. A retake has whatever drew the faults draw and aim them anew, but only a
// few.
#pragma once

#include <cstdint>

#include "sim/fault/ration.h"
#include "sim/scenario/scenario.h"

namespace faultline::sim {

class Retakes {
 public:
  // `seed` is the one that failed. `best` is the smallest failure so far, with every setting
  // written out, and its fault phase lasts for `fault_phase`.
  Retakes(const Scenario& original, uint64_t seed, const Scenario& best, Duration fault_phase);

  // The original's faults, under the settings of the best.
  const Scenario& scenario() const { return scenario_; }

  // Always fewer faults than the best has.
  Ration Draw(Random random) const;

 private:
  Scenario scenario_;
  uint64_t seed_;
  Duration fault_phase_;
  std::vector<const FaultKind*> kinds_;
};

}  // namespace faultline::sim
