#include "sim/scenario/cross_checks.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "sim/scenario/common_keys.h"
#include "sim/scenario/input_error.h"
#include "sim/scenario/node_names.h"

namespace faultline::sim {
namespace {

void CheckMix(const Scenario& scenario) {
  const Value* some_weight = nullptr;
  for (const Key& key : scenario.system->keys) {
    if (key.weight == Weight::kNone || !scenario.values.Has(key.name)) continue;
    some_weight = &scenario.values.Get(key.name);
    if (some_weight->Least() > 0) return;
  }
  if (some_weight != nullptr) {
    throw InputError(some_weight->origin, "the mix needs an operation whose weight is at least 1");
  }
}

void CheckTrigger(const FaultTable& fault) {
  const Settings& values = fault.values;
  if (!values.Has("at") && !values.Has("every") && !values.Has("on")) {
    throw InputError(fault.origin, R"(say when this fault fires: at = "5s", every = "1s..3s" )"
                                   R"(or on = "PROBE")");
  }
  if (values.Has("at") && values.Has("every")) {
    throw InputError(values.Get("every").origin, "a fault has `at` or `every`, not both");
  }
  if (values.Has("after") && !values.Has("on")) {
    throw InputError(values.Get("after").origin, "`after` counts from a probe, so it needs `on`");
  }
}

// What any seed may draw for a key that has a default.
Value Possible(const Scenario& scenario, const Key& key) {
  if (scenario.values.Has(key.name)) return scenario.values.Get(key.name);
  const bool swarm = scenario.values.Has("swarm") && scenario.values.Flag("swarm");
  return ParseValue(key, swarm && !key.swarm.empty() ? key.swarm : key.fallback, "default");
}

int64_t MostServers(const Scenario& scenario) {
  const auto adds = [](const FaultTable& table) { return table.kind && table.kind->adds_servers; };
  if (std::ranges::any_of(scenario.faults, adds) ||
      std::ranges::any_of(scenario.steps, adds, &Step::table)) {
    return kMaxServers;
  }
  return Possible(scenario, *FindKey(scenario.system->keys, "cluster.nodes")).Most();
}

// The words that can stand for nodes at one point in a file.
class NodeWords {
 public:
  explicit NodeWords(int64_t most_servers) : most_servers_(most_servers) {}

  void Check(const Settings& values, std::span<const Key> keys) const {
    for (const Key& key : keys) {
      if (key.type != ValueType::kNodes || key.name == "as") continue;
      for (const std::string& word : values.Words(key.name)) {
        CheckWord(word, key.name, values.Get(key.name).origin);
      }
    }
  }

  void Bind(const Value& name) {
    const std::string& word = name.members[0].word;
    if (ParseServerName(word) || std::ranges::contains(kRoleWords, word)) {
      throw InputError(name.origin, fmt::format("\"{}\" already has a meaning", word));
    }
    words_.push_back(word);
  }

 private:
  void CheckWord(const std::string& word, const std::string& key, const std::string& origin) const {
    if (const std::optional<NodeId> server = ParseServerName(word)) {
      if (NumberOf(*server) <= most_servers_) return;
      throw InputError(origin, fmt::format("there is no {}: the cluster has at most {} nodes", word,
                                           most_servers_));
    }
    if (!std::ranges::contains(words_, word)) {
      std::vector<std::string> valid = words_;
      for (int64_t n = 1; n <= std::min<int64_t>(most_servers_, 3); ++n)
        valid.push_back(fmt::format("n{}", n));
      throw UnknownWord(origin, key, word, valid);
    }
    if (word == "clients" && key != "from" && key != "to") {
      throw InputError(origin, "\"clients\" can stand only under `from` and `to`");
    }
  }

  int64_t most_servers_;
  std::vector<std::string> words_{kRoleWords.begin(), kRoleWords.end()};
};

void CheckStepKey(const Scenario& scenario, const Value& key) {
  const Key* keys = FindKey(scenario.system->keys, "workload.keys");
  if (keys == nullptr) return;
  const int64_t count = Possible(scenario, *keys).Least();
  if (key.Most() < count) return;
  throw InputError(key.origin,
                   fmt::format("keys count from 0, and workload.keys can be {}", count));
}

void CheckSteps(const Scenario& scenario, NodeWords& nodes) {
  std::vector<std::string> undoable;
  for (const Step& step : scenario.steps) {
    const Settings& values = step.table.values;
    nodes.Check(values, KeysOfStep(*scenario.system, step));
    if (values.Has("do") && values.Has("key")) CheckStepKey(scenario, values.Get("key"));
    if (values.Has("as")) nodes.Bind(values.Get("as"));
    if (values.Has("id") && step.table.kind->lasts) undoable.push_back(step.table.id);
    for (const std::string& id : values.Words("undo")) {
      if (std::ranges::contains(undoable, id)) continue;
      throw InputError(values.Get("undo").origin,
                       fmt::format("no earlier step starts a lasting fault with id = \"{}\"", id));
    }
  }
}

void CheckIdsDiffer(const Scenario& scenario) {
  std::set<std::string_view> ids;
  const auto add = [&](const FaultTable& table) {
    if (ids.insert(table.id).second) return;
    throw InputError(table.origin, fmt::format("another fault has the id \"{}\"", table.id));
  };
  for (const FaultTable& fault : scenario.faults) add(fault);
  for (const Step& step : scenario.steps) add(step.table);
}

}  // namespace

void CrossCheck(const Scenario& scenario) {
  CheckMix(scenario);
  CheckIdsDiffer(scenario);
  NodeWords nodes(MostServers(scenario));
  for (const FaultTable& fault : scenario.faults) {
    CheckTrigger(fault);
    nodes.Check(fault.values, FaultKeys(*fault.kind));
  }
  CheckSteps(scenario, nodes);
  if (scenario.system->validate) scenario.system->validate(scenario.values);
}

}  // namespace faultline::sim
