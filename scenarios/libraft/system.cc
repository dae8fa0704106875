#include "scenarios/libraft/system.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "core/env/instrumentation.h"

namespace faultline::libraft_binding {
namespace {

const Probe kLeaderElected("libraft.leader-elected", "A node has become the leader.");

constexpr std::array kStateNames = {"shut down", "follower", "candidate", "leader"};
constexpr std::array kRoleSuffixes = {"(standby)", "", "(spare)"};

}  // namespace

std::span<const raft_server> MembersOf(const ::raft& state) {
  return {state.configuration.servers, state.configuration.n};
}

LibraftSystem::LibraftSystem(sim::Context& context, const Options& options)
    : context_(context),
      options_(options),
      elections_(context.kernel()),
      states_(context.kernel()),
      workload_(context, [this](Env& env, sim::KvCaller& caller) {
        return std::make_unique<scenarios::ClientDriver>(env, kv::ClientOptions(),
                                                         context_.cluster().servers(), caller);
      }) {}

std::unique_ptr<Process> LibraftSystem::Boot(Env& env) {
  auto server = std::make_unique<Server>(env, options_, static_cast<Monitor&>(*this));
  servers_[env.self()] = server.get();
  return server;
}

void LibraftSystem::OnState(NodeId node, const ::raft& state) {
  if (state.state == RAFT_LEADER && leaders_.emplace(state.current_term, node).second) {
    kLeaderElected.Hit();
    elections_.OnLeader(node, state.current_term);
  }
  // No call of ours fails at once, so libraft has met something that it holds impossible.
  if (state.state == RAFT_UNAVAILABLE) {
    context_.kernel().Fail({sim::FailureKind::kInvariant, "stays-available",
                            fmt::format("libraft on {} has shut itself down", node)});
  }
}

void LibraftSystem::OnApplied(NodeId node, raft_index index, uint64_t digest) {
  states_.OnApplied(node, index, digest);
}

const ::raft* LibraftSystem::StateOf(NodeId node) const {
  return servers_.contains(node) ? ServerOf(node).state() : nullptr;
}

NodeId LibraftSystem::Leader() const {
  for (const auto& [term, node] : std::views::reverse(leaders_)) {
    const ::raft* state = StateOf(node);
    if (state != nullptr && state->state == RAFT_LEADER && state->current_term == term) return node;
  }
  return NodeId::kNone;
}

// Once the members have changed, a majority of the servers may be no quorum.
std::vector<NodeId> LibraftSystem::ChooseQuorum(std::vector<NodeId> servers, Random& random) {
  return members_changed_ ? servers : System::ChooseQuorum(servers, random);
}

std::string LibraftSystem::Lagging(std::span<const NodeId> healed) {
  const NodeId leader = Leader();
  if (leader == NodeId::kNone) return "there is no leader";
  // A leader that was not healed may be unable to reach some of those that were.
  if (!std::ranges::contains(healed, leader)) return "";
  const raft_index committed = StateOf(leader)->commit_index;
  for (const raft_server& member : MembersOf(*StateOf(leader))) {
    const NodeId node = ServerId(static_cast<uint32_t>(member.id));
    if (member.role == RAFT_SPARE || !std::ranges::contains(healed, node)) continue;
    const ::raft* state = StateOf(node);
    if (state == nullptr) return fmt::format("{} is not running", node);
    if (state->last_applied < committed) {
      return fmt::format("{} has applied {} of its leader's {} entries", node, state->last_applied,
                         committed);
    }
  }
  return "";
}

std::vector<std::string> LibraftSystem::Status() {
  std::vector<std::string> lines;
  for (const NodeId node : context_.cluster().servers()) {
    const ::raft* state = StateOf(node);
    std::string& line = lines.emplace_back(fmt::format("{}: ", node));
    if (state == nullptr) {
      line += "not running";
      continue;
    }
    line += fmt::format("{} in term {}, stored {}, committed {}, applied {}, members",
                        kStateNames.at(state->state), state->current_term, state->last_stored,
                        state->commit_index, state->last_applied);
    for (const raft_server& member : MembersOf(*state)) {
      line += fmt::format(" {}{}", member.address, kRoleSuffixes.at(member.role));
    }
  }
  return lines;
}

}  // namespace faultline::libraft_binding
