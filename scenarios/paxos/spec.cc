#include "scenarios/paxos/spec.h"

#include <memory>
#include <string>

#include "scenarios/logdb/options.h"
#include "scenarios/paxos/card_workload.h"
#include "scenarios/paxos/kv_driver.h"
#include "scenarios/paxos/operators.h"
#include "scenarios/paxos/options.h"
#include "scenarios/paxos/system.h"
#include "sim/workload/kv_workload.h"

namespace faultline::paxos_binding {
namespace {

// With fewer, no replica can be lost.
constexpr int64_t kMinAcceptors = 3;

void DeclareReplicas(sim::SystemSpec& spec, bool whole_values) {
  spec.AddKeys(OptionKeys(whole_values));
  spec.AddKeys(logdb_model::OptionKeys());
  spec.key("options.logdb.segment_bytes").fallback = {
      std::to_string(plog::Options().logdb.segment_bytes)};
  sim::Key& nodes = spec.key("cluster.nodes");
  nodes.min = kMinAcceptors;
  nodes.max = paxos::kMaxAcceptors;
  nodes.swarm = {"3", "3", "3", "5", "5", "3..7"};

  // Each replica serves reads from its own rows.
  spec.key("workload.final_reads").swarm = {"4"};

  // An intact copy elsewhere cannot make up for a lost promise.
  sim::Key& budget = spec.key("damage_budget");
  budget.summary =
      "What budgeted damage spares: all but a minority, or nothing, in which case only "
      "safety is checked.";
  budget.words = {"minority", "unlimited"};

  spec.faults.push_back(WipeFault(spec.fault_key("corrupt", "budgeted")));
  spec.faults.push_back(EvictEntityFault());
  spec.messages.assign(paxos::kLabels.begin(), paxos::kLabels.end());
  for (const std::string_view label :
       {entity::kRequestLabel, entity::kReplyLabel, entity::kCensusLabel, entity::kMixedLabel}) {
    spec.messages.emplace_back(label);
  }
  spec.mark_prefixes = {"entity.", "logdb.", "paxos.", "plog."};
  if (whole_values) return;
  spec.faults.push_back(CopyEntityFault());
  spec.messages.emplace_back(entity::kTransferLabel);
  spec.mark_prefixes.emplace_back("database.");
}

sim::SystemSpec::Factory FactoryOf(PaxosSystem::Product product) {
  return
      [product](sim::Context& context) { return std::make_unique<PaxosSystem>(context, product); };
}

}  // namespace

sim::SystemSpec PaxosCardsSpec() {
  sim::SystemSpec spec("paxos-cards", "A card service on leaderless Paxos, with a log per entity.",
                       FactoryOf(PaxosSystem::Product::kCards));
  CardWorkload::Declare(spec);
  DeclareReplicas(spec, false);
  return spec;
}

sim::SystemSpec PaxosKvSpec() {
  sim::SystemSpec spec("paxos-kv",
                       "A key-value store on leaderless Paxos, whose log is its database.",
                       FactoryOf(PaxosSystem::Product::kKeyValue));
  sim::KvWorkload::Declare(spec);
  // Large enough to be stored apart from their records.
  spec.key("workload.value_bytes").swarm.emplace_back("1024..2048");
  DeclareReplicas(spec, true);
  spec.keys.push_back(CasKey());
  return spec;
}

}  // namespace faultline::paxos_binding
