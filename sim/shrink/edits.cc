#include "sim/shrink/edits.h"

#include <algorithm>
#include <set>

#include "sim/scenario/node_names.h"
#include "sim/scenario/plan.h"

namespace faultline::sim {
namespace {

using namespace std::chrono_literals;

constexpr size_t kAnchorsTried = 4;

// Cut to `digits` significant digits.
int64_t Rounded(int64_t number, int digits) {
  int64_t limit = 1;
  while (digits-- > 0) limit *= 10;
  int64_t unit = 1;
  while (std::abs(number) / unit >= limit) unit *= 10;
  return number / unit * unit;
}

// From far below `number` to just below it.
std::set<int64_t> Smaller(int64_t number, int64_t least) {
  std::set<int64_t> values;
  for (const int64_t value : {least, least + 1, Rounded(number / 8, 1), Rounded(number / 2, 1),
                              Rounded(number / 4 * 3, 2), Rounded(number, 1), Rounded(number, 2),
                              Rounded(number - 1, 3)}) {
    if (value >= least && value < number) values.insert(value);
  }
  return values;
}

std::set<int64_t> Sooner(Duration time) {
  std::set<int64_t> times = Smaller(time.count(), 0);
  times.erase(1);
  return times;
}

class Editor {
 public:
  Editor(const Scenario& scenario, const Evidence& evidence)
      : base_(scenario), evidence_(evidence), settings_(DrawSettings(scenario, 0)) {}

  std::vector<Scenario> edits() && { return std::move(edits_); }

  void Cut() {
    EndSooner();
    RemoveTables(&Scenario::faults);
    RemoveTables(&Scenario::steps);
  }

  void Polish() {
    for (size_t fault = 0; fault < base_.faults.size(); ++fault) Retarget(fault);
    ResetSettings();
    for (const auto* key : {"workload.clients", "workload.keys"}) Reduce(key);
    for (const auto* key : {"workload.readers", "workload.slow_readers"}) Reduce(key, 0);
    ReduceNodes();
    StartFaultsSooner();
    ThinkLonger();
    ReduceOperations();
    for (size_t fault = 0; fault < base_.faults.size(); ++fault) {
      Anchor(fault);
      Simplify(fault);
    }
  }

 private:
  Scenario& Edit() { return edits_.emplace_back(base_); }
  Settings& EditFault(size_t fault) { return Edit().faults[fault].values; }
  bool Knows(std::string_view key) const { return FindKey(base_.system->keys, key) != nullptr; }

  void EndSooner() {
    if (!base_.steps.empty()) return;
    const Duration failed_at =
        std::min(evidence_.result.failures.front().at, evidence_.result.fault_phase);
    std::set<int64_t> ends = Sooner(evidence_.result.fault_phase);
    ends.insert(Rounded((failed_at * 11 / 10).count(), 2));
    for (const int64_t end : ends) {
      if (end > 0) Edit().values.Set("duration", Value::Number(end));
    }
  }

  template <typename Table>
  void RemoveTables(std::vector<Table> Scenario::* tables) {
    const auto count = static_cast<ptrdiff_t>((base_.*tables).size());
    for (ptrdiff_t size = count; size > 0; size = size == 1 ? 0 : (size + 1) / 2) {
      for (ptrdiff_t end = count; end > 0; end -= size) {
        std::vector<Table>& kept = Edit().*tables;
        kept.erase(kept.begin() + std::max<ptrdiff_t>(end - size, 0), kept.begin() + end);
      }
    }
  }

  // A role means the same under another seed; a name does not.
  void Retarget(size_t fault) {
    const std::vector<std::string> targets = base_.faults[fault].values.Words("target");
    if (std::ranges::none_of(targets,
                             [](const auto& word) { return ParseServerName(word).has_value(); }))
      return;
    const std::vector<std::string> roles =
        targets.size() == 1 ? std::vector<std::string>{"leader", "follower", "any"}
                            : std::vector<std::string>{"leader", "all", "majority", "minority"};
    for (const std::string& role : roles) EditFault(fault).Set("target", Value::Word(role));
  }

  void ResetSettings() {
    for (const auto& [name, value] : base_.values.values()) {
      if (name == "seed" || name == "workload.operations") continue;
      Edit().values.Erase(name);
      if (name != "buggify" || value.members.size() < 2) continue;
      for (size_t site = 0; site < value.members.size(); ++site) {
        Value fewer = value;
        fewer.members.erase(fewer.members.begin() + static_cast<ptrdiff_t>(site));
        Edit().values.Set(name, std::move(fewer));
      }
    }
  }

  void Reduce(const std::string& key, int64_t least = 1) {
    if (!Knows(key)) return;
    for (const int64_t fewer : Smaller(settings_.Integer(key), least)) {
      Edit().values.Set(key, Value::Number(fewer));
    }
  }

  void ReduceNodes() {
    const size_t first = edits_.size();
    Reduce("cluster.nodes");
    for (Scenario& edit : std::span(edits_).subspan(first)) {
      const auto is_gone = [nodes = edit.values.Integer("cluster.nodes")](const Member& member) {
        const std::optional<NodeId> server = ParseServerName(member.word);
        return server && NumberOf(*server) > nodes;
      };
      for (FaultTable& fault : edit.faults) {
        if (!fault.values.Has("target")) continue;
        Value target = fault.values.Get("target");
        std::erase_if(target.members, is_gone);
        fault.values.Set("target", target.members.empty() ? Value::Word("any") : target);
      }
    }
  }

  // Cuts the calm before the first fault, and keeps the gaps between the faults.
  void StartFaultsSooner() {
    if (base_.faults.empty() || !base_.values.Has("duration")) return;
    Duration first = base_.values.Time("duration");
    for (const FaultTable& fault : base_.faults) {
      first =
          std::min(first, fault.values.Has("at") ? Duration(fault.values.Get("at").Least()) : 0s);
    }
    for (const int64_t start : Sooner(first)) {
      Scenario& edit = Edit();
      const auto shift = [&](Settings& values, const std::string& key) {
        values.Set(key, Value::Number(values.Get(key).Least() - first.count() + start));
      };
      shift(edit.values, "duration");
      for (FaultTable& fault : edit.faults) shift(fault.values, "at");
    }
  }

  // Fewer operations over the same span of time.
  void ThinkLonger() {
    if (!Knows("workload.think")) return;
    const int64_t longest = std::max(settings_.Get("workload.think").Most(), Duration(5ms).count());
    for (const int64_t factor : {8, 2}) {
      Edit().values.Set("workload.think", {{{0, Rounded(longest * factor, 1)}}});
    }
  }

  void ReduceOperations() {
    const Counts& counts = evidence_.result.counts;
    const auto done = static_cast<int64_t>(counts.acknowledged_ops + counts.unanswered_ops);
    if (!Knows("workload.operations") || !base_.steps.empty()) return;
    for (const int64_t fewer : Smaller(done + 1, 1)) {
      Edit().values.Set("workload.operations", Value::Number(fewer));
    }
  }

  // Ties a fault to the probes that it followed most closely. These edits keep the run as it is.
  void Anchor(size_t fault) {
    const std::optional<Duration> fired = evidence_.FiredAt(base_.faults[fault].id);
    if (!fired) return;
    const auto anchor = [&](const Evidence::ProbeHit& hit, Duration armed_at) {
      Settings& values = EditFault(fault);
      values.Set("on", Value::Word(hit.probe));
      values.Set("at", Value::Number(armed_at.count()));
      values.Set("after", Value::Number((*fired - hit.at).count()));
    };
    std::map<std::string, std::vector<const Evidence::ProbeHit*>> earlier;
    for (const Evidence::ProbeHit& hit : evidence_.hits) {
      if (hit.at < *fired) earlier[hit.probe].push_back(&hit);
    }
    std::vector<const std::vector<const Evidence::ProbeHit*>*> nearest;
    nearest.reserve(earlier.size());
    for (const auto& [probe, hits] : earlier) nearest.push_back(&hits);
    // The hits lie in one array, in the order in which they happened.
    std::ranges::sort(nearest, std::greater(), [](const auto* hits) { return hits->back(); });
    for (const auto* hits : std::span(nearest).first(std::min(nearest.size(), kAnchorsTried))) {
      anchor(*hits->back(), hits->size() == 1 ? 0s : hits->back()->at);
    }
  }

  void Simplify(size_t fault) {
    for (const auto& [name, value] : base_.faults[fault].values.values()) {
      if (name != "at" && name != "on") EditFault(fault).Erase(name);
      if (name != "at" && name != "after" && name != "for") continue;
      for (const int64_t time : Sooner(Duration(value.Least()))) {
        EditFault(fault).Set(name, Value::Number(time));
      }
    }
  }

  const Scenario& base_;
  const Evidence& evidence_;
  Settings settings_;
  std::vector<Scenario> edits_;
};

void EraseDefaults(Settings& values, std::span<const Key> keys) {
  for (const Key& key : keys) {
    if (!values.Has(key.name)) continue;
    const Value& value = values.Get(key.name);
    const bool is_default =
        key.weight != Weight::kNone
            ? value.Most() == 0
            : value.members.empty() ||
                  (!key.fallback.empty() &&
                   FormatValue(key, value) == FormatValue(key, ParseValue(key, key.fallback, "")));
    if (is_default) values.Erase(key.name);
  }
}

}  // namespace

std::vector<Scenario> Cuts(const Scenario& scenario, const Evidence& evidence) {
  Editor editor(scenario, evidence);
  editor.Cut();
  return std::move(editor).edits();
}

std::vector<Scenario> Edits(const Scenario& scenario, const Evidence& evidence) {
  Editor editor(scenario, evidence);
  editor.Cut();
  editor.Polish();
  return std::move(editor).edits();
}

Scenario WithoutDefaults(Scenario scenario) {
  const Settings given = scenario.values;
  EraseDefaults(scenario.values, scenario.system->keys);
  // A story's default differs.
  if (!scenario.steps.empty() && given.Has("workload.clients")) {
    scenario.values.Set("workload.clients", given.Get("workload.clients"));
  }
  for (FaultTable& fault : scenario.faults) EraseDefaults(fault.values, fault.kind->keys);
  return scenario;
}

}  // namespace faultline::sim
