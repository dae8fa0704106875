#include "sim/shrink/shrink.h"

#include <algorithm>
#include <array>

#include <absl/functional/function_ref.h>

#include "sim/run/seed.h"
#include "sim/scenario/input_error.h"
#include "sim/search/seed_workers.h"
#include "sim/shrink/edits.h"
#include "sim/shrink/retake.h"

namespace faultline::sim {
namespace {

// Any edit sends a run down another path, so each is tried under several seeds: a few at first,
// and more whenever no edit helps. Polish is wasted on faults that will go, so it comes later.
struct Stage {
  std::vector<Scenario> (*edits)(const Scenario&, const Evidence&);
  uint64_t seeds;
};
constexpr std::array<Stage, 6> kStages = {
    {{Cuts, 1}, {Cuts, 6}, {Edits, 1}, {Edits, 6}, {Edits, 32}, {Edits, 160}}};
constexpr size_t kEditsPerBatch = 16;
constexpr uint64_t kRetakesPerFault = 16;

bool ClientsSawHarm(const RunResult& run) {
  return std::ranges::any_of(run.failures,
                             [](const Failure& each) { return !each.operations.empty(); });
}

uint64_t FaultsFired(const RunResult& run) {
  uint64_t fired = 0;
  for (const auto& [kind, count] : run.counts.faults) fired += count;
  return fired;
}

SeedOptions Rationed(const Ration& ration) {
  return {.before = [ration](Simulation& run) { run.LimitFaults(ration); }};
}

class Shrinker {
 public:
  Shrinker(const Catalog& catalog, const Scenario& original, uint64_t seed,
           const ShrinkOptions& options)
      : catalog_(catalog), original_(original), seed_(seed), options_(options) {}

  std::optional<Shrunk> Run() {
    const Evidence first = Observe(catalog_, original_, seed_);
    if (first.result.failures.empty()) return std::nullopt;
    goal_ = first.result.failures.front();
    clients_saw_it_ = ClientsSawHarm(first.result);
    Adopt(first.decided ? WithoutDefaults(*first.decided) : original_, seed_, first.result);

    for (const Stage& stage : kStages) {
      while (!stopped_ && Pass(stage)) {
      }
    }
    return best_;
  }

 private:
  using Success = std::pair<uint64_t, RunResult>;

  void Adopt(Scenario scenario, uint64_t seed, RunResult run) {
    run.seed = seed;
    scenario.values.Set("seed", Value::Number(static_cast<int64_t>(seed)));
    const Size size = Size::Of(scenario, run);
    best_ = {std::move(scenario), std::move(run), size};
    if (options_.on_smaller) options_.on_smaller(best_);
    evidence_ = Observe(catalog_, best_.scenario, seed);
    evidence_.result = best_.run;
  }

  // Tries each edit once, going on from the same place after one is adopted.
  bool Pass(const Stage& stage) {
    bool shrank = false;
    while (!stopped_ && TryRetakes(stage.seeds)) shrank = true;
    std::vector<Scenario> edits = stage.edits(best_.scenario, evidence_);
    for (size_t next = 0; next < edits.size() && !stopped_;) {
      const std::span batch =
          std::span(edits).subspan(next, std::min(kEditsPerBatch, edits.size() - next));
      if (const std::optional<size_t> adopted = TryEdits(batch, stage.seeds, best_.run.seed)) {
        shrank = true;
        next += *adopted;
        edits = stage.edits(best_.scenario, evidence_);
      } else {
        next += batch.size();
      }
    }
    return shrank;
  }

  bool TryRetakes(uint64_t effort) {
    if (!evidence_.decided || !original_.steps.empty() || evidence_.decided->faults.size() < 2)
      return false;
    const Retakes retakes(original_, seed_, *evidence_.decided, best_.run.fault_phase);
    const uint64_t tasks = effort * kRetakesPerFault * (best_.size.faults - 1);
    const uint64_t first_seed = std::exchange(fresh_seed_, fresh_seed_ + tasks);
    const auto options_for = [&](uint64_t seed) {
      return Rationed(retakes.Draw(Random(seed).Stream("ration")));
    };
    const std::optional<Success> found = FirstSuccess(
        tasks,
        [&](uint64_t task) {
          return RunSeed(catalog_, retakes.scenario(), first_seed + task,
                         options_for(first_seed + task));
        },
        [&](uint64_t /*task*/, const RunResult& run) {
          return FailsAlike(run) && FaultsFired(run) < best_.size.faults;
        });
    if (!found) return false;

    const uint64_t seed = first_seed + found->first;
    std::optional<Scenario> decided =
        Observe(catalog_, retakes.scenario(), seed, options_for(seed)).decided;
    if (!decided) return false;
    decided->values.Set("duration", Value::Number(found->second.fault_phase.count()));
    return TryEdits({&*decided, 1}, 1, seed).has_value();
  }

  // What is tried is what the file will say, ids and all.
  std::optional<Scenario> AsWritten(const Scenario& edit) const {
    try {
      return catalog_.Parse(FormatScenario(WithoutDefaults(edit)), original_.source);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  // Each under `seed`, and then under fresh ones. Returns the one that was adopted.
  std::optional<size_t> TryEdits(std::span<const Scenario> edits, uint64_t seeds, uint64_t seed) {
    std::vector<std::pair<size_t, Scenario>> valid;
    for (size_t index = 0; index < edits.size(); ++index) {
      if (auto scenario = AsWritten(edits[index])) valid.emplace_back(index, *std::move(scenario));
    }
    const uint64_t first_fresh_seed = std::exchange(fresh_seed_, fresh_seed_ + seeds);
    const auto seed_of = [&](uint64_t task) {
      return task % seeds == 0 ? seed : first_fresh_seed + task % seeds;
    };
    std::optional<Success> found = FirstSuccess(
        valid.size() * seeds,
        [&](uint64_t task) { return RunSeed(catalog_, valid[task / seeds].second, seed_of(task)); },
        [&](uint64_t task, const RunResult& run) {
          return FailsAlike(run) && Size::Of(valid[task / seeds].second, run) < best_.size;
        });
    if (!found) return std::nullopt;
    auto& [index, scenario] = valid[found->first / seeds];
    Adopt(std::move(scenario), seed_of(found->first), std::move(found->second));
    return index;
  }

  // Tasks start in order and all that start finish, so the earliest success is always seen.
  std::optional<Success> FirstSuccess(
      uint64_t tasks, absl::FunctionRef<RunResult(uint64_t)> run,
      absl::FunctionRef<bool(uint64_t, const RunResult&)> succeeded) {
    std::optional<Success> earliest;
    const auto on_answer = [&](uint64_t task, SeedAnswer answer) {
      ++runs_;
      if ((!earliest || task < earliest->first) && succeeded(task, answer.result)) {
        earliest.emplace(task, std::move(answer.result));
      }
    };
    const auto poll = [&] {
      stopped_ = options_.keep_going && !options_.keep_going(runs_);
      if (stopped_) return PoolWork::Command::kAbort;
      return earliest ? PoolWork::Command::kFinish : PoolWork::Command::kContinue;
    };
    RunSeedsInWorkers({tasks, options_.jobs, [&](uint64_t task) { return SeedAnswer{run(task)}; },
                       on_answer, poll});
    return earliest;
  }

  bool FailsAlike(const RunResult& run) const {
    return !run.failures.empty() && HaveOneCause(run.failures.front(), goal_) &&
           (!clients_saw_it_ || ClientsSawHarm(run));
  }

  const Catalog& catalog_;
  const Scenario& original_;
  const uint64_t seed_;
  const ShrinkOptions& options_;
  Failure goal_;
  bool clients_saw_it_ = false;
  Shrunk best_;
  Evidence evidence_;
  uint64_t fresh_seed_ = 0;
  uint64_t runs_ = 0;
  bool stopped_ = false;
};

}  // namespace

std::optional<Shrunk> Shrink(const Catalog& catalog, const Scenario& scenario, uint64_t seed,
                             const ShrinkOptions& options) {
  return Shrinker(catalog, scenario, seed, options).Run();
}

}  // namespace faultline::sim
