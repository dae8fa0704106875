#include "core/raft/election.h"

#include <algorithm>
#include <tuple>

#include "core/env/instrumentation.h"

namespace faultline::raft {
namespace {

const Probe kVoteGranted("raft.vote-granted", "A node gave its vote, which is not yet durable.");
const Probe kVoteRefused("raft.vote-refused-for-log",
                         "A node refused a vote or pre-vote to a candidate with an older log.");
const Buggify kHastyElection("raft.hasty-election",
                             "The election timeout is the least allowed, so that votes split.");

}  // namespace

ElectionTimer::ElectionTimer(const State& state, Random random)
    : state_(state), random_(random), leader_heard_(state.now) {
  Restart();
}

void ElectionTimer::Restart() {
  const Duration least = state_.options.election_timeout;
  started_ = state_.now;
  timeout_ = kHastyElection.Fires() ? least : random_.Between(least, 2 * least);
}

bool ElectionTimer::expired() const {
  const Duration handicap =
      applied_in_vain_ == state_.applied ? 2 * state_.options.election_timeout : Duration();
  return state_.now - started_ >= timeout_ + handicap;
}

// Damaged entries count: the node did hold them, and may have helped to commit them.
bool IsUpToDate(EntryId candidate, const Log& log) {
  const EntryId last = log.last();
  return std::tie(candidate.term, candidate.index) >= std::tie(last.term, last.index);
}

bool AnswerVoteRequest(State& state, NodeId from, Term term, const VoteRequest& request,
                       bool loyal) {
  const bool up_to_date = IsUpToDate(request.last, state.log);
  if (!up_to_date) kVoteRefused.Hit();

  if (request.campaign == Campaign::kPoll) {
    const bool granted = up_to_date && term > state.term() && !loyal;
    state.outbox.Send(from, granted ? term : state.term(), VoteReply{true, granted});
    return false;
  }
  const bool free = state.vote.candidate == NodeId::kNone || state.vote.candidate == from;
  if (!up_to_date || term != state.term() || !free) {
    state.Send(from, VoteReply{false, false});
    return false;
  }
  state.SetVote({term, from});
  kVoteGranted.Hit();
  state.outbox.Send(from, term, VoteReply{false, true}, state.vote);
  return true;
}

Candidate::Candidate(State& state, Campaign campaign)
    : state_(state), campaign_(campaign), term_(state.term() + 1), backers_{state.self()} {
  std::optional<Vote> backs;
  if (!polling()) {
    backs = Vote{term_, state.self()};
    state.SetVote(*backs);
  }
  for (const NodeId member : state.configuration().Members()) {
    if (member == state.self() || !state.configuration().IsVoter(member)) continue;
    state.outbox.Send(member, term_, VoteRequest{campaign, state.log.last()}, backs);
  }
}

void Candidate::OnReply(NodeId from, Term term, const VoteReply& reply) {
  if (!reply.granted || reply.poll != polling() || term != term_) return;
  if (!std::ranges::contains(backers_, from)) backers_.push_back(from);
}

bool Candidate::Won() const {
  return state_.configuration().HasQuorum(
      [&](NodeId node) { return std::ranges::contains(backers_, node); });
}

}  // namespace faultline::raft
