#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/run/seed.h"

namespace faultline::sim {

// What a run did.
struct Evidence {
  struct ProbeHit {
    std::string probe;
    Duration at{};
  };

  // Nothing if that fault took no effect.
  std::optional<Duration> FiredAt(const std::string& fault_id) const;

  RunResult result;
  std::vector<ProbeHit> hits;

  // The run written out, unless its process died too suddenly.
  std::optional<Scenario> decided;
};

// Runs the seed in a worker. Of the options, only `before` is used.
Evidence Observe(const Catalog& catalog, const Scenario& scenario, uint64_t seed,
                 SeedOptions options = {});

}  // namespace faultline::sim
