#include <fmt/core.h>

#include "sim/cli/arguments.h"
#include "sim/cli/artifacts.h"
#include "sim/cli/commands.h"
#include "sim/cli/interrupts.h"
#include "sim/cli/progress_line.h"
#include "sim/report/text.h"
#include "sim/scenario/input_error.h"
#include "sim/scenario/output_file.h"
#include "sim/search/sweep.h"

namespace faultline::sim {
namespace {

uint64_t FirstFailingSeed(const Catalog& catalog, const Scenario& scenario, unsigned jobs) {
  const Summary summary = Sweep(catalog, {&scenario, 1}, {.jobs = jobs, .fail_fast = true});
  const std::vector<FailedRun>& failed = summary.scenarios.front().failed;
  if (!failed.empty() && failed.front().seed) return *failed.front().seed;
  throw InputError(scenario.source, fmt::format("none of seeds {}..{} fails; name one with --seed",
                                                kDefaultSeeds.first, kDefaultSeeds.last));
}

}  // namespace

ExitStatus DoShrink(const Invocation& invocation, const ShrinkFlags& flags) {
  const Duration budget = ParseTime("--budget", flags.budget);
  const ChosenRun run = ChooseRun(invocation.catalog, flags.run);
  const Scenario& scenario = run.scenario;
  const OutputFile output(flags.output, {&scenario.source, 1});
  std::FILE* const report = ReportStream({&output});
  const uint64_t seed =
      run.seed ? *run.seed : FirstFailingSeed(invocation.catalog, scenario, flags.jobs);

  CatchInterrupts();
  ProgressLine progress;
  std::optional<Size> first;
  Size latest;
  uint64_t runs = 0;
  ShrinkOptions options{.jobs = flags.jobs};
  options.on_smaller = [&](const Shrunk& shrunk) {
    latest = shrunk.size;
    if (!first) first = latest;
    if (!output.is_stdout()) output.Write(ShrunkFile(invocation.program, scenario, seed, shrunk));
  };
  options.keep_going = [&](uint64_t tried) {
    runs = tried;
    progress.Update(
        [&] { return fmt::format("{} runs: {}", Grouped(runs), DescribeSize(latest)); });
    return !Interrupted() && progress.elapsed() < budget;
  };
  const std::optional<Shrunk> shrunk = Shrink(invocation.catalog, scenario, seed, options);
  progress.Clear();
  if (!shrunk) {
    throw InputError(scenario.source,
                     fmt::format("seed {} passes, so there is nothing to shrink", seed));
  }
  if (output.is_stdout()) output.Write(ShrunkFile(invocation.program, scenario, seed, *shrunk));

  const Failure& failure = shrunk->run.failures.front();
  fmt::print(report,
             "Seed {} fails as {} ({}).\n  from {}\n  to   {}\n{} in {:.2f} CPU seconds{}.\n", seed,
             NameOf(failure.kind), failure.check, DescribeSize(*first), DescribeSize(latest),
             Plural(runs, "run"), static_cast<double>(CpuMicrosWithChildren()) / 1e6,
             Interrupted()                  ? "; interrupted"
             : progress.elapsed() >= budget ? "; the budget is spent"
                                            : "");
  if (!output.is_stdout()) {
    fmt::print(report, "See it:\n  {} replay {} --html timeline.html\n",
               ShellQuote(invocation.program.command), ShellQuote(flags.output));
  }
  return Interrupted() ? ExitStatus::kInterrupted : ExitStatus::kPassed;
}

}  // namespace faultline::sim
