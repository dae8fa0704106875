#include "sim/scenario/scenario.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/env/hash.h"
#include "sim/scenario/common_keys.h"
#include "sim/scenario/cross_checks.h"
#include "sim/scenario/input_error.h"

namespace faultline::sim {
namespace {

struct StepShape {
  Step::Action action;
  std::string lead;
  std::vector<std::string> others;
};

// Each kind of step is known by one key, and allows some of the others in StepKeys().
const std::vector<StepShape>& StepShapes() {
  static const std::vector<StepShape> shapes = {
      {Step::Action::kFault, "kind", {"as", "within"}},
      {Step::Action::kWait, "wait", {"target", "except", "as", "within", "without"}},
      {Step::Action::kOperation,
       "do",
       {"target", "except", "as", "within", "without", "background"}},
      {Step::Action::kUndo, "undo", {}},
      {Step::Action::kSleep, "sleep", {"without"}},
      {Step::Action::kName, "as", {"target", "except", "within"}},
  };
  return shapes;
}

template <typename Items, typename Name>
std::vector<std::string> NamesOf(const Items& items, Name name) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(std::invoke(name, item));
  return names;
}

// Reads the key that decides which other keys a table may hold.
size_t Choose(const RawTable& table, const std::string& name, std::vector<std::string> words) {
  const auto raw = table.values.find(name);
  if (raw == table.values.end() || raw->second.is_empty_table) {
    for (const auto& [other, value] : table.values) {
      if (!other.ends_with("." + name)) continue;
      throw InputError(value.origin, fmt::format("`{}` must come before the first heading", name));
    }
    throw InputError(table.origin,
                     fmt::format("`{}` is missing; it is one of {}", name, fmt::join(words, ", ")));
  }
  const Key key{
      .name = name, .type = ValueType::kWord, .words = std::move(words), .draw = Draw::kNever};
  const Value value = ParseValue(key, raw->second.members, raw->second.origin);
  return std::ranges::find(key.words, value.members[0].word) - key.words.begin();
}

Settings ReadTable(const RawTable& table, std::span<const Key> keys, std::string_view chosen_by) {
  Settings values;
  for (const auto& [name, raw] : table.values) {
    if (name == chosen_by) continue;
    const std::string heading = name + ".";
    const auto is_under = [&](const Key& key) { return key.name.starts_with(heading); };
    const auto child = std::ranges::find_if(keys, is_under);
    if (raw.is_empty_table && (child != keys.end() || name == "options")) continue;
    if (child != keys.end()) {
      throw InputError(raw.origin,
                       fmt::format("{} must be a table, of keys such as {}", name, child->name));
    }
    const Key* key = FindKey(keys, name);
    if (key == nullptr) throw UnknownWord(raw.origin, "key", name, NamesOf(keys, &Key::name));
    if (raw.is_empty_table || (key->type == ValueType::kText && !raw.all_strings)) {
      throw InputError(raw.origin, fmt::format("{} must be {}", name,
                                               raw.is_empty_table ? "a value, not a table"
                                                                  : "a string, in quotes"));
    }
    values.Set(name, ParseValue(*key, raw.members, raw.origin));
  }
  return values;
}

const FaultKind& ChooseKind(const RawTable& table, const Vocabulary& system) {
  return system.faults[Choose(table, "kind", NamesOf(system.faults, &FaultKind::name))];
}

std::string FormatTable(const Settings& values, std::span<const Key> keys,
                        std::string_view heading = "") {
  std::string text;
  for (const Key& key : keys) {
    const size_t dot = key.name.find('.');
    const std::string_view key_heading =
        std::string_view(key.name).substr(0, dot == std::string::npos ? 0 : dot);
    if (key_heading != heading || !values.Has(key.name)) continue;
    text +=
        fmt::format("{} = {}\n", key.name.substr(dot + 1), FormatValue(key, values.Get(key.name)));
  }
  return text;
}

std::string FormatFault(const FaultTable& table, std::span<const Key> keys) {
  const std::string kind = table.kind ? fmt::format("kind = \"{}\"\n", table.kind->name) : "";
  return kind + FormatTable(table.values, keys);
}

std::vector<FaultTable> ReadFaults(const Document& document, const Vocabulary& system) {
  std::vector<FaultTable> faults;
  std::map<std::string, int> repeats;
  for (const RawTable& raw : document.faults) {
    FaultTable fault{.kind = &ChooseKind(raw, system), .origin = raw.origin};
    const std::vector<Key> keys = KeysOfFault(system, *fault.kind);
    fault.values = ReadTable(raw, keys, "kind");
    if (fault.values.Has("id")) {
      fault.id = fault.values.Word("id");
    } else {
      fault.id = fmt::format("{}-{:06x}", fault.kind->name, Hash(FormatFault(fault, keys)) >> 40);
      if (const int repeat = ++repeats[fault.id]; repeat > 1)
        fault.id += fmt::format("-{}", repeat);
    }
    faults.push_back(std::move(fault));
  }
  return faults;
}

Step ReadStep(const RawTable& raw, const Vocabulary& system, size_t number) {
  const auto shape = std::ranges::find_if(
      StepShapes(), [&](const StepShape& each) { return raw.values.contains(each.lead); });
  if (shape == StepShapes().end()) {
    throw InputError(raw.origin, "a step needs one of kind, wait, do, undo, sleep and as");
  }
  Step step{.action = shape->action, .table = {.origin = raw.origin}};
  if (step.action == Step::Action::kFault) step.table.kind = &ChooseKind(raw, system);
  step.table.values = ReadTable(raw, KeysOfStep(system, step), "kind");
  step.table.id =
      step.table.values.Has("id") ? step.table.values.Word("id") : fmt::format("step-{}", number);
  return step;
}

}  // namespace

std::optional<uint64_t> Scenario::seed() const {
  return values.Has("seed") ? std::optional<uint64_t>(values.Integer("seed")) : std::nullopt;
}

std::vector<Key> KeysOfFault(const Vocabulary& system, const FaultKind& kind) {
  std::vector<Key> keys = TriggerKeys();
  for (Key& key : FaultKeys(kind)) keys.push_back(std::move(key));
  return system.WithWords(std::move(keys));
}

std::vector<Key> KeysOfStep(const Vocabulary& system, const Step& step) {
  std::vector<Key> keys;
  if (step.action == Step::Action::kFault) keys = FaultKeys(*step.table.kind);
  if (step.action == Step::Action::kOperation) keys = system.operation_keys;
  const StepShape& shape = *std::ranges::find(StepShapes(), step.action, &StepShape::action);
  for (Key& key : StepKeys()) {
    if (key.name == shape.lead || std::ranges::contains(shape.others, key.name)) {
      keys.push_back(std::move(key));
    }
  }
  return system.WithWords(std::move(keys));
}

Scenario ParseScenario(const Document& document, std::span<const Vocabulary* const> systems) {
  Scenario scenario;
  scenario.system = systems[Choose(document.top, "system", NamesOf(systems, &Vocabulary::name))];
  const Vocabulary& system = *scenario.system;
  scenario.values = ReadTable(document.top, system.WithWords(system.keys), "system");
  scenario.faults = ReadFaults(document, system);
  for (const RawTable& raw : document.steps) {
    scenario.steps.push_back(ReadStep(raw, system, scenario.steps.size() + 1));
  }
  CrossCheck(scenario);
  return scenario;
}

std::string FormatScenario(const Scenario& scenario) {
  const Vocabulary& system = *scenario.system;
  std::string text = fmt::format("system = {}\n", QuoteToml(system.name));
  text += FormatTable(scenario.values, system.keys);

  std::vector<std::string> headings;
  for (const auto& [name, value] : scenario.values.values()) {
    const std::string heading = name.substr(0, name.find('.'));
    if (heading == name || (!headings.empty() && headings.back() == heading)) continue;
    headings.push_back(heading);
    text += fmt::format("\n[{}]\n{}", heading, FormatTable(scenario.values, system.keys, heading));
  }
  for (const FaultTable& fault : scenario.faults) {
    text += "\n[[fault]]\n" + FormatFault(fault, KeysOfFault(system, *fault.kind));
  }
  for (const Step& step : scenario.steps) {
    text += "\n[[step]]\n" + FormatFault(step.table, KeysOfStep(system, step));
  }
  return text;
}

}  // namespace faultline::sim
