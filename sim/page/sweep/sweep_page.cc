#include "sim/page/sweep/sweep_page.h"

#include <algorithm>
#include <map>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "sim/page/assets.h"
#include "sim/page/html.h"
#include "sim/report/text.h"

namespace faultline::sim {
namespace {

using page::Escape;

constexpr size_t kSeedsListed = 12;

// Runs whose first failures have one kind and check.
using Cause = std::vector<const FailedRun*>;

// Whatever the path holds, the link leads to that file, and names no scheme or host.
std::string LinkTo(std::string_view path) {
  std::string link = "./";
  for (const char byte : path) {
    const bool plain = absl::ascii_isalnum(byte) || byte == '/' || byte == '.' || byte == '-';
    link += plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  }
  return link;
}

std::string_view Headline(const Summary& summary) {
  switch (summary.status()) {
    case ExitStatus::kPassed:
      return R"(<span class="good">Passed</span>)";
    case ExitStatus::kInterrupted:
      return R"(<span class="unsure">Interrupted</span>)";
    case ExitStatus::kUndecided:
      return R"(<span class="unsure">Undecided</span>)";
    default:
      return R"(<span class="bad">Failed</span>)";
  }
}

std::string_view VerdictOn(const ScenarioSummary& scenario) {
  if (scenario.UnexpectedFailures() > 0) return R"(<b class="bad">failed</b>)";
  if (!scenario.undecided.empty()) return R"(<b class="unsure">undecided</b>)";
  if (!scenario.failed.empty()) return R"(<b class="good">failed as expected</b>)";
  if (scenario.runs == 0) return R"(<b class="unsure">not run</b>)";
  return R"(<b class="good">passed</b>)";
}

std::string ScenarioTable(const Summary& summary) {
  std::string html =
      "<table id=\"scenarios\">\n<tr><th>Scenario<th>Verdict<th>Seeds<th>Passed<th>Failed"
      "<th>Undecided<th>Writes acknowledged<th>Faults fired\n";
  for (const ScenarioSummary& scenario : summary.scenarios) {
    html += fmt::format("<tr><td>{}<td>{}", Escape(scenario.name), VerdictOn(scenario));
    const uint64_t undecided = scenario.undecided.size();
    for (const uint64_t count :
         {scenario.runs, scenario.passed, scenario.FailedSeeds(), undecided,
          scenario.counts.acknowledged_writes, FaultsFired(scenario.counts)}) {
      html += "<td>" + Grouped(count);
    }
    html += "\n";
  }
  return html + "</table>\n";
}

std::string OtherSeedsHtml(const Cause& cause, const FailedRun& shown) {
  if (cause.size() == 1) return "";
  std::vector<uint64_t> seeds;
  for (const FailedRun* run : cause) {
    if (run != &shown && run->seed && seeds.size() < kSeedsListed) seeds.push_back(*run->seed);
  }
  return fmt::format("<p class=\"quiet\">{} seeds failed this check. Others: {}{}</p>\n",
                     Grouped(cause.size()), fmt::join(seeds, ", "),
                     cause.size() > seeds.size() + 1 ? ", ..." : "");
}

// Shows the seed that was saved or, if none was, the lowest.
std::string CauseCard(const ProgramIdentity& program, const ScenarioSummary& scenario,
                      const Cause& cause, const std::map<uint64_t, const SavedFailure*>& saved) {
  const auto is_saved = [&](const FailedRun* run) {
    return run->seed && saved.contains(*run->seed);
  };
  const auto found = std::ranges::find_if(cause, is_saved);
  const FailedRun& run = found != cause.end() ? **found : *cause.front();
  std::string links;
  if (is_saved(&run)) {
    for (const auto& [caption, path] : saved.at(*run.seed)->files) {
      links += fmt::format("<a href=\"{}\">{}</a>\n", LinkTo(path), Escape(caption));
    }
  }
  return fmt::format("<article>\n<h3>{}{}{}</h3>\n{}{}<nav>{}</nav>\n{}</article>\n",
                     Escape(scenario.name), run.seed ? fmt::format(", seed {}", *run.seed) : "",
                     scenario.IsExpected(run) ? R"( <span class="good">(expected)</span>)" : "",
                     page::FailuresHtml(run.failures, run.faults_before),
                     page::CommandHtml(ReplayCommand(program, scenario, run)), links,
                     OtherSeedsHtml(cause, run));
}

std::string FailureCards(const ProgramIdentity& program, const Summary& summary,
                         std::span<const SavedFailure> saved) {
  std::string unexpected;
  std::string expected;
  for (size_t index = 0; index < summary.scenarios.size(); ++index) {
    const ScenarioSummary& scenario = summary.scenarios[index];
    std::map<uint64_t, const SavedFailure*> by_seed;
    for (const SavedFailure& failure : saved) {
      if (failure.scenario == index) by_seed[failure.seed] = &failure;
    }
    for (const Cause& cause : scenario.Causes()) {
      (scenario.IsExpected(*cause.front()) ? expected : unexpected) +=
          CauseCard(program, scenario, cause, by_seed);
    }
    if (scenario.undecided.empty()) continue;
    const auto& [seed, reason] = scenario.undecided.front();
    unexpected += fmt::format(
        "<article>\n<h3>{}, seed {}</h3>\n<p><b class=\"unsure\">undecided</b> {}</p>\n{}"
        "</article>\n",
        Escape(scenario.name), seed, Escape(reason),
        page::CommandHtml(ReplayCommand(program, scenario, seed)));
  }
  if (unexpected.empty() && expected.empty()) return "";
  return "<h2>Distinct failures</h2>\n" + unexpected + expected;
}

std::string CountSection(std::string_view id, std::string_view heading,
                         const std::map<std::string, uint64_t>& counts) {
  std::string rows;
  for (const auto& [name, count] : counts) {
    rows += fmt::format("<tr><td>{}<td>{}\n", Escape(name), Grouped(count));
  }
  return fmt::format("<section id=\"{}\">\n<h2>{} ({})</h2>\n<table>\n{}</table>\n</section>\n", id,
                     heading, counts.size(), rows);
}

std::string Coverage(const Counts& counts, std::span<const std::string> all_probes) {
  std::map<std::string, uint64_t> missed;
  for (const std::string& probe : all_probes) {
    if (!counts.probes.contains(probe)) missed[probe] = 0;
  }
  return fmt::format("<div class=\"columns\">\n{}{}{}</div>\n",
                     CountSection("faults", "Kinds of fault fired", counts.faults),
                     CountSection("reached", "Probes reached", counts.probes),
                     CountSection("missed", "Probes missed", missed));
}

}  // namespace

std::string SweepPage(const ProgramIdentity& program, const Summary& summary,
                      std::span<const SavedFailure> saved,
                      std::span<const std::string> all_probes) {
  return page::Document(
      "Faultline sweep", page::kSweepCss,
      fmt::format("<h1>Faultline sweep: {}</h1>\n<pre id=\"totals\">{}build {}</pre>\n{}{}{}",
                  Headline(summary), Escape(TotalsLines(summary)), Escape(program.build),
                  ScenarioTable(summary), FailureCards(program, summary, saved),
                  Coverage(summary.Total().counts, all_probes)));
}

}  // namespace faultline::sim
