#include "storage/graph/routes.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "storage/placement/protocol.h"

namespace faultline::graph {

void Route::PassOver(NodeId store) {
  if (leader != store) return;
  leader = voters[++turn % voters.size()];
  if (leader == store) leader = voters[++turn % voters.size()];
}

Routes::Routes(Env& env, const std::vector<NodeId>& stores, Duration pause)
    : env_(env), stores_(stores), pause_(pause), turn_(env.random().Below(stores.size())) {}

void Routes::Refresh() {
  const Instant now = env_.clock().Now();
  if (now < may_ask_at_) return;
  may_ask_at_ = now + pause_;
  placement::Send(env_.network(), NextStore(), placement::MapQuery{version_});
}

bool Routes::Adopt(const placement::Map& map) {
  if (map.version <= version_) return false;
  version_ = map.version;
  reshapings_.partitions_made = map.partitions.size();
  reshapings_.merges = std::ranges::count_if(map.partitions, &placement::Partition::merged);
  const std::map<Code, Route> old = std::exchange(routes_, {});
  for (const placement::Partition& partition : map.partitions) {
    if (!partition.routed()) continue;
    const auto known = old.find(partition.range.first);
    Route route = known != old.end() ? known->second : Route{.turn = turn_};
    route.partition = partition.id;
    route.epoch = partition.epoch;
    route.codes = partition.range;
    route.voters = partition.voters;
    if (!std::ranges::contains(route.voters, route.leader)) route.PassOver(route.leader);
    routes_[partition.range.first] = std::move(route);
  }
  return true;
}

Route* Routes::OwnerOf(Code code) {
  const auto after = routes_.upper_bound(code);
  if (after == routes_.begin()) return nullptr;
  Route& route = std::prev(after)->second;
  return route.codes.Contains(code) ? &route : nullptr;
}

}  // namespace faultline::graph
