#include "sim/scenario/plan.h"

#include <algorithm>

#include "sim/scenario/swarm.h"

namespace faultline::sim {
namespace {

constexpr Duration kDefaultDuration = std::chrono::seconds(10);

bool SetsMix(const Settings& values, std::span<const Key> keys) {
  return std::ranges::any_of(
      keys, [&](const Key& key) { return key.weight != Weight::kNone && values.Has(key.name); });
}

}  // namespace

Settings DrawTable(const Settings& values, std::span<const Key> keys, const Random& random) {
  const bool sets_mix = SetsMix(values, keys);
  Settings drawn;
  for (const Key& key : keys) {
    Random stream = random.Stream(key.name);
    if (values.Has(key.name)) {
      drawn.Set(key.name, DrawValue(key, values.Get(key.name), stream));
    } else if (key.weight != Weight::kNone && sets_mix) {
      drawn.Set(key.name, Value::Number(0));
    } else if (!key.fallback.empty()) {
      drawn.Set(key.name, DrawValue(key, ParseValue(key, key.fallback, "default"), stream));
    }
  }
  return drawn;
}

Settings DrawSettings(const Scenario& scenario, uint64_t seed) {
  const Vocabulary& system = *scenario.system;
  const Random random(seed);
  Settings values = scenario.values;

  if (scenario.steps.empty()) {
    if (!values.Has("duration") && !values.Has("workload.operations")) {
      values.Set("duration", Value::Number(kDefaultDuration.count()));
    }
  } else {
    // A story is exact, so it has no background traffic unless it asks for some.
    for (const char* key : {"workload.clients", "workload.readers"}) {
      if (!values.Has(key) && FindKey(system.keys, key) != nullptr)
        values.Set(key, Value::Number(0));
    }
  }
  if (values.Has("swarm") && values.Flag("swarm")) {
    const Random swarm = random.Stream("swarm");
    // Whoever has settled the number of readers wants no others.
    const Key* readers = FindKey(system.keys, "workload.readers");
    if (readers != nullptr && (readers->swarm.empty() || values.Has(readers->name)) &&
        !values.Has("workload.slow_readers")) {
      values.Set("workload.slow_readers", Value::Number(0));
    }
    if (!SetsMix(values, system.keys)) AddSwarmMix(system, swarm, values);
    AddSwarmKnobs(system, swarm, values);
  }
  return DrawTable(values, system.keys, random.Stream("settings"));
}

}  // namespace faultline::sim
