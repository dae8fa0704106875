#include "sim/report/merge.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "sim/scenario/input_error.h"

namespace faultline::sim {
namespace {

void CheckSameSweep(const StoredSummary& first, const std::string& first_file,
                    const StoredSummary& other, const std::string& file) {
  if (other.build != first.build) {
    throw InputError(file, fmt::format("it is from build {}, and {} is from build {}", other.build,
                                       first_file, first.build));
  }
  if (other.summary.shard.count != first.summary.shard.count) {
    throw InputError(
        file, fmt::format("it is one of {} shards, and {} is one of {}", other.summary.shard.count,
                          first_file, first.summary.shard.count));
  }
  if (!std::ranges::equal(first.summary.scenarios, other.summary.scenarios, {},
                          &ScenarioSummary::plan, &ScenarioSummary::plan)) {
    throw InputError(
        file, fmt::format("its scenarios, settings or seeds differ from those of {}", first_file));
  }
}

void CheckAllPresent(std::span<const StoredSummary> shards, std::span<const std::string> files) {
  std::map<uint64_t, std::string> seen;
  const uint64_t count = shards.front().summary.shard.count;
  for (size_t place = 0; place < shards.size(); ++place) {
    CheckSameSweep(shards.front(), files.front(), shards[place], files[place]);
    const uint64_t index = shards[place].summary.shard.index;
    if (index < 1 || index > count) {
      throw InputError(files[place], fmt::format("there is no shard {}/{}", index, count));
    }
    if (seen.emplace(index, files[place]).second) continue;
    throw InputError(files[place], fmt::format("shard {}/{} was given already, as {}", index, count,
                                               seen[index]));
  }
  for (uint64_t index = 1; index <= count; ++index) {
    if (!seen.contains(index))
      throw InputError("merge", fmt::format("shard {}/{} is missing", index, count));
  }
}

}  // namespace

StoredSummary MergeShards(std::span<const StoredSummary> shards,
                          std::span<const std::string> files) {
  CheckAllPresent(shards, files);
  StoredSummary merged{shards.front().build};
  Summary& whole = merged.summary;
  for (const ScenarioSummary& scenario : shards.front().summary.scenarios) {
    whole.scenarios.push_back(
        {scenario.name, scenario.source, scenario.overrides, scenario.demands, scenario.plan});
  }
  for (const auto& [build, shard] : shards) {
    whole.complete &= shard.complete;
    whole.cpu_micros += shard.cpu_micros;
    whole.wall_micros = std::max(whole.wall_micros, shard.wall_micros);
    for (size_t index = 0; index < whole.scenarios.size(); ++index) {
      whole.scenarios[index].Add(shard.scenarios[index]);
    }
  }
  for (ScenarioSummary& scenario : whole.scenarios) scenario.Close(whole.complete);
  return merged;
}

}  // namespace faultline::sim
