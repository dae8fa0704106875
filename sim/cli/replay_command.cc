#include <chrono>
#include <csignal>

#include <fmt/core.h>

#include "sim/cli/arguments.h"
#include "sim/cli/artifacts.h"
#include "sim/cli/commands.h"
#include "sim/cli/file_export.h"
#include "sim/cli/summary_output.h"
#include "sim/cli/trace_output.h"
#include "sim/run/crash_guard.h"
#include "sim/run/seed.h"
#include "sim/scenario/input_error.h"
#include "sim/search/determinism.h"

namespace faultline::sim {
namespace {

void BreakIntoDebugger(uint64_t event) {
  std::fflush(stdout);
  fmt::print(stderr, "Event {} is next. Under gdb, the run stops here.\n", event);
  // A debugger sees the signal first; without one, the run goes on.
  std::signal(SIGTRAP, [](int) {});
  std::raise(SIGTRAP);
}

Summary SummaryOfOneRun(const Scenario& scenario, const RunResult& result, bool twice) {
  Summary summary{.scenarios = {ScenarioSummary::For(scenario)},
                  .cpu_micros = result.counts.cpu_micros};
  ScenarioSummary& run = summary.scenarios.front();
  // One seed says whether it fails; what a sweep is expected to do is for `run` to judge.
  run.demands.fail.clear();
  run.Add(result);
  if (twice) {
    run.reruns = 1;
    if (auto failure = FindNondeterminism(scenario, result.seed)) {
      run.MarkNondeterministic(result.seed, *std::move(failure));
    }
  }
  run.Close(/*whole_sweep=*/true);
  return summary;
}

}  // namespace

ExitStatus DoReplay(const Invocation& invocation, const ReplayFlags& flags) {
  const ChosenRun run = ChooseRun(invocation.catalog, flags.run);
  const Scenario& scenario = run.scenario;
  const std::span inputs(&scenario.source, 1);
  SummaryOutput output({.json = flags.json}, inputs);
  const OutputFile history(flags.history, inputs);
  const OutputFile save(flags.save, inputs);
  const OutputFile html(flags.html, inputs);
  const OutputFile trace_json(flags.trace.json, inputs);
  output.report = ReportStream({&output.json, &history, &save, &html, &trace_json});
  const uint64_t break_at = flags.break_at ? ParseEvent("--break-at", *flags.break_at) : 0;
  FileExport exported(flags);
  Timeline timeline;
  TraceOutput trace(flags.trace, output.report, html.wanted() ? &timeline : nullptr);

  SeedOptions options{.trace = trace.wanted() ? &trace : nullptr};
  options.before = [&](Simulation& simulation) {
    exported.Arm(simulation);
    if (break_at != 0) simulation.kernel().Watch(break_at, [=] { BreakIntoDebugger(break_at); });
  };
  options.after = [&](const Simulation& simulation) {
    const uint64_t events = simulation.Result().counts.events;
    if (break_at > events)
      throw InputError("--break-at", fmt::format("the run had only {} events", events));
    exported.Finish(events);
    if (save.wanted()) save.Write(SavedRunFile(invocation.program, scenario, simulation));
    if (!history.wanted()) return;
    const std::optional<std::string> text = HistoryFile(simulation);
    if (!text)
      throw InputError("--history",
                       fmt::format("{} keeps no key-value history", scenario.system->name));
    history.Write(*text);
  };
  InstallCrashGuard(/*watch_wall_time=*/false);
  const auto started = std::chrono::steady_clock::now();
  const RunResult result =
      RunSeed(invocation.catalog, scenario, run.seed.value_or(kDefaultSeeds.first), options);
  trace.Finish();
  if (html.wanted()) html.Write(PageFile(invocation, scenario, result, timeline));

  Summary summary = SummaryOfOneRun(scenario, result, flags.twice);
  summary.wall_micros = (std::chrono::steady_clock::now() - started) / std::chrono::microseconds(1);
  output.PrintLine(summary.scenarios.front());
  output.Finish(invocation.program, summary);
  return summary.status();
}

}  // namespace faultline::sim
