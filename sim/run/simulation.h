#pragma once

#include <iosfwd>
#include <memory>
#include <optional>

#include <absl/functional/function_ref.h>

#include "sim/run/marks.h"
#include "sim/run/phases.h"
#include "sim/run/result.h"
#include "sim/run/story.h"
#include "sim/run/system.h"
#include "sim/scenario/plan.h"

namespace faultline::sim {

class Adversary;
class Arsenal;

// One seed of one scenario: a pure function of the two and of the source.
class Simulation final : public Context {
 public:
  // The scenario must have been read against `spec`, and both must outlive the simulation.
  Simulation(const SystemSpec& spec, const Scenario& scenario, uint64_t seed,
             TraceSink* trace = nullptr);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  // Before Run.
  void LimitFaults(Ration ration) { ration_ = std::move(ration); }

  // Runs both phases, then ends every process.
  void Run();

  // The checks that need the whole run.
  void Check();

  // These three can be called even if Run was cut short.
  RunResult Result() const;
  bool WriteHistory(std::ostream& out) const;

  // This run as a scenario: its seed, its drawn settings, and each fault that took effect.
  Scenario Decided() const;

  const Settings& settings() const override { return settings_; }
  Kernel& kernel() override { return kernel_; }
  Cluster& cluster() override { return cluster_; }
  bool recovering() const override { return phases_ && phases_->recovering(); }
  void CountAcknowledged(bool is_write, Duration began) override;
  void CountUnanswered() override { ++unanswered_ops_; }
  void EndFaultPhase() override { phases_->EndFaults(); }

 private:
  void Assemble();
  void AddSwarmFaults();
  void Guard(absl::FunctionRef<void()> work);
  std::vector<std::string> FaultsBefore(Duration time) const;

  const SystemSpec& spec_;
  const Scenario& scenario_;
  uint64_t seed_;
  Settings settings_;
  std::optional<Ration> ration_;
  Kernel kernel_;
  Marks marks_;
  Cluster cluster_;
  std::unique_ptr<System> system_;
  std::unique_ptr<Injector> injector_;
  std::unique_ptr<Arsenal> arsenal_;
  std::unique_ptr<Adversary> adversary_;
  std::unique_ptr<Story> story_;
  std::unique_ptr<Phases> phases_;

  uint64_t acknowledged_ops_ = 0;
  uint64_t acknowledged_writes_ = 0;
  uint64_t unanswered_ops_ = 0;
  uint64_t early_digest_ = 0;
  Duration recovery_at_{};
  Duration first_fault_at_{};
  bool wrote_under_faults_ = false;
  std::string undecided_;
};

}  // namespace faultline::sim
