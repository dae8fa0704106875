// The ways in which a scenario might be made smaller or plainer. None is sure to keep its failure.
#pragma once

#include <vector>

#include "sim/shrink/evidence.h"

namespace faultline::sim {

// Those that only take time, faults or steps away.
std::vector<Scenario> Cuts(const Scenario& scenario, const Evidence& evidence);

// All of them, the boldest first.
std::vector<Scenario> Edits(const Scenario& scenario, const Evidence& evidence);

// Leaves out the keys that only repeat their defaults. The run stays the same.
Scenario WithoutDefaults(Scenario scenario);

}  // namespace faultline::sim
