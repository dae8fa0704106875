#include "scenarios/logdb/system.h"

#include <memory>
#include <utility>

#include "scenarios/logdb/damage_budget.h"
#include "scenarios/logdb/driver.h"
#include "scenarios/logdb/options.h"
#include "scenarios/logdb/workload.h"
#include "sim/fault/kinds.h"

namespace faultline::logdb_model {
namespace {

class LogDbSystem final : public sim::System {
 public:
  explicit LogDbSystem(sim::Context& context)
      : context_(context), options_(OptionsOf(context.settings())), workload_(context) {
    if (options_.sync == logdb::SyncMode::kFlush || context.settings().Flag("disk.torn_sectors")) {
      workload_.ExpectDamage();
    }
  }

  ModelWorkload& workload() override { return workload_; }

  std::unique_ptr<Process> Boot(Env& env) override {
    workload_.OnBoot();
    return StartDriver(env, options_, workload_);
  }

  bool MayDamage(NodeId node, const sim::Damage& damage) override {
    const sim::Disk& disk = context_.cluster().server(node).disk();
    if (!workload_.has_peer()) return budget_.Spend(disk, damage);
    return HitsSealedSegment(disk, damage) && workload_.MayLoseEntries();
  }

 private:
  sim::Context& context_;
  logdb::Options options_;
  ModelWorkload workload_;
  DamageBudget budget_;
};

void KeepFaultsOfOneNode(sim::SystemSpec& spec) {
  spec.faults = {spec.fault("crash"), spec.fault("power-loss")};
  for (sim::FaultKind& kind : sim::DiskFaults()) spec.faults.push_back(std::move(kind));
  for (sim::FaultKind& kind : spec.faults) kind.swarm_targets = {"any"};

  // Verify takes what it cannot read for damaged, so an I/O error counts too.
  for (const char* name : {"corrupt", "lost-write", "misdirected-write", "io-error"}) {
    auto& start = spec.fault(name).start;
    start = [harm = std::move(start)](sim::Firing& firing) {
      static_cast<LogDbSystem&>(firing.subject()).workload().ExpectDamageFrom(firing);
      harm(firing);
    };
  }
}

void Fix(sim::Key& key, std::string value, std::string summary) {
  key.fallback = {std::move(value)};
  key.swarm.clear();
  key.summary = std::move(summary);
  if (key.type == sim::ValueType::kWord) key.words = key.fallback;
}

}  // namespace

sim::SystemSpec LogDbSpec() {
  sim::SystemSpec spec(
      "logdb", "LogDB alone on one node, checked against an in-memory model.",
      [](sim::Context& context) { return std::make_unique<LogDbSystem>(context); });
  spec.mark_prefixes = {"logdb."};
  spec.AddKeys(OptionKeys());
  spec.AddKeys(ModelWorkload::Keys());
  // No batch, some batches or every batch goes past the page cache.
  sim::Key& uncached = spec.key("options.logdb.uncached_bytes");
  uncached.swarm = {uncached.fallback.front(), "100..2000", "0"};
  Fix(spec.key("cluster.nodes"), "1", "There is one node, n1.");
  spec.key("cluster.nodes").max = 1;
  Fix(spec.key("recovery.heal"), "all", "With one node, everything is healed.");
  Fix(spec.key("damage_budget"), "one-copy",
      "Budgeted damage spares one file of each segment, and one copy of the markers.");
  KeepFaultsOfOneNode(spec);
  return spec;
}

}  // namespace faultline::logdb_model
