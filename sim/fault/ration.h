#pragma once

#include <cstdint>
#include <vector>

#include "core/env/time.h"
#include "sim/scenario/vocabulary.h"

namespace faultline::sim {

// Lets only a few of a run's faults fire, in search of a shorter way to a known failure.
struct Ration {
  // Only these kinds fire, from that time, until `most` have taken effect. A fault that is still
  // waiting to bite may exceed that.
  std::vector<const FaultKind*> kinds;
  Duration from{};
  uint64_t most = 0;

  // The fault phase ends this long after one more is due.
  Duration grace{};

  // The swarm's adversary behaves as it does under this seed.
  uint64_t tactics_seed = 0;
};

}  // namespace faultline::sim
