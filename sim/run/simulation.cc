#include "sim/run/simulation.h"

#include <algorithm>

#include <fmt/core.h>

#include "sim/fault/adversary.h"
#include "sim/run/bypass.h"

namespace faultline::sim {
namespace {

// How long a run goes on after its first failure, so that clients can meet the harm.
constexpr Duration kAftermath = std::chrono::seconds(1);
constexpr size_t kFaultsReported = 5;

NetworkOptions NetworkOptionsOf(const Settings& settings) {
  return {settings.Distribution("network.latency"), settings.Chance("network.loss"),
          settings.Chance("network.duplicate"), settings.Chance("network.straggle")};
}

DiskOptions DiskOptionsOf(const Settings& settings) {
  DiskOptions options;
  options.profile = FindDiskProfile(settings.Word("disk.profile"));
  options.sector_bytes = static_cast<uint32_t>(std::stoul(settings.Word("disk.sector_bytes")));
  options.torn_sectors = settings.Flag("disk.torn_sectors");
  options.heavy_tail = settings.Flag("disk.heavy_tail");
  options.sync_latency = settings.Distribution("disk.sync_latency");
  options.write_latency = settings.Distribution("disk.write_latency");
  return options;
}

}  // namespace

Simulation::Simulation(const SystemSpec& spec, const Scenario& scenario, uint64_t seed,
                       TraceSink* trace)
    : spec_(spec),
      scenario_(scenario),
      seed_(seed),
      settings_(DrawSettings(scenario, seed)),
      kernel_(seed, trace),
      marks_(kernel_, settings_),
      cluster_(kernel_, NetworkOptionsOf(settings_), DiskOptionsOf(settings_)) {}

Simulation::~Simulation() { cluster_.Shutdown(); }

void Simulation::Assemble() {
  kernel_.Watch(kEarlyEvents, [this] { early_digest_ = kernel_.digest(); });
  if (settings().Word("checks") == "client") kernel_.KeepOnlyClientChecks();
  system_ = spec_.create(*this);
  injector_ = std::make_unique<Injector>(kernel_, cluster_, *system_, [this] {
    first_fault_at_ = kernel_.now();
    wrote_under_faults_ = false;
  });
  story_ = std::make_unique<Story>(scenario_, kernel_, *injector_, system_->workload());
  phases_ = std::make_unique<Phases>(*this, *system_, *injector_, [this] {
    recovery_at_ = kernel_.now();
    marks_.StopBuggify();
    story_->Interrupt();
  });
  marks_.Listen([this](const Probe& probe, NodeId node) {
    injector_->OnProbe(probe, node);
    story_->OnProbe(probe, node);
    if (adversary_) adversary_->OnMoment(probe.name(), node);
  });
  kernel_.OnFirstFailure([this] {
    injector_->StopFiring();
    phases_->EndFaults(kAftermath);
  });

  for (int64_t left = settings().Integer("cluster.nodes"); left > 0; --left) {
    cluster_.AddServer(*system_);
  }
  if (ration_) injector_->Limit(*ration_, [this] { phases_->EndFaults(ration_->grace); });
  for (const FaultTable& table : scenario_.faults) injector_->Schedule(table);
  if (settings().Flag("swarm")) AddSwarmFaults();
  if (!scenario_.steps.empty()) {
    story_->Start([this] {
      if (!settings().Has("duration")) EndFaultPhase();
    });
  }
  phases_->Start();
  system_->workload().Start();
}

void Simulation::AddSwarmFaults() {
  arsenal_ = std::make_unique<Arsenal>(spec_, *injector_, kernel_.Stream("arsenal"));
  const std::string& faults = settings().Word("swarm_faults");
  if (faults == "uniform") FireUniformly(*arsenal_, kernel_, kernel_.Stream("uniform"));
  if (faults == "aimed") {
    const Duration duration =
        settings().Has("duration") ? settings().Time("duration") : kMaxDuration;
    adversary_ = std::make_unique<Adversary>(*arsenal_, kernel_, cluster_, *system_, duration,
                                             Random(ration_ ? ration_->tactics_seed : seed_));
  }
}

void Simulation::Guard(absl::FunctionRef<void()> work) {
  try {
    work();
  } catch (const AssertionError&) {  // NOLINT(bugprone-empty-catch): Marks has reported it.
  } catch (const RunawayError& error) {
    kernel_.Fail({FailureKind::kHang, "runaway", error.what()});
  } catch (const std::exception& error) {
    kernel_.Fail({FailureKind::kCrash, "exception",
                  fmt::format("{} threw an exception: {}", kernel_.current_node(), error.what())});
  }
}

void Simulation::Run() {
  Guard([this] {
    Assemble();
    kernel_.Run();
  });
  kernel_.HandOver(NodeId::kNone);
  if (!phases_) return;
  if (!phases_->ended() && kernel_.failures().empty()) {
    kernel_.Fail({FailureKind::kCrash, "stopped",
                  "the binding stopped the run before its final reads, yet no check had failed. "
                  "Under checks = \"client\", a failure counts only with seen_by_client"});
  }
  Guard([this] { system_->Finish(); });
  cluster_.Shutdown();
}

void Simulation::Check() {
  if (!phases_) return;
  Guard([this] {
    undecided_ = system_->workload().Check();
    story_->CheckEffects();
  });
}

void Simulation::CountAcknowledged(bool is_write, Duration began) {
  ++acknowledged_ops_;
  acknowledged_writes_ += is_write ? 1 : 0;
  // A story can aim its fault at a write that is under way.
  const bool met_faults = began >= first_fault_at_ || !scenario_.steps.empty();
  wrote_under_faults_ |= is_write && met_faults && !phases_->recovering();
  phases_->OnAcknowledged();
  if (adversary_) adversary_->OnAcknowledged(is_write);
}

std::vector<std::string> Simulation::FaultsBefore(Duration time) const {
  std::vector<std::string> lines;
  for (auto firing = injector_->firings().rbegin();
       firing != injector_->firings().rend() && lines.size() < kFaultsReported; ++firing) {
    if (!firing->took_effect() || firing->fired_at() > time) continue;
    lines.push_back(
        fmt::format("{:>9}  {}", FormatRoughly(firing->fired_at()), firing->Describe()));
  }
  std::ranges::reverse(lines);
  return lines;
}

RunResult Simulation::Result() const {
  RunResult result{.seed = seed_, .failures = kernel_.failures(), .undecided = undecided_};
  Counts& counts = result.counts;
  counts.events = kernel_.events();
  counts.simulated_micros = kernel_.now() / std::chrono::microseconds(1);
  counts.acknowledged_ops = acknowledged_ops_;
  counts.acknowledged_writes = acknowledged_writes_;
  counts.unanswered_ops = unanswered_ops_;
  result.early_digest = early_digest_ != 0 ? early_digest_ : kernel_.digest();
  result.fault_phase = recovering() ? recovery_at_ : kernel_.now();
  counts.digest = Scramble(kernel_.digest() ^ Scramble(seed_));
  counts.probes = marks_.ProbeCounts();
  if (!injector_) return result;

  for (const Firing& firing : injector_->firings()) {
    if (firing.took_effect()) ++counts.faults[firing.table().kind->name];
  }
  for (const FaultTable& table : scenario_.faults) {
    if (injector_->TookEffect(table)) counts.tables[table.id] = 1;
  }
  if (result.failures.empty()) {
    counts.idle_runs = !wrote_under_faults_;
    counts.excused_runs = phases_->excused();
    CountDiskUse(*system_, cluster_, injector_->firings(), counts);
  } else {
    result.faults_before_failure = FaultsBefore(result.failures.front().at);
  }
  return result;
}

bool Simulation::WriteHistory(std::ostream& out) const {
  return system_ && system_->workload().WriteHistory(out);
}

Scenario Simulation::Decided() const {
  Scenario decided{.system = &spec_, .values = settings_, .steps = scenario_.steps};
  decided.values.Set("seed", Value::Number(static_cast<int64_t>(seed_)));
  for (const auto* key :
       {"swarm", "swarm_faults", "seeds", "format", "build", "expect.reach", "expect.fail"})
    decided.values.Erase(key);
  if (!injector_) return decided;

  for (const Firing& firing : injector_->firings()) {
    const auto fired_it = [&](const Step& step) { return step.table.id == firing.table().id; };
    if (!firing.took_effect() || std::ranges::any_of(scenario_.steps, fired_it)) continue;
    FaultTable& table = decided.faults.emplace_back(firing.table());
    table.values.Set("id", Value::Word(table.id));
    table.values.Set("at", Value::Number(firing.fired_at().count()));
  }
  return decided;
}

}  // namespace faultline::sim
