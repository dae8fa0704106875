#include "sim/fault/targets.h"

#include <algorithm>

#include <fmt/core.h>

#include "sim/scenario/node_names.h"

namespace faultline::sim {

Value ServerNames(std::span<const NodeId> servers) {
  Value value;
  for (const NodeId server : servers) value.members.push_back({.word = fmt::format("{}", server)});
  return value;
}

bool Targets::Fits(const std::string& word, NodeId server) const {
  if (word == "leader") return server == subject_.Leader();
  if (word == "follower") return server != subject_.Leader();
  if (const std::optional<NodeId> named = ParseServerName(word)) return server == *named;
  if (const auto bound = names_.find(word); bound != names_.end()) {
    return std::ranges::contains(bound->second, server);
  }
  return word != "clients";
}

size_t Targets::Quota(const std::string& word) const {
  const size_t servers = cluster_.servers().size();
  if (word == "any" || word == "follower") return 1;
  if (word == "minority") return (servers - 1) / 2;
  if (word == "majority") return servers / 2 + 1;
  return servers;
}

bool Targets::IsEligible(const Query& query, NodeId server) const {
  return (query.include_down || cluster_.server(server).up()) &&
         std::ranges::none_of(query.except, [&](const auto& word) { return Fits(word, server); });
}

bool Targets::Admits(const Query& query, NodeId server) const {
  return IsEligible(query, server) &&
         std::ranges::any_of(query.words, [&](const auto& word) { return Fits(word, server); });
}

std::vector<NodeId> Targets::Resolve(const Query& query, Random& random) const {
  std::vector<NodeId> chosen;
  for (const std::string& word : query.words) {
    std::vector<NodeId> candidates;
    for (const NodeId server : cluster_.servers()) {
      if (Fits(word, server) && IsEligible(query, server) &&
          !std::ranges::contains(chosen, server)) {
        candidates.push_back(server);
      }
    }
    if (candidates.size() > Quota(word)) {
      random.Shuffle(candidates);
      candidates.resize(Quota(word));
    }
    chosen.insert(chosen.end(), candidates.begin(), candidates.end());
  }
  return chosen;
}

void Targets::Bind(const std::string& name, std::vector<NodeId> servers) {
  names_[name] = std::move(servers);
}

}  // namespace faultline::sim
