#include "sim/shrink/size.h"

#include <algorithm>

#include "sim/scenario/node_names.h"
#include "sim/scenario/plan.h"

namespace faultline::sim {
namespace {

uint64_t Accidents(const Settings& fault) {
  const auto is_name = [](const std::string& word) { return ParseServerName(word).has_value(); };
  const bool waits_for_time = !fault.Has("at") || fault.Get("at").Most() > 0;
  return uint64_t{waits_for_time} + uint64_t{waits_for_time && !fault.Has("on")} +
         uint64_t{std::ranges::any_of(fault.Words("target"), is_name)};
}

}  // namespace

Size Size::Of(const Scenario& scenario, const RunResult& run) {
  const Settings settings = DrawSettings(scenario, run.seed);
  const auto count = [&](std::string_view key) {
    return settings.Has(key) ? settings.Integer(key) : 0;
  };
  Scenario bare = scenario;
  bare.values.Erase("seed");
  const std::string text = FormatScenario(bare);

  Size size{.faults = scenario.faults.size() + scenario.steps.size(),
            .operations = run.counts.acknowledged_ops + run.counts.unanswered_ops,
            .nodes = count("cluster.nodes"),
            .clients = count("workload.clients") + count("workload.readers") +
                       count("workload.slow_readers"),
            .keys = count("workload.keys"),
            .lines = static_cast<uint64_t>(std::ranges::count(text, '\n')),
            .characters = text.size()};
  for (const FaultTable& fault : scenario.faults) size.accidents += Accidents(fault.values);
  for (Duration left = run.fault_phase; left > std::chrono::milliseconds(10); left = left * 3 / 4) {
    ++size.time_steps;
  }
  return size;
}

}  // namespace faultline::sim
