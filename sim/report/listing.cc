#include "sim/report/listing.h"

#include <map>
#include <set>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/env/instrumentation.h"
#include "sim/report/text.h"
#include "sim/scenario/common_keys.h"
#include "sim/scenario/input_error.h"

namespace faultline::sim {
namespace {

constexpr size_t kNameColumns = 34;

using Systems = std::vector<const SystemSpec*>;

std::string Row(size_t indent, std::string_view name, std::string_view meaning) {
  const std::string head = std::string(indent, ' ') + std::string(name);
  const std::string gap = head.size() < kNameColumns ? std::string(kNameColumns - head.size(), ' ')
                                                     : "\n" + std::string(kNameColumns, ' ');
  return head + gap + Wrap(meaning, kNameColumns) + "\n";
}

std::string Typed(const Key& key, std::span<const std::string> members) {
  return FormatValue(key, ParseValue(key, members, "default"));
}

std::string Meaning(const Key& key) {
  std::string meaning = key.summary;
  if (!key.words.empty()) meaning += fmt::format(" One of: {}.", fmt::join(key.words, ", "));
  if (!key.fallback.empty()) meaning += fmt::format(" Default: {}.", Typed(key, key.fallback));
  return meaning;
}

std::string KeyRows(std::span<const Key> keys, size_t indent) {
  std::string text;
  for (const Key& key : keys) text += Row(indent, key.name, Meaning(key));
  return text;
}

// Each block comes once, under the names of the systems that have it. Those of all come first.
template <typename BlocksOf>
std::string SharedThenOwn(const Systems& systems, BlocksOf blocks_of) {
  std::vector<std::string> blocks;
  std::map<std::string, std::vector<std::string>> owners;
  for (const SystemSpec* system : systems) {
    for (const std::string& block : blocks_of(*system)) {
      if (!owners.contains(block)) blocks.push_back(block);
      owners[block].push_back(system->name);
    }
  }
  std::map<std::pair<size_t, std::string>, std::string> sections;
  for (const std::string& block : blocks) {
    const std::vector<std::string>& names = owners[block];
    const size_t lacking = systems.size() - names.size();
    sections[{lacking, lacking == 0 ? "" : fmt::format("\nOn {}:\n", fmt::join(names, ", "))}] +=
        block;
  }
  std::string text;
  for (const auto& [heading, section] : sections) text += heading.second + section;
  return text;
}

std::string ListSystems(const Systems& systems) {
  std::string text;
  for (const SystemSpec* system : systems) {
    text += Row(0, system->name, system->summary);
    if (system->messages.empty()) continue;
    text += Row(2, "messages", fmt::format("{}", fmt::join(system->messages, ", ")));
  }
  return text;
}

std::string OpeningComment(std::string_view text) {
  std::vector<std::string> lines;
  for (const auto line : absl::StrSplit(absl::string_view(text.data(), text.size()), '\n')) {
    if (line.size() < 3 || line[0] != '#') break;
    lines.emplace_back(line.substr(2));
  }
  return fmt::format("{}", fmt::join(lines, " "));
}

std::string ListScenarios(const Catalog& catalog, const SystemSpec* only) {
  std::string text;
  for (const auto& [name, content] : catalog.built_ins()) {
    if (only != nullptr && catalog.Parse(content, std::string(name)).system != only) continue;
    text += Row(0, name, OpeningComment(content));
  }
  return text;
}

std::string ListFaults(const Systems& systems) {
  const std::string kinds = SharedThenOwn(systems, [](const SystemSpec& system) {
    std::vector<std::string> blocks;
    blocks.reserve(system.faults.size());
    for (const FaultKind& kind : system.faults) {
      blocks.push_back(Row(0, kind.name, kind.summary) + KeyRows(kind.keys, 2));
    }
    return blocks;
  });
  return "Every [[fault]] takes:\n" + KeyRows(TriggerKeys(), 2) + KeyRows(FaultKeys({}), 2) +
         "\nKinds:\n" + kinds;
}

template <typename Kind>
std::string MarkRows(const Systems& systems,
                     std::vector<std::string> (Vocabulary::*names)() const) {
  std::set<std::string> all;
  for (const SystemSpec* system : systems) {
    for (std::string& name : (system->*names)()) all.insert(std::move(name));
  }
  std::string text;
  for (const std::string& name : all) text += Row(2, name, Kind::Find(name)->summary());
  return text;
}

std::string ListKeys(const Systems& systems, std::vector<Key> Vocabulary::* keys) {
  return SharedThenOwn(systems, [keys](const SystemSpec& system) {
    std::vector<std::string> blocks;
    for (const Key& key : system.*keys) blocks.push_back(KeyRows({&key, 1}, 0));
    return blocks;
  });
}

std::string CommentedKeys(const SystemSpec& system, const std::string& heading) {
  std::string text = fmt::format("\n[{}]\n", heading);
  for (const Key& key : system.keys) {
    if (!key.name.starts_with(heading + ".") || key.fallback.empty()) continue;
    text += fmt::format("# {}\n# {} = {}\n",
                        absl::StrReplaceAll(Wrap(key.summary, 2), {{"\n ", "\n#"}}),
                        key.name.substr(heading.size() + 1), Typed(key, key.fallback));
  }
  return text;
}

}  // namespace

std::string Listing(const Catalog& catalog, std::string_view topic, const SystemSpec* only) {
  Systems systems;
  for (const SystemSpec& system : catalog.systems()) {
    if (only == nullptr || only == &system) systems.push_back(&system);
  }
  if (topic == "systems") return ListSystems(systems);
  if (topic == "scenarios") return ListScenarios(catalog, only);
  if (topic == "faults") return ListFaults(systems);
  if (topic == "options") return ListKeys(systems, &Vocabulary::keys);
  if (topic == "workloads") {
    std::string text;
    for (const CrashWorkload& each : catalog.crash_workloads())
      text += Row(0, each.name, each.summary);
    return text;
  }
  if (topic == "probes") {
    return "Probes:\n" + MarkRows<Probe>(systems, &Vocabulary::Probes) + "\nBuggify sites:\n" +
           MarkRows<Buggify>(systems, &Vocabulary::Sites);
  }
  if (topic != "steps") {
    throw UnknownWord("list", "topic", topic,
                      std::vector<std::string>(kListTopics.begin(), kListTopics.end()));
  }
  return Row(0, "kind", "Start a fault now, with the keys of `list faults` but not its timing.") +
         KeyRows(StepKeys(), 0) + ListKeys(systems, &Vocabulary::operation_keys);
}

std::string StarterScenario(const SystemSpec& system) {
  std::string text =
      fmt::format(R"(# A node keeps losing power. Say here what your scenario must show.
# The commands `list options`, `list faults`, `list probes` and `list steps` explain every key.
# A list picks one of its members, and "2..8" or "1s..3s" is a range.
system = {}
duration = "10s"

# Each seed adds its own subset of all faults, and draws the knobs that are left unset.
# swarm = true

[[fault]]
kind = "power-loss"
target = "any"      # or leader, follower, minority, majority, all, "n1"
every = "1s..3s"    # or at = "5s", or on = "PROBE"
for = "100ms..1s"   # then it restarts

[expect]
reach = []          # probes that some seed must hit

# The values below are the defaults.)",
                  QuoteToml(system.name));
  for (const auto* heading : {"cluster", "workload", "options", "network", "disk", "recovery"}) {
    text += CommentedKeys(system, heading);
  }
  return text;
}

}  // namespace faultline::sim
