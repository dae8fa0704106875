#include "scenarios/raft_kv/group_checker.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace faultline::scenarios {

// Lost entries break the other rules too, in time. Durability goes first, to name the cause.
void GroupChecker::Watch::OnStart(const raft::Vote& vote, const raft::Log& log) {
  log_ = &log;
  term_ = vote.term;
  group_.durability_.OnStart(node_, log);
  OnAppend(log, log.base().index + 1);
}

void GroupChecker::Watch::OnRole(raft::Role role, raft::Term term, NodeId /*leader*/) {
  term_ = term;
  if (group_.kernel_.tracing()) {
    constexpr std::array kRoleNames = {"follower", "pre-candidate", "candidate", "leader"};
    group_.kernel_.Trace({sim::TraceKind::kRole, node_, kRoleNames.at(static_cast<size_t>(role)),
                          fmt::format("term {}", term)});
  }
  if (role != raft::Role::kLeader) return;
  group_.durability_.OnLeader(node_, term, *log_);
  group_.elections_.OnLeader(node_, term);
}

void GroupChecker::Watch::OnVoteSent(const raft::Vote& vote) {
  group_.elections_.OnVoteSent(node_, vote);
}

void GroupChecker::Watch::OnAppend(const raft::Log& log, raft::LogIndex first) {
  group_.log_matching_.OnEntries(node_, log, first, log.last_index());
  CheckOneChangeAtATime(group_.reporter_, node_, log, group_.durability_.committed());
}

void GroupChecker::Watch::OnMend(const raft::Log& log, raft::LogIndex index) {
  group_.log_matching_.OnEntries(node_, log, index, index);
}

void GroupChecker::Watch::OnWritten(const raft::Log& log) {
  group_.durability_.OnWritten(node_, log, being_written_);
}

void GroupChecker::Watch::OnCommit(const raft::Log& log, raft::LogIndex through) {
  group_.durability_.OnCommit(node_, term_, configuration_, log, through);
}

void GroupChecker::Watch::OnSnapshot(const raft::SnapshotInfo& snapshot, const raft::Log& /*log*/) {
  group_.durability_.OnSnapshot(node_, snapshot);
}

void GroupChecker::Watch::OnConfiguration(const raft::Configuration& configuration,
                                          raft::LogIndex index) {
  configuration_ = configuration;
  auto& uncommitted = group_.uncommitted_;
  const std::pair seen(index, configuration);
  if (!std::ranges::contains(uncommitted, seen)) uncommitted.push_back(seen);
  std::erase_if(uncommitted, [&](const auto& each) {
    return each.first <= group_.durability_.committed().index;
  });
}

void GroupChecker::Watch::OnApplied(raft::LogIndex index) {
  group_.states_.OnApplied(node_, index.value, digest_());
}

std::vector<std::vector<NodeId>> GroupChecker::Electorates() const {
  std::vector<std::vector<NodeId>> electorates;
  const auto add = [&](const raft::Configuration& configuration) {
    electorates.push_back(configuration.voters);
    if (configuration.joint()) electorates.push_back(configuration.outgoing);
  };
  add(durability_.configuration());
  for (const auto& [index, configuration] : uncommitted_) {
    if (index > durability_.committed().index) add(configuration);
  }
  return electorates;
}

}  // namespace faultline::scenarios
