#include "sim/shrink/retake.h"

#include <algorithm>

#include "sim/fault/draw_scale.h"

namespace faultline::sim {

Retakes::Retakes(const Scenario& original, uint64_t seed, const Scenario& best,
                 Duration fault_phase)
    : scenario_(best), seed_(seed), fault_phase_(fault_phase) {
  scenario_.faults = original.faults;
  for (const auto* key : {"swarm", "swarm_faults", "duration"}) {
    scenario_.values.Erase(key);
    if (original.values.Has(key)) scenario_.values.Set(key, original.values.Get(key));
  }
  for (const FaultTable& fault : best.faults) kinds_.push_back(fault.kind);
}

Ration Retakes::Draw(Random random) const {
  using namespace std::chrono_literals;
  Ration ration{.most = kinds_.size() - 1, .tactics_seed = seed_};
  const FaultKind* spared = random.OneIn(2) ? nullptr : random.Pick(kinds_);
  std::ranges::remove_copy(kinds_, std::back_inserter(ration.kinds), spared);
  // Some bugs need a history first, such as a snapshot.
  if (random.OneIn(2)) ration.from = random.Between(Duration(), fault_phase_);
  ration.grace = DrawScale<Duration>(16ms, 2048ms, random);
  return ration;
}

}  // namespace faultline::sim
