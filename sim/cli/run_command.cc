#include <filesystem>
#include <map>
#include <random>

#include <fmt/core.h>

#include "sim/cli/arguments.h"
#include "sim/cli/commands.h"
#include "sim/cli/interrupts.h"
#include "sim/cli/out_folder.h"
#include "sim/cli/progress_line.h"
#include "sim/cli/summary_output.h"
#include "sim/report/text.h"
#include "sim/search/sweep.h"

namespace faultline::sim {
namespace {

std::vector<Scenario> LoadScenarios(const Catalog& catalog, const RunFlags& flags) {
  if (flags.scenarios.empty()) return catalog.LoadSuite(flags.overrides);
  std::vector<Scenario> scenarios;
  for (const std::string& argument : flags.scenarios) {
    for (Scenario& scenario : catalog.Load(argument, flags.overrides)) {
      scenarios.push_back(std::move(scenario));
    }
  }
  return scenarios;
}

// Reports know a scenario by its file's name alone, unless another in the sweep has that too.
void QualifySharedNames(std::vector<Scenario>& scenarios) {
  std::map<std::string, int> uses;
  for (const Scenario& scenario : scenarios) ++uses[scenario.name];
  for (Scenario& scenario : scenarios) {
    if (uses[scenario.name] == 1) continue;
    scenario.name = std::filesystem::path(scenario.source).replace_extension();
  }
}

SeedRange FreshSeeds() {
  constexpr uint64_t kSeedsForEachStart = 1'000'000;
  return {(uint64_t{std::random_device()()} + 1) * kSeedsForEachStart, kMaxInteger};
}

SweepOptions OptionsOf(const RunFlags& flags) {
  SweepOptions options{.jobs = flags.jobs, .fail_fast = flags.fail_fast, .check_determinism = true};
  if (flags.seeds) options.seeds.named = ParseSeeds(*flags.seeds);
  if (flags.seed) options.seeds.named = SeedRange{ParseSeed(*flags.seed), ParseSeed(*flags.seed)};
  if (flags.shard) options.seeds.shard = ParseShard(*flags.shard);
  if (flags.budget) {
    options.budget = ParseTime("--budget", *flags.budget);
    options.seeds.otherwise = FreshSeeds();
    options.seeds.take_turns = true;
  }
  // The suite holds known bugs of other libraries, which only its own seeds are sure to meet.
  options.demands_failures = !flags.scenarios.empty() || !(options.seeds.named || flags.budget);
  return options;
}

std::string ProgressText(const Summary& summary, const std::string& goal, Duration elapsed) {
  uint64_t runs = 0;
  uint64_t passed = 0;
  for (const ScenarioSummary& scenario : summary.scenarios) {
    runs += scenario.runs;
    passed += scenario.passed;
  }
  return fmt::format("{} seeds {}, {} not passed, {} a second", Grouped(runs), goal,
                     Grouped(runs - passed),
                     Grouped(runs * 1000 / (elapsed / std::chrono::milliseconds(1))));
}

}  // namespace

ExitStatus DoRun(const Invocation& invocation, const RunFlags& flags) {
  SweepOptions options = OptionsOf(flags);
  std::vector<Scenario> scenarios = LoadScenarios(invocation.catalog, flags);
  QualifySharedNames(scenarios);
  std::vector<std::string> inputs;
  inputs.reserve(scenarios.size());
  for (const Scenario& scenario : scenarios) inputs.push_back(scenario.source);
  if (!flags.out.empty()) PrepareOutFolder(flags.out);
  const SummaryOutput output(flags.summary, inputs);
  if (options.budget && !options.seeds.named) {
    fmt::print(output.report, "Fresh seeds from {}, for {}\n", options.seeds.otherwise.first,
               FormatDuration(*options.budget));
  }

  CatchInterrupts();
  ProgressLine progress;
  options.on_progress = [&](const Summary& summary, uint64_t planned) {
    progress.Update([&] {
      const Duration elapsed = progress.elapsed();
      const auto seconds = std::chrono::floor<std::chrono::seconds>(elapsed);
      return ProgressText(
          summary, options.budget ? "in " + FormatDuration(seconds) : "of " + Grouped(planned),
          elapsed);
    });
    return !Interrupted();
  };
  options.on_scenario = [&](const ScenarioSummary& scenario) {
    progress.Clear();
    output.PrintLine(scenario);
  };
  const Summary summary = Sweep(invocation.catalog, scenarios, options);
  progress.Clear();
  output.Finish(invocation.program, summary);

  if (!flags.out.empty()) {
    WriteOutFolder(invocation, scenarios, summary, flags.out, flags.jobs);
    fmt::print(output.report, "Wrote {}/index.html\n", flags.out);
  }
  return summary.status();
}

}  // namespace faultline::sim
