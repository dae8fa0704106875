#include "scenarios/raft_kv/system.h"

#include <algorithm>

#include <fmt/core.h>

#include "scenarios/raft_kv/options.h"

namespace faultline::scenarios {
namespace {

// With only a quorum healed, it must get through this many election timeouts in one term.
constexpr int kCalmTimeouts = 6;

// A cas carries two values, and must fit in one entry.
kv::ServerOptions OptionsForWorkload(const sim::Settings& settings) {
  kv::ServerOptions options = ServerOptionsOf(settings);
  size_t& limit = options.replica.raft.max_command_bytes;
  limit = std::max<size_t>(limit, 4 * settings.Integer("workload.value_bytes"));
  return options;
}

}  // namespace

RaftKvSystem::RaftKvSystem(sim::Context& context)
    : context_(context),
      options_(OptionsForWorkload(context.settings())),
      client_options_(ClientOptionsOf(context.settings())),
      group_(context.kernel(), options_.replica.raft.founders,
             [this](raft::LogIndex index) { return writes_.DescribeAfter(index); }),
      budget_(context.settings().Word("damage_budget"), group_,
              options_.replica.raft.founders.voters),
      drifts_(options_.replica.raft.max_drift_ppm),
      workload_(context, [this](Env& env, sim::KvCaller& caller) {
        return std::make_unique<ClientDriver>(env, client_options_, context_.cluster().servers(),
                                              caller, context_.kernel(), writes_);
      }) {}

std::unique_ptr<Process> RaftKvSystem::Boot(Env& env) {
  while (nodes_.size() < NumberOf(env.self())) {
    nodes_.emplace_back(group_, ServerId(static_cast<uint32_t>(nodes_.size() + 1)));
  }
  Node& node = NodeOf(env.self());
  auto server = std::make_unique<kv::Server>(env, options_, node.watch);
  node.server = server.get();
  return server;
}

const raft::Raft* RaftKvSystem::RaftOf(NodeId node) const {
  if (NumberOf(node) > nodes_.size()) return nullptr;
  kv::Server* server = nodes_[NumberOf(node) - 1].server;
  return server != nullptr ? server->replica().raft() : nullptr;
}

NodeId RaftKvSystem::Leader() const {
  return LeaderAmong(context_.cluster().servers(), [this](NodeId node) { return RaftOf(node); });
}

NodeId LeaderAmong(std::span<const NodeId> nodes,
                   absl::FunctionRef<const raft::Raft*(NodeId)> raft_of) {
  const raft::State* best = nullptr;
  for (const NodeId node : nodes) {
    const raft::Raft* raft = raft_of(node);
    if (raft == nullptr || raft->role() != raft::Role::kLeader) continue;
    if (best == nullptr || raft->state().term() > best->term()) best = &raft->state();
  }
  return best != nullptr ? best->self() : NodeId::kNone;
}

bool RaftKvSystem::MayDamage(NodeId node, const sim::Damage& damage) {
  return budget_.Allow(node, context_.cluster().server(node).disk(), damage);
}

void RaftKvSystem::OnDrift(sim::Firing& firing) {
  drifts_.OnDrift(firing);
  if (drifts_.exceeded()) group_.ExemptLeases();
}

std::vector<NodeId> RaftKvSystem::ChooseQuorum(std::vector<NodeId> servers, Random& random) {
  random.Shuffle(servers);
  return budget_.RecoverableQuorum(servers);
}

raft::Term RaftKvSystem::HighestTerm(std::span<const NodeId> nodes) const {
  raft::Term highest;
  for (const NodeId node : nodes) {
    if (const raft::Raft* raft = RaftOf(node)) highest = std::max(highest, raft->state().term());
  }
  return highest;
}

void RaftKvSystem::OnRecovery(std::span<const NodeId> /*healed*/) {
  term_at_recovery_ = HighestTerm(context_.cluster().servers());
}

std::string RaftKvSystem::Lagging(std::span<const NodeId> healed) {
  if (healed.size() < context_.cluster().servers().size()) {
    if (std::string unsettled = Unsettled(healed); !unsettled.empty()) return unsettled;
  }
  const NodeId leader = Leader();
  if (leader == NodeId::kNone) return "there is no leader";
  // A leader that was not healed may be unable to reach some of those that were.
  if (!std::ranges::contains(healed, leader)) return "";
  const raft::State& state = RaftOf(leader)->state();
  if (state.configuration().joint()) {
    return fmt::format("the members are still {}", state.configuration().ToString());
  }
  for (const NodeId node : healed) {
    if (!state.configuration().IsMember(node)) continue;
    if (std::string behind = Behind(node, RaftOf(node), state); !behind.empty()) return behind;
  }
  return "";
}

std::string RaftKvSystem::Unsettled(std::span<const NodeId> healed) {
  const Duration now = context_.kernel().now();
  if (const raft::Term term = HighestTerm(healed); term > latest_term_) {
    latest_term_ = term;
    latest_term_since_ = now;
  }
  if (now - latest_term_since_ >= kCalmTimeouts * options_.replica.raft.election_timeout) return "";
  return fmt::format("elections go on: the term has climbed from {} to {}", term_at_recovery_,
                     latest_term_);
}

std::string Behind(NodeId node, const raft::Raft* raft, const raft::State& leader) {
  if (raft == nullptr) return fmt::format("{} is not running", node);
  const raft::State& state = raft->state();
  if (state.applied < leader.log.last_index()) {
    return fmt::format("{} has applied {} of its leader's {} entries", node, state.applied,
                       leader.log.last_index());
  }
  if (state.log.durable_through() < leader.log.last_index() || state.snapshot_damaged) {
    return fmt::format("{} has no intact copy on disk of all that it has applied", node);
  }
  return "";
}

std::vector<std::string> RaftKvSystem::Status() {
  std::vector<std::string> lines;
  for (const NodeId node : context_.cluster().servers()) {
    const raft::Raft* raft = RaftOf(node);
    lines.push_back(fmt::format("{}: {}", node,
                                raft != nullptr                        ? raft->Describe()
                                : context_.cluster().server(node).up() ? "recovering"
                                                                       : "down"));
  }
  return lines;
}

}  // namespace faultline::scenarios
