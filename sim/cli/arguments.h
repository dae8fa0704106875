// The values of flags, written as in a scenario file. Everything here throws InputError.
#pragma once

#include <optional>
#include <string>

#include "sim/cli/commands.h"
#include "sim/search/seed_plan.h"

namespace faultline::sim {

// "A..B", or a count from 1, as the key `seeds` is.
SeedRange ParseSeeds(const std::string& text);
uint64_t ParseSeed(const std::string& text);

// "2/3".
Shard ParseShard(const std::string& text);

Duration ParseTime(const std::string& flag, const std::string& text);
uint64_t ParseEvent(const std::string& flag, const std::string& text);

struct ChosenRun {
  Scenario scenario;

  // From the flag, or else from the file.
  std::optional<uint64_t> seed;
};

ChosenRun ChooseRun(const Catalog& catalog, const SeedFlags& flags);

}  // namespace faultline::sim
