#include "sim/report/text.h"

#include <algorithm>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace faultline::sim {
namespace {

constexpr size_t kColumns = 100;
constexpr size_t kDetailsShown = 12;
constexpr size_t kConsequenceDetailsShown = 4;
constexpr size_t kOtherSeedsShown = 8;
constexpr size_t kLongestLine = 2 * kColumns;

std::string Indented(std::span<const std::string> lines, size_t most) {
  std::string text;
  for (const std::string& line : lines.first(std::min(most, lines.size()))) {
    text +=
        fmt::format("    {:.{}}{}\n", line, kLongestLine, line.size() > kLongestLine ? "..." : "");
  }
  if (lines.size() > most) text += fmt::format("    and {} more\n", lines.size() - most);
  return text;
}

// What clients saw is checked last, and matters most.
std::string Consequence(const FailedRun& run) {
  if (run.failures.size() == 1) return "";
  const Failure& last = run.failures.back();
  return fmt::format("  {}\n",
                     Wrap(fmt::format("Then, {}: {}", NameOf(last.kind), last.message), 2)) +
         Indented(last.details, kConsequenceDetailsShown);
}

std::string OtherSeeds(std::span<const FailedRun* const> group) {
  if (group.size() == 1) return "";
  std::vector<uint64_t> seeds;
  for (const FailedRun* run : group.subspan(1, std::min(group.size() - 1, kOtherSeedsShown))) {
    seeds.push_back(run->seed.value_or(0));
  }
  return fmt::format("  The same check failed on {}: {}{}\n",
                     Plural(group.size() - 1, "other seed"), fmt::join(seeds, ", "),
                     group.size() - 1 > seeds.size() ? ", ..." : "");
}

std::string FailureReport(const ProgramIdentity& program, const ScenarioSummary& scenario,
                          std::span<const FailedRun* const> group) {
  const FailedRun& run = *group.front();
  const Failure& failure = run.first();
  std::string text =
      fmt::format("\n{} {}", scenario.IsExpected(run) ? "EXPECTED" : "FAILED", scenario.name);
  if (run.seed) text += fmt::format(", seed {}, at {}", *run.seed, FormatRoughly(failure.at));
  text += fmt::format(": {} ({})\n  {}\n", NameOf(failure.kind), failure.check,
                      Wrap(failure.message, 2));
  text += Indented(failure.details, kDetailsShown);
  if (!run.faults_before.empty()) {
    text += "  Faults just before:\n" + Indented(run.faults_before, run.faults_before.size());
  }
  text += Consequence(run) + OtherSeeds(group);
  return text + fmt::format("  {}:\n    {}\n", run.seed ? "Replay it" : "Run it again",
                            ReplayCommand(program, scenario, run));
}

}  // namespace

uint64_t FaultsFired(const Counts& counts) {
  uint64_t fired = 0;
  for (const auto& [kind, count] : counts.faults) fired += count;
  return fired;
}

std::string Grouped(uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string Plural(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", Grouped(count), noun, count == 1 ? "" : "s");
}

std::string Wrap(std::string_view text, size_t indent) {
  std::string wrapped;
  size_t column = indent;
  for (const auto word : absl::StrSplit(absl::string_view(text.data(), text.size()), ' ')) {
    if (column > indent && column + 1 + word.size() > kColumns) {
      wrapped += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (!wrapped.empty()) {
      wrapped += ' ';
      ++column;
    }
    wrapped.append(word.data(), word.size());
    column += word.size();
  }
  return wrapped;
}

std::string ScenarioLine(const ScenarioSummary& scenario) {
  const uint64_t failed_seeds = scenario.FailedSeeds();
  const bool red = scenario.UnexpectedFailures() > 0;
  std::string line = fmt::format("{:<4} {:<38} {:>12} {:>17} {:>14}",
                                 red                          ? "FAIL"
                                 : scenario.undecided.empty() ? "ok"
                                                              : "?",
                                 scenario.name, Plural(scenario.runs, "seed"),
                                 Plural(scenario.counts.acknowledged_writes, "write"),
                                 Plural(FaultsFired(scenario.counts), "fault"));
  if (failed_seeds > 0)
    line += fmt::format("  {} failed{}", Grouped(failed_seeds), red ? "" : ", as expected");
  if (const uint64_t stopped = scenario.counts.excused_runs)
    line += fmt::format("  {} stopped by damage", Grouped(stopped));
  if (!scenario.undecided.empty()) line += fmt::format("  {} undecided", scenario.undecided.size());
  return line + "\n";
}

std::string FailureReports(const ProgramIdentity& program, const ScenarioSummary& scenario) {
  std::string text;
  for (const auto& group : scenario.Causes()) text += FailureReport(program, scenario, group);
  const std::string& saved_by = scenario.demands.build;
  if (!saved_by.empty() && saved_by != program.build && scenario.runs == 1 &&
      scenario.passed == 1) {
    text += fmt::format(
        "\nWarning: {}\n",
        Wrap(fmt::format("{} was saved by build {}, and this is {}. Any change of code makes a "
                         "seed take another path, so a pass proves no fix: try --seeds 1..{}, and "
                         "sweep the scenario that found the bug.",
                         scenario.source, saved_by, program.build, kSeedsToJudge - 1),
             9));
  }
  if (!scenario.undecided.empty()) {
    const auto& [seed, reason] = scenario.undecided.front();
    text += fmt::format("\nUNDECIDED {}, seed {}\n  {}\n  Replay it:\n    {}\n", scenario.name,
                        seed, Wrap(reason, 2), ReplayCommand(program, scenario, seed));
  }
  return text;
}

std::string TotalsLines(const Summary& summary) {
  const ScenarioSummary total = summary.Total();
  uint64_t expected = 0;
  uint64_t vacuous = 0;
  uint64_t unjudged = 0;
  for (const ScenarioSummary& scenario : summary.scenarios) {
    expected += std::ranges::count_if(scenario.failed, [&](const FailedRun& run) {
      return run.seed && scenario.IsExpected(run);
    });
    vacuous += !scenario.failed.empty() && !scenario.failed.back().seed;
    unjudged += !scenario.judged && scenario.failed.empty();
  }
  std::string text = fmt::format("\n{}: {} passed, {} failed", Plural(total.runs, "run"),
                                 Grouped(total.passed), Grouped(total.FailedSeeds() - expected));
  if (expected > 0)
    text += fmt::format(", {} met the bug that their scenario expects", Grouped(expected));
  if (!total.undecided.empty()) text += fmt::format(", {} undecided", total.undecided.size());
  if (vacuous > 0) text += fmt::format("; {} vacuous", Plural(vacuous, "scenario"));
  if (!summary.complete) text += summary.interrupted ? "; interrupted" : "; stopped early";

  text += fmt::format("\n{} acknowledged, {} fired, {} simulated seconds in {:.2f} CPU seconds\n",
                      Plural(total.counts.acknowledged_ops, "operation"),
                      Plural(FaultsFired(total.counts), "fault"),
                      Grouped(total.counts.simulated_micros / 1'000'000),
                      static_cast<double>(summary.cpu_micros) / 1e6);
  text += fmt::format("digest {:016x}\n", total.counts.digest);
  if (unjudged > 0) {
    text +=
        fmt::format("Not judged for vacuity: {}. That takes {} seeds or more, and all shards.\n",
                    Plural(unjudged, "scenario"), kSeedsToJudge);
  }
  return text;
}

std::string TraceLine(const TraceRecord& record) {
  const int64_t micros = record.at / std::chrono::microseconds(1);
  return fmt::format("{:>8} {:>4}.{:06}s {:<4} {:<8} {}{}{}\n", record.event, micros / 1'000'000,
                     micros % 1'000'000,
                     record.node == NodeId::kNone ? "" : fmt::format("{}", record.node),
                     NameOf(record.kind), record.label,
                     record.label.empty() || record.text.empty() ? "" : " ", record.text);
}

}  // namespace faultline::sim
