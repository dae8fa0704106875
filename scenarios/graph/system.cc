#include "scenarios/graph/system.h"

#include <algorithm>

#include <fmt/format.h>

#include "scenarios/graph/kv_driver.h"
#include "scenarios/graph/options.h"
#include "scenarios/raft_kv/system.h"

namespace faultline::graph_binding {
namespace {

constexpr size_t kMostStatusLines = 40;

std::string GroupName(raft::GroupId group) {
  return group == placement::kDriverGroup
             ? "the placement driver"
             : fmt::format("partition {}", placement::GroupNumber(group));
}

}  // namespace

GraphSystem::GraphSystem(sim::Context& context)
    : context_(context),
      options_(ServerOptionsOf(context.settings())),
      leader_of_driver_(context.settings().Word("options.leader_of") == "placement"),
      placement_(context.kernel()),
      budget_(options_.placement.min_stores),
      drifts_(options_.replica.raft.max_drift_ppm),
      workload_(context, context.cluster().servers(), [this] { return LatestTime(); }) {}

std::unique_ptr<Process> GraphSystem::Boot(Env& env) {
  for (const NodeId node : std::span(context_.cluster().servers()).subspan(nodes_.size())) {
    nodes_.emplace_back(*this, node);
  }
  Node& node = nodes_[NumberOf(env.self()) - 1];
  auto server = std::make_unique<graph::Server>(env, options_, node);
  node.server = server.get();
  return server;
}

void GraphSystem::Node::OnStoreState(placement::StoreState /*before*/, const placement::Map& map) {
  system.placement_.OnMap(map);
}

void GraphSystem::Node::OnPartition(placement::PartitionId partition,
                                    const graph::Descriptor& descriptor) {
  system.placement_.OnPartition(id, partition, descriptor);
}

replica::Listener& GraphSystem::Node::ForReplica(raft::GroupId group,
                                                 const raft::Configuration& founders) {
  const auto no_writes = [](raft::LogIndex) { return std::vector<std::string>(); };
  scenarios::GroupChecker& checker =
      system.groups_
          .try_emplace(group, system.context_.kernel(), founders, no_writes, GroupName(group))
          .first->second;
  if (system.drifts_.exceeded()) checker.ExemptLeases();
  const auto digest = [this, group] {
    return group == placement::kDriverGroup ? Hash(placement::EncodeMap(server->driver()->map()))
                                            : server->shard(group)->machine().digest();
  };
  return watches.try_emplace(group, checker, id, digest).first->second;
}

graph::Server* GraphSystem::ServerOf(NodeId node) const {
  const size_t place = NumberOf(node) - size_t{1};
  return place < nodes_.size() ? nodes_[place].server : nullptr;
}

const raft::Raft* GraphSystem::RaftOf(NodeId node, raft::GroupId group) const {
  graph::Server* server = ServerOf(node);
  if (server == nullptr) return nullptr;
  if (const graph::Shard* shard = server->shard(group)) return shard->raft();
  const bool drives = group == placement::kDriverGroup && server->driver() != nullptr;
  return drives ? server->driver()->replica().raft() : nullptr;
}

NodeId GraphSystem::LeaderOf(raft::GroupId group) const {
  return scenarios::LeaderAmong(context_.cluster().servers(),
                                [&](NodeId node) { return RaftOf(node, group); });
}

const placement::Map& GraphSystem::LatestMap() const {
  static const placement::Map none;
  const placement::Map* latest = &none;
  for (const Node& node : nodes_) {
    if (node.server != nullptr && node.server->map().version > latest->version) {
      latest = &node.server->map();
    }
  }
  return *latest;
}

NodeId GraphSystem::Leader() const {
  if (leader_of_driver_) return LeaderOf(placement::kDriverGroup);
  const placement::Partition* owner = LatestMap().OwnerOf(CodeOfKey(0));
  return owner != nullptr ? LeaderOf(owner->id) : NodeId::kNone;
}

bool GraphSystem::MayDamage(NodeId node, const sim::Damage& damage) {
  return budget_.Allow(node, context_.cluster().server(node).disk(), damage);
}

void GraphSystem::OnDrift(sim::Firing& firing) {
  drifts_.OnDrift(firing);
  if (!drifts_.exceeded()) return;
  for (auto& [group, checker] : groups_) checker.ExemptLeases();
}

graph::Timestamp GraphSystem::LatestTime() {
  for (const NodeId node : context_.cluster().servers()) {
    const WallTime shown = context_.cluster().server(node).clock().WallNow();
    latest_time_ = std::max(latest_time_, graph::TimestampOf(shown));
  }
  return latest_time_;
}

// Shards move, so only all the stores but one are sure to stay a quorum of every group.
std::vector<NodeId> GraphSystem::ChooseQuorum(std::vector<NodeId> servers, Random& random) {
  // The first allocation may need every store.
  if (LatestMap().partitions.empty()) return servers;
  std::vector<NodeId> spare = servers;
  std::erase_if(spare, [&](NodeId node) { return !budget_.MayHarm(node) || budget_.lost(node); });
  if (!spare.empty()) std::erase(servers, random.Pick(spare));
  return servers;
}

std::string GraphSystem::Lagging(std::span<const NodeId> healed) {
  // A store that stays faulty may hold up a move for good. Every partition must still answer.
  if (healed.size() < context_.cluster().servers().size()) return "";
  if (std::string behind = Behind(placement::kDriverGroup, options_.drivers); !behind.empty()) {
    return behind;
  }
  const placement::Map& map = ServerOf(LeaderOf(placement::kDriverGroup))->driver()->map();
  std::string wrong = Unplaced(map);
  for (const placement::Partition& partition : map.partitions) {
    if (wrong.empty() && !partition.merged()) wrong = Behind(partition.id, partition.voters);
  }
  return wrong;
}

std::string GraphSystem::Unplaced(const placement::Map& map) const {
  using placement::StoreState;
  size_t usable = 0;
  for (const NodeId node : context_.cluster().servers()) {
    const StoreState state = map.StateOf(node);
    if (budget_.lost(node) || state == StoreState::kTombstone) continue;
    if (state != StoreState::kUp) return fmt::format("{} is still {}", node, NameOf(state));
    if (ServerOf(node) == nullptr || ServerOf(node)->map().version < map.version) {
      return fmt::format("{} lacks map {}", node, map.version);
    }
    ++usable;
  }
  if (map.balancing) return "shards are still being balanced";
  const auto lost = [&](NodeId node) { return budget_.lost(node); };
  for (const placement::Partition& partition : map.partitions) {
    const std::string name = GroupName(partition.id);
    if (partition.reshaping()) return name + " is still being split or merged";
    if (partition.moving()) return name + " is still being moved";
    if (usable >= partition.voters.size() && std::ranges::any_of(partition.voters, lost)) {
      return name + " still counts on a store that is lost";
    }
  }
  return "";
}

std::string GraphSystem::Behind(raft::GroupId group, const std::vector<NodeId>& voters) const {
  const NodeId leader = LeaderOf(group);
  if (leader == NodeId::kNone) return GroupName(group) + " has no leader";
  const raft::State& state = RaftOf(leader, group)->state();
  if (state.configuration() != raft::Configuration{.voters = voters}) {
    return fmt::format("{} has members {}, and should have {}", GroupName(group),
                       state.configuration().ToString(), fmt::join(voters, " "));
  }
  for (const NodeId node : voters) {
    if (budget_.lost(node)) continue;
    const std::string behind = scenarios::Behind(node, RaftOf(node, group), state);
    if (!behind.empty()) return fmt::format("in {}, {}", GroupName(group), behind);
  }
  return "";
}

std::vector<std::string> GraphSystem::Status() {
  std::vector<std::string> lines;
  const auto describe = [&](raft::GroupId group, const std::vector<NodeId>& voters) {
    if (lines.size() > kMostStatusLines) return;
    for (const NodeId node : context_.cluster().servers()) {
      const raft::Raft* raft = RaftOf(node, group);
      if (raft == nullptr && !std::ranges::contains(voters, node)) continue;
      lines.push_back(fmt::format("{} on {}: {}", GroupName(group), node,
                                  raft != nullptr ? raft->Describe() : "not running"));
    }
  };
  describe(placement::kDriverGroup, options_.drivers);
  for (const placement::Partition& partition : LatestMap().partitions) {
    if (partition.merged()) continue;
    if (!partition.at_rest() || !Behind(partition.id, partition.voters).empty()) {
      describe(partition.id, partition.voters);
    }
  }
  return lines;
}

}  // namespace faultline::graph_binding
