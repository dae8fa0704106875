#include "sim/cli/out_folder.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "sim/cli/artifacts.h"
#include "sim/cli/interrupts.h"
#include "sim/cli/progress_line.h"
#include "sim/page/sweep/sweep_page.h"
#include "sim/report/json.h"
#include "sim/run/seed.h"
#include "sim/scenario/input_error.h"
#include "sim/scenario/output_file.h"
#include "sim/search/seed_workers.h"

namespace faultline::sim {
namespace {

constexpr size_t kMostFailuresSaved = 20;
constexpr Duration kShrinkTimeForEach = std::chrono::seconds(20);

constexpr std::pair<const char*, const char*> kFailureFiles[] = {
    {"Timeline", "timeline.html"},   {"Shrunk scenario", "shrunk.toml"},
    {"Its timeline", "shrunk.html"}, {"Saved run", "run.toml"},
    {"History", "history.edn"},      {"Build", "build.txt"}};

std::string FolderName(const ScenarioSummary& scenario, const FailedRun& run) {
  std::string name =
      fmt::format("{:.80}-{}-{}", ValidUtf8(scenario.name), NameOf(run.first().kind), *run.seed);
  std::ranges::replace_if(name, [](char letter) { return !absl::ascii_isalnum(letter); }, '-');
  return name;
}

// An earlier failure's files may have been edited, so they are never replaced.
std::string UnusedName(const std::filesystem::path& folder, const std::string& name) {
  std::string unused = name;
  for (int copy = 2; std::filesystem::exists(folder / unused); ++copy)
    unused = fmt::format("{}.{}", name, copy);
  return unused;
}

// In a worker, since the failure may be a crash.
void SaveRun(const Invocation& invocation, const Scenario& scenario, uint64_t seed,
             const std::string& page, const std::function<void(const Simulation&)>& save_more) {
  RunInWorker([&] {
    Timeline timeline;
    const RunResult result =
        RunSeed(invocation.catalog, scenario, seed, {.trace = &timeline, .after = save_more});
    OutputFile(page).Write(PageFile(invocation, scenario, result, timeline));
    return SeedAnswer{};
  });
}

void SaveFailure(const Invocation& invocation, const Scenario& scenario, uint64_t seed,
                 const std::string& folder, unsigned jobs) {
  const ProgramIdentity& program = invocation.program;
  MakeFolder(folder);
  OutputFile(folder + "build.txt").Write(program.build + "\n");
  SaveRun(invocation, scenario, seed, folder + "timeline.html", [&](const Simulation& simulation) {
    OutputFile(folder + "run.toml").Write(SavedRunFile(program, scenario, simulation));
    if (const auto history = HistoryFile(simulation))
      OutputFile(folder + "history.edn").Write(*history);
  });
  if (Interrupted()) return;

  ProgressLine progress;
  const auto keep_going = [&](uint64_t runs) {
    progress.Update([&] { return fmt::format("shrinking seed {}: {} runs", seed, runs); });
    return !Interrupted() && progress.elapsed() < kShrinkTimeForEach;
  };
  const auto shrunk =
      Shrink(invocation.catalog, scenario, seed, {.jobs = jobs, .keep_going = keep_going});
  progress.Clear();
  if (!shrunk) return;
  OutputFile(folder + "shrunk.toml").Write(ShrunkFile(program, scenario, seed, *shrunk));
  Scenario saved = shrunk->scenario;
  saved.name = scenario.name + ", shrunk";
  saved.source = folder + "shrunk.toml";
  saved.overrides.clear();
  SaveRun(invocation, saved, shrunk->run.seed, folder + "shrunk.html", nullptr);
}

}  // namespace

void PrepareOutFolder(const std::string& folder) {
  MakeFolder(folder);
  if (std::filesystem::exists(folder + "/index.html") &&
      !std::filesystem::exists(folder + "/summary.json")) {
    throw InputError(folder, "--out would replace an index.html that is not from a sweep");
  }
  const OutputFile writable(folder + "/summary.json");
}

void WriteOutFolder(const Invocation& invocation, std::span<const Scenario> scenarios,
                    const Summary& summary, const std::string& folder, unsigned jobs) {
  OutputFile(folder + "/summary.json").Write(SummaryJson(invocation.program, summary));
  std::set<std::string> probes;
  std::vector<SavedFailure> saved;
  for (size_t index = 0; index < scenarios.size(); ++index) {
    for (std::string& probe : scenarios[index].system->Probes()) probes.insert(std::move(probe));
    const ScenarioSummary& scenario = summary.scenarios[index];
    for (const auto& cause : scenario.Causes()) {
      const FailedRun& run = *cause.front();
      if (!run.seed || scenario.IsExpected(run) || saved.size() == kMostFailuresSaved) continue;
      const std::string name = UnusedName(folder, FolderName(scenario, run));
      SaveFailure(invocation, scenarios[index], *run.seed, fmt::format("{}/{}/", folder, name),
                  jobs);

      saved.push_back({index, *run.seed});
      for (const auto& [caption, file] : kFailureFiles) {
        const std::string path = fmt::format("{}/{}", name, file);
        if (std::filesystem::exists(std::filesystem::path(folder) / path))
          saved.back().files.emplace_back(caption, path);
      }
    }
  }
  OutputFile(folder + "/index.html")
      .Write(
          SweepPage(invocation.program, summary, saved, std::vector(probes.begin(), probes.end())));
}

}  // namespace faultline::sim
