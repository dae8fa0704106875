#include "sim/fault/arsenal.h"

#include <algorithm>

#include <fmt/core.h>

#include "sim/scenario/node_names.h"
#include "sim/scenario/swarm.h"

namespace faultline::sim {
namespace {

constexpr Probability kFaultNamesMessage = Probability::Percent(75);
constexpr Duration kLongestUniformGap = std::chrono::seconds(1);
constexpr Duration kLongestUniformFault = std::chrono::seconds(2);

}  // namespace

std::vector<const FaultKind*> Arsenal::WeightedKinds() const {
  std::vector<const FaultKind*> kinds;
  for (const FaultKind& kind : system_.faults) {
    if (!kind.swarm_targets.empty()) kinds.insert(kinds.end(), kind.swarm_weight, &kind);
  }
  return kinds;
}

const FaultKind* Arsenal::Find(std::string_view name) const {
  const FaultKind* kind = system_.FindFault(name);
  return kind != nullptr && !kind->swarm_targets.empty() && kind->swarm_weight > 0 ? kind : nullptr;
}

bool Arsenal::KnowsMessage(std::string_view label) const {
  return std::ranges::contains(system_.messages, label);
}

FaultTable Arsenal::Draw(const FaultKind& kind, Random& random) const {
  FaultTable fault{.kind = &kind};
  for (const Key& key : kind.keys) {
    if (!key.swarm.empty()) {
      fault.values.Set(key.name, PickFromSwarm(key, random));
    } else if (key.type == ValueType::kMessage && !system_.messages.empty() &&
               random.Chance(kFaultNamesMessage)) {
      fault.values.Set(key.name, Value::Word(random.Pick(system_.messages)));
    }
  }
  return fault;
}

void Arsenal::Conform(FaultTable& table) {
  const FaultKind& kind = *table.kind;
  for (const Key& key : kind.keys) {
    const auto is_allowed = [&](const std::string& word) {
      // Only Draw sets numbers, which have no word.
      return word.empty() || std::ranges::contains(key.swarm, word);
    };
    const auto words = table.values.Has(key.name) ? table.values.Words(key.name) : key.fallback;
    if (!key.swarm.empty() && (words.empty() || !std::ranges::all_of(words, is_allowed))) {
      table.values.Set(key.name, PickFromSwarm(key, random_));
    }
  }
  const Targets::Query allowed{.words = kind.swarm_targets, .include_down = true};
  const auto is_spared = [&](const std::string& word) {
    const std::optional<NodeId> server = ParseServerName(word);
    return server && !injector_.targets().Admits(allowed, *server);
  };
  if (table.values.Has("target")
          ? std::ranges::any_of(table.values.Words("target"), is_spared)
          : !std::ranges::contains(kind.swarm_targets, kind.default_target)) {
    table.values.Set("target", Value::Word(random_.Pick(kind.swarm_targets)));
  }
}

std::string Arsenal::Fire(FaultTable table, Duration at) {
  Conform(table);
  std::string id = table.id = fmt::format("swarm-{}.{}", table.kind->name, ++fired_);
  injector_.FireAt(std::move(table), at);
  return id;
}

void FireUniformly(Arsenal& arsenal, Kernel& kernel, Random random) {
  std::vector<const FaultKind*> kinds = arsenal.WeightedKinds();
  kinds.erase(std::unique(kinds.begin(), kinds.end()), kinds.end());
  if (kinds.empty() || arsenal.exhausted()) return;

  const FaultKind& kind = *random.Pick(kinds);
  FaultTable table = arsenal.Draw(kind, random);
  table.values.Set("target", Value::Word(random.Pick(kind.swarm_targets)));
  if (kind.lasts) {
    table.values.Set("for", Value::Number(random.Between(1, kLongestUniformFault.count())));
  }
  const Duration at = kernel.now() + random.Between(Duration(1), kLongestUniformGap);
  arsenal.Fire(std::move(table), at);
  kernel.Interject(at, kSwarmRank,
                   [&arsenal, &kernel, random] { FireUniformly(arsenal, kernel, random); });
}

}  // namespace faultline::sim
