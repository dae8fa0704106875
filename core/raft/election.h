// Asking for votes, and giving them.
#pragma once

#include <optional>
#include <vector>

#include "core/env/random.h"
#include "core/raft/message.h"
#include "core/raft/state.h"

namespace faultline::raft {

// When to campaign, and when to refuse those who do. It outlives roles and terms.
class ElectionTimer {
 public:
  // A node that has just started may have backed a lease a moment ago, so it starts loyal.
  ElectionTimer(const State& state, Random random);

  void Restart();
  void OnLeaderHeard() { started_ = leader_heard_ = state_.now; }

  // Its own log is then the longest, so it would often win again, only to be stuck again. Until it
  // next applies an entry, it waits long enough for every other node to have had its turn.
  void OnLedInVain() { applied_in_vain_ = state_.applied; }

  bool expired() const;
  bool loyal() const { return state_.now - leader_heard_ < state_.options.election_timeout; }

 private:
  const State& state_;
  Random random_;
  Instant leader_heard_;
  Instant started_;
  Duration timeout_{};
  std::optional<LogIndex> applied_in_vain_;
};

// Whether a log that ends at `candidate` deserves the vote of the node that holds `log`.
bool IsUpToDate(EntryId candidate, const Log& log);

// Answers a request for `term`, which for a real vote is at most the node's own. Returns whether
// it gave a real vote.
bool AnswerVoteRequest(State& state, NodeId from, Term term, const VoteRequest& request,
                       bool loyal);

class Candidate {
 public:
  // Asks every voter. Unless it only polls, it first enters the next term and votes for itself.
  Candidate(State& state, Campaign campaign);

  bool polling() const { return campaign_ == Campaign::kPoll; }

  void OnReply(NodeId from, Term term, const VoteReply& reply);
  bool Won() const;

 private:
  State& state_;
  Campaign campaign_;
  Term term_;
  std::vector<NodeId> backers_;
};

}  // namespace faultline::raft
