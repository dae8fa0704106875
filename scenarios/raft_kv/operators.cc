#include "scenarios/raft_kv/operators.h"

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "scenarios/raft_kv/system.h"
#include "sim/fault/firing.h"

namespace faultline::scenarios {
namespace {

// Beyond the founders. After that, nodes that have left join again.
constexpr size_t kMostNewServers = 4;

// Null unless there is a leader that can act now.
const raft::Raft* ActiveLeader(sim::Firing& firing) {
  const auto& system = firing.system<RaftKvSystem>();
  const NodeId leader = system.Leader();
  if (leader == NodeId::kNone || firing.cluster().server(leader).paused()) return nullptr;
  return system.RaftOf(leader);
}

void Ask(sim::Firing& firing, NodeId leader,
         absl::FunctionRef<raft::Admission(replica::Replica&)> request) {
  firing.kernel().RunAs(sim::Lane{.id = leader}, [&] {
    const raft::Admission admission = request(firing.system<RaftKvSystem>().ReplicaOf(leader));
    FAULTLINE_ASSERT(admission == raft::Admission::kAccepted);
  });
}

void TransferLeader(sim::Firing& firing) {
  const raft::Raft* raft = ActiveLeader(firing);
  if (raft == nullptr || !raft->MayTransfer()) return;
  const NodeId leader = raft->state().self();
  for (const NodeId target : firing.targets()) {
    if (target == leader || !std::ranges::contains(raft->state().configuration().voters, target))
      continue;
    firing.TookEffect(fmt::format("from {}", leader));
    Ask(firing, leader,
        [&](replica::Replica& replica) { return replica.TransferLeadership(target); });
    return;
  }
}

// Servers that are yet to start, and then those that are no members.
std::vector<NodeId> Newcomers(sim::Firing& firing, const raft::Configuration& current,
                              size_t count) {
  const std::vector<NodeId>& servers = firing.cluster().servers();
  const size_t limit = std::min<size_t>(firing.system<RaftKvSystem>().founders() + kMostNewServers,
                                        raft::kMaxMembers);
  std::vector<NodeId> newcomers;
  for (size_t number = servers.size() + 1; number <= limit; ++number) {
    newcomers.push_back(ServerId(static_cast<uint32_t>(number)));
  }
  for (const NodeId server : servers) {
    if (!current.IsMember(server)) newcomers.push_back(server);
  }
  newcomers.resize(std::min(count, newcomers.size()));
  return newcomers;
}

raft::Configuration Changed(sim::Firing& firing, const raft::Configuration& current) {
  raft::Configuration next = current;
  const auto place = [&](const std::vector<NodeId>& nodes, std::vector<NodeId>* list) {
    for (const NodeId node : nodes) {
      std::erase(next.voters, node);
      std::erase(next.learners, node);
      if (list != nullptr) list->insert(std::ranges::lower_bound(*list, node), node);
    }
  };
  std::vector<NodeId> targets = firing.targets();
  std::erase_if(targets, [&](NodeId node) { return !current.IsMember(node); });
  const auto count = static_cast<size_t>(firing.values().Integer("count"));

  const std::string& change = firing.values().Word("change");
  if (change == "add-voter") place(Newcomers(firing, current, count), &next.voters);
  if (change == "add-learner") place(Newcomers(firing, current, count), &next.learners);
  if (change == "promote") place(current.learners, &next.voters);
  if (change == "demote") place(targets, &next.learners);
  if (change == "remove" || change == "replace") place(targets, nullptr);
  if (change == "replace") place(Newcomers(firing, current, targets.size()), &next.voters);
  return next;
}

void ChangeMembers(sim::Firing& firing) {
  const raft::Raft* raft = ActiveLeader(firing);
  if (raft == nullptr || !raft->MayChangeMembers()) return;
  auto& system = firing.system<RaftKvSystem>();
  const raft::Configuration& current = raft->state().configuration();
  const raft::Configuration next = Changed(firing, current);
  if (next == current || !next.Valid() || !system.budget().PermitsMembers(next)) return;

  firing.TookEffect(next.ToString());
  system.budget().OnMembersProposed(next);
  while (firing.cluster().servers().size() < NumberOf(next.Members().back())) {
    firing.cluster().AddServer(system);
  }
  Ask(firing, raft->state().self(),
      [&](replica::Replica& replica) { return replica.ChangeMembers(next); });
}

}  // namespace

// clang-format off
sim::FaultKind TransferLeaderFault() {
  return {.name = "transfer-leader", .summary = "The leader hands over to the target.",
          .start = TransferLeader, .default_target = "follower", .reaches_down_nodes = true,
          .lasts = false, .swarm_targets = {"follower"}, .swarm_weight = 5};
}

sim::FaultKind ChangeMembersFault() {
  const std::vector<std::string> changes = {"add-voter", "add-learner", "promote",
                                            "demote", "remove", "replace"};
  return {.name = "change-members", .summary = "The leader changes the group's members.",
          .keys = {{.name = "change", .type = sim::ValueType::kWord,
                    .summary = "Add new nodes, promote the learners, or demote, remove or "
                               "replace the targets.",
                    .fallback = changes, .swarm = changes, .words = changes},
                   {.name = "count", .summary = "How many nodes to add.",
                    .fallback = {"1"}, .swarm = {"1", "1..2"}, .min = 1, .max = kMostNewServers}},
          .start = ChangeMembers, .reaches_down_nodes = true, .lasts = false, .adds_servers = true,
          .swarm_targets = {"any", "any", "leader", "minority", "majority"}, .swarm_weight = 6};
}
// clang-format on

}  // namespace faultline::scenarios
