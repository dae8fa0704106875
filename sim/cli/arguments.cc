#include "sim/cli/arguments.h"

#include <fmt/core.h>

#include "sim/scenario/input_error.h"

namespace faultline::sim {
namespace {

constexpr int64_t kMaxShards = 1'000'000;

int64_t ParseOne(Key key, const std::string& text, const std::string& flag) {
  key.draw = Draw::kNever;
  return ParseValue(key, {&text, 1}, flag).Least();
}

}  // namespace

SeedRange ParseSeeds(const std::string& text) {
  const bool is_count = !text.contains("..");
  Member range = ParseMember({.name = "the seeds", .min = is_count ? 1 : 0}, text, "--seeds");
  if (is_count) range.low = 1;
  return {static_cast<uint64_t>(range.low), static_cast<uint64_t>(range.high)};
}

uint64_t ParseSeed(const std::string& text) {
  return ParseOne({.name = "the seed"}, text, "--seed");
}

Shard ParseShard(const std::string& text) {
  const size_t slash = text.find('/');
  if (slash == std::string::npos) throw InputError("--shard", "write it as K/N, such as 1/3");
  const int64_t count =
      ParseOne({.name = "N", .min = 1, .max = kMaxShards}, text.substr(slash + 1), "--shard");
  const int64_t index =
      ParseOne({.name = "K", .min = 1, .max = count}, text.substr(0, slash), "--shard");
  return {static_cast<uint64_t>(index), static_cast<uint64_t>(count)};
}

Duration ParseTime(const std::string& flag, const std::string& text) {
  return Duration(ParseOne({.name = "it", .type = ValueType::kDuration}, text, flag));
}

uint64_t ParseEvent(const std::string& flag, const std::string& text) {
  return ParseOne({.name = "the event's number", .min = 1}, text, flag);
}

ChosenRun ChooseRun(const Catalog& catalog, const SeedFlags& flags) {
  std::vector<Scenario> scenarios = catalog.Load(flags.scenario, flags.overrides);
  if (scenarios.size() > 1) {
    throw InputError(flags.scenario, fmt::format("this names {} scenarios; name one, such as {}",
                                                 scenarios.size(), scenarios.front().source));
  }
  ChosenRun run{std::move(scenarios.front())};
  run.seed = run.scenario.seed();
  if (flags.seed) run.seed = ParseSeed(*flags.seed);
  return run;
}

}  // namespace faultline::sim
