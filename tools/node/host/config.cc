#include "tools/node/host/config.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <map>
#include <random>

#include <fmt/format.h>

#include "core/env/hash.h"
#include "sim/scenario/input_error.h"
#include "sim/scenario/input_file.h"
#include "sim/scenario/node_names.h"
#include "sim/scenario/plan.h"

namespace faultline::node {
namespace {

// Below the connections that a server takes.
constexpr int64_t kMostStressClients = 1000;
constexpr int64_t kMostStressReaders = 16;

// clang-format off
std::vector<sim::Key> OwnKeys() {
  return {
      {.name = "cluster.name", .type = sim::ValueType::kText},
      {.name = "cluster.addresses", .type = sim::ValueType::kText, .draw = sim::Draw::kAll},
      {.name = "cluster.data", .type = sim::ValueType::kText, .fallback = {"."}},
      {.name = "unsafe", .type = sim::ValueType::kFlag, .fallback = {"false"}},
      {.name = "duration", .type = sim::ValueType::kDuration, .min = 1},
  };
}
// clang-format on

sim::Vocabulary VocabularyOf(const sim::SystemSpec& spec) {
  sim::Vocabulary vocabulary{.name = spec.name, .keys = OwnKeys()};
  for (const sim::Key& key : spec.keys) {
    if (key.name.starts_with("options.") || key.name.starts_with("workload.") ||
        key.name.starts_with("cluster.") || key.name == "recovery.within") {
      vocabulary.keys.push_back(key);
    }
  }
  for (sim::Key& key : vocabulary.keys) {
    if (key.draw == sim::Draw::kOnce) key.draw = sim::Draw::kNever;
    // Under overwrites, longer costs much disk, and saves a laggard only a copy of the entity.
    if (key.name == "options.plog.retention") key.fallback = {"60s"};
  }
  // A real cluster is far faster than a simulated one, and takes longer to restart.
  const std::map<std::string, std::string> defaults = {{"workload.clients", "16"},
                                                       {"workload.keys", "64"},
                                                       {"workload.think", "0s"},
                                                       {"workload.timeout", "10s"}};
  for (const auto& [name, value] : defaults) vocabulary.key(name).fallback = {value};
  vocabulary.key("workload.clients").min = 1;
  vocabulary.key("workload.clients").max = kMostStressClients;
  vocabulary.key("workload.readers").max = kMostStressReaders;
  return vocabulary;
}

// The swarm draws every safe word, and no other.
void RefuseUnsafeOptions(const sim::Scenario& scenario) {
  if (scenario.values.Has("unsafe") && scenario.values.Flag("unsafe")) return;
  for (const sim::Key& key : scenario.system->keys) {
    if (key.type != sim::ValueType::kWord || !scenario.values.Has(key.name)) continue;
    const std::string& word = scenario.values.Word(key.name);
    if (std::ranges::count(key.fallback, word) + std::ranges::count(key.swarm, word) > 0) continue;
    throw sim::InputError(scenario.values.Get(key.name).origin,
                          fmt::format("{} = \"{}\" can lose writes or give wrong answers; to allow "
                                      "that, put `unsafe = true` before the first heading",
                                      key.name, word));
  }
}

std::vector<posix::Address> ReadAddresses(const sim::Value& list) {
  std::vector<posix::Address> addresses;
  for (const sim::Member& member : list.members) {
    const auto address = posix::Address::Parse(sim::FoldWord(member.word));
    if (!address) {
      throw sim::InputError(
          list.origin,
          fmt::format("{} is no address; write a port on loopback, as \"7001\", or one "
                      "IP address and a port, as \"10.0.0.5:7001\"",
                      sim::QuoteToml(member.word)));
    }
    if (std::ranges::contains(addresses, *address)) {
      throw sim::InputError(list.origin, "two nodes have the address " + address->ToString());
    }
    addresses.push_back(*address);
  }
  return addresses;
}

// Unless the file says otherwise, every node with an address is a founder.
void CountFounders(sim::Scenario& scenario, const System& system) {
  const sim::Value& list = scenario.values.Get("cluster.addresses");
  sim::Key count = *sim::FindKey(scenario.system->keys, "cluster.nodes");
  count.name = "the number of addresses";
  const std::string listed = std::to_string(list.members.size());
  const sim::Value all = sim::ParseValue(count, {&listed, 1}, list.origin);
  if (!scenario.values.Has("cluster.nodes")) scenario.values.Set("cluster.nodes", all);

  const sim::Value& founders = scenario.values.Get("cluster.nodes");
  if (founders.Most() > all.Most() || (founders.Most() < all.Most() && !system.adds_servers)) {
    throw sim::InputError(founders.origin, fmt::format("cluster.nodes is {}, but there are {} "
                                                       "addresses",
                                                       founders.Most(), listed));
  }
}

}  // namespace

Config ParseConfig(std::span<const System> systems, std::string_view text, const std::string& file,
                   Words overrides) {
  sim::Document document = sim::ParseDocument(text, file);
  for (const std::string& assignment : overrides) sim::ApplyOverride(document, assignment);
  for (const auto* tables : {&document.faults, &document.steps}) {
    if (tables->empty()) continue;
    throw sim::InputError(tables->front().origin, "faults and steps belong in a scenario");
  }
  std::deque<sim::Vocabulary> vocabularies;
  std::vector<const sim::Vocabulary*> choices;
  for (const System& system : systems) {
    choices.push_back(&vocabularies.emplace_back(VocabularyOf(system.spec)));
  }
  sim::Scenario scenario = sim::ParseScenario(document, choices);
  for (const char* name : {"cluster.name", "cluster.addresses"}) {
    if (scenario.values.Has(name)) continue;
    throw sim::InputError(document.top.origin, fmt::format("`{}` is missing", name));
  }
  if (scenario.values.Word("cluster.name").empty()) {
    throw sim::InputError(scenario.values.Get("cluster.name").origin, "cluster.name is empty");
  }
  RefuseUnsafeOptions(scenario);

  Config config{.system = &systems[std::ranges::find(choices, scenario.system) - choices.begin()],
                .file = file,
                .addresses = ReadAddresses(scenario.values.Get("cluster.addresses"))};
  CountFounders(scenario, *config.system);
  while (config.servers.size() < config.addresses.size()) {
    config.servers.push_back(ServerId(static_cast<uint32_t>(config.servers.size() + 1)));
  }
  config.settings = sim::DrawSettings(scenario, /*seed=*/0);
  return config;
}

Config LoadConfig(std::span<const System> systems, const std::string& file, Words overrides) {
  return ParseConfig(systems, sim::ReadInputFile(file, sim::kMaxScenarioBytes), file, overrides);
}

NodeId Config::ServerNamed(std::string_view name) const {
  const std::optional<NodeId> server = sim::ParseServerName(sim::FoldWord(name));
  if (server && NumberOf(*server) <= servers.size()) return *server;
  throw sim::InputError(file, fmt::format("there is no node {}; the addresses are of {}",
                                          sim::QuoteToml(name), fmt::join(servers, ", ")));
}

std::filesystem::path Config::DirectoryOf(NodeId server) const {
  return (std::filesystem::path(file).parent_path() / settings.Word("cluster.data") /
          fmt::format("{}", server))
      .lexically_normal();
}

std::string Config::Identity() const {
  return fmt::format("system = \"{}\"\ncluster.name = {}\ncluster.nodes = {}\n", system->spec.name,
                     sim::QuoteToml(settings.Word("cluster.name")),
                     settings.Integer("cluster.nodes"));
}

posix::NetworkOptions Config::NetworkOf(NodeId self) const {
  // Leases rest on one timeout for all. It is no part of the identity, so that it can be changed.
  constexpr std::string_view kTimeout = "options.raft.election_timeout";
  const std::string agreed =
      settings.Has(kTimeout) ? std::to_string(settings.Integer(kTimeout)) : "";
  return {.cluster = Hash(Identity() + agreed), .self = self, .servers = addresses};
}

NodeId NewClientId() {
  std::random_device device;
  return ClientId(std::uniform_int_distribution<uint32_t>(
      1, std::numeric_limits<uint32_t>::max() - kClientIdBase)(device));
}

}  // namespace faultline::node
