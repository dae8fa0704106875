#include "core/raft/raft.h"

#include <utility>

#include "core/env/instrumentation.h"
#include "core/raft/repair.h"

namespace faultline::raft {
namespace {

const Probe kPollStarted("raft.pre-vote-started", "A node began to ask whether it could win.");
const Probe kElectionStarted("raft.election-started", "A node entered a new term as a candidate.");
const Probe kLeaderElected("raft.leader-elected", "A node won an election, and has sent nothing.");
const Probe kDamagedLeader("raft.damaged-leader-elected", "A node with damaged entries won.");
const Probe kSteppedDown("raft.leader-stepped-down", "A leader became a follower.");
const Probe kDiskStalled("raft.leader-disk-stalled", "A leader resigned because its disk hangs.");

// In election timeouts.
constexpr int kDiskPatience = 4;

}  // namespace

Raft::Raft(Options options, Recovered recovered, Effects& effects, Listener& listener,
           Random random, Instant now)
    : state_(std::move(options), std::move(recovered), effects, listener, now),
      timer_(state_, random),
      snapshots_(state_),
      role_(std::in_place_type<Follower>, state_, NodeId::kNone),
      issued_vote_(state_.vote),
      stored_vote_(state_.vote),
      issued_snapshot_id_(state_.snapshot.id),
      next_repair_(now) {}

void Raft::Tick(Instant now) {
  state_.now = now;
  if (Leader* leader = std::get_if<Leader>(&role_)) {
    const Duration patience = kDiskPatience * state_.options.election_timeout;
    if (writing_since_ && now - *writing_since_ >= patience) {
      kDiskStalled.Hit();
      BecomeFollower(state_.term(), NodeId::kNone);
    } else {
      leader->OnTick();
    }
  } else if (timer_.expired() && MayCampaign()) {
    BecomeCandidate(Campaign::kPoll);
  }
  snapshots_.OnTick();
  AskForRepairs();
  Settle();
}

void Raft::Receive(NodeId from, const Message& message, Instant now) {
  FAULTLINE_ASSERT(message.group == state_.options.group);
  state_.now = now;
  if (!ObserveTerm(from, message)) return;
  std::visit([&](const auto& body) { Handle(from, message.term, body); }, message.body);
  Settle();
}

bool Raft::ObserveTerm(NodeId from, const Message& message) {
  if (message.term < state_.term()) return true;
  if (const auto* request = std::get_if<VoteRequest>(&message.body)) {
    if (request->campaign == Campaign::kPoll) return true;
    // In its own term too: another message may have raised it, while an older lease still runs.
    if (request->campaign == Campaign::kElection && loyal()) return false;
  }
  if (message.term == state_.term()) return true;
  const auto* reply = std::get_if<VoteReply>(&message.body);
  if (reply != nullptr && reply->poll && reply->granted) return true;
  BecomeFollower(message.term, std::holds_alternative<Append>(message.body) ? from : NodeId::kNone);
  return true;
}

void Raft::Handle(NodeId from, Term term, const VoteRequest& request) {
  blocks_a_candidate_ |= !loyal() && !IsUpToDate(request.last, state_.log);
  if (!AnswerVoteRequest(state_, from, term, request, loyal())) return;
  // A node that was polling for itself now gives the candidate time to win.
  if (role() == Role::kPreCandidate) BecomeFollower(term, NodeId::kNone);
  timer_.Restart();
}

void Raft::Handle(NodeId from, Term term, const VoteReply& reply) {
  if (Candidate* candidate = std::get_if<Candidate>(&role_)) candidate->OnReply(from, term, reply);
}

void Raft::Handle(NodeId from, Term term, const Append& append) {
  if (term < state_.term()) {
    // Only its term matters. The stamp is left out, since the sender may lead this term by now.
    state_.Send(from, AppendRejection{});
    return;
  }
  FAULTLINE_ASSERT(role() != Role::kLeader, "{} also leads term {}", from, term);
  if (leader() != from) BecomeFollower(term, from);
  timer_.OnLeaderHeard();
  std::get<Follower>(role_).OnAppend(append);
}

void Raft::Handle(NodeId from, Term term, const AppendReply& reply) {
  if (Leader* leader = LeaderOf(term)) leader->OnReply(from, reply);
}

void Raft::Handle(NodeId from, Term term, const AppendRejection& rejection) {
  if (Leader* leader = LeaderOf(term)) leader->OnRejection(from, rejection);
}

void Raft::Handle(NodeId /*from*/, Term term, const TimeoutNow& /*order*/) {
  if (term == state_.term() && role() != Role::kLeader && MayCampaign()) {
    BecomeCandidate(Campaign::kTransfer);
  }
}

void Raft::Handle(NodeId from, Term /*term*/, const SnapshotQuery& query) {
  snapshots_.OnQuery(from, query);
}

void Raft::Handle(NodeId from, Term /*term*/, const SnapshotOffer& offer) {
  snapshots_.OnOffer(from, offer);
}

void Raft::Handle(NodeId from, Term /*term*/, const ChunkRequest& request) {
  snapshots_.OnRequest(from, request);
}

void Raft::Handle(NodeId /*from*/, Term /*term*/, const Chunk& chunk) { snapshots_.OnChunk(chunk); }

void Raft::Handle(NodeId from, Term /*term*/, const RepairRequest& request) {
  AnswerRepairRequest(state_, from, request);
}

void Raft::Handle(NodeId from, Term /*term*/, const RepairReply& reply) {
  TakeRepairs(state_, from, reply);
}

void Raft::Handle(NodeId from, Term term, const RepairDenial& denial) {
  if (Leader* leader = LeaderOf(term)) leader->OnDenial(from, denial);
}

template <typename Request>
Admission Raft::AskLeader(Instant now, Request request) {
  Leader* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr) return Admission::kNotLeader;
  state_.now = now;
  const Admission admission = request(*leader);
  Settle();
  return admission;
}

Admission Raft::Propose(std::string_view command, Token token, Instant now) {
  return AskLeader(now, [&](Leader& leader) { return leader.Propose(command, token); });
}

Admission Raft::Read(Token token, Instant now) {
  FAULTLINE_ASSERT(token != 0, "a read needs a token");
  return AskLeader(now, [&](Leader& leader) { return leader.Read(token); });
}

Admission Raft::ChangeMembers(Configuration target, Instant now) {
  return AskLeader(now, [&](Leader& leader) { return leader.ChangeMembers(std::move(target)); });
}

Admission Raft::TransferLeadership(NodeId target, Instant now) {
  return AskLeader(now, [&](Leader& leader) { return leader.TransferTo(target); });
}

bool Raft::MayChangeMembers() const {
  return role() == Role::kLeader && std::get<Leader>(role_).MayChangeMembers();
}

bool Raft::MayTransfer() const {
  return role() == Role::kLeader && std::get<Leader>(role_).MayTransfer();
}

void Raft::OnWritten(Instant now) {
  FAULTLINE_ASSERT(writing_since_.has_value());
  state_.now = now;
  writing_since_.reset();
  state_.log.EndWrite();
  state_.listener.OnWritten(state_.log);
  // An election is not timed while it waits for this node's own disk.
  if (std::exchange(stored_vote_, issued_vote_) != issued_vote_ &&
      stored_vote_.candidate != NodeId::kNone) {
    timer_.Restart();
  }
  if (stored_vote_ == state_.vote) state_.outbox.Release();
  if (Follower* follower = std::get_if<Follower>(&role_)) follower->OnWritten();
  if (Leader* leader = std::get_if<Leader>(&role_)) leader->OnWritten();
  Settle();
}

void Raft::OnChunkRead(NodeId peer, const Chunk& chunk, Instant now) {
  state_.now = now;
  snapshots_.OnChunkRead(peer, chunk);
}

void Raft::OnChunkStored(bool intact, Instant now) {
  state_.now = now;
  const std::optional<SnapshotInfo> fetched = snapshots_.OnChunkStored(intact);
  if (fetched) {
    // A campaign spoke for the old log, and for the members that it named.
    if (std::holds_alternative<Candidate>(role_)) BecomeFollower(state_.term(), NodeId::kNone);
    if (Leader* leader = std::get_if<Leader>(&role_)) {
      FAULTLINE_ASSERT(state_.log.Holds(fetched->last), "the leader lacks a committed entry");
      leader->AbandonProposalsThrough(fetched->last.index);
    }
    snapshots_.Install(*fetched);
  }
  Settle();
}

Token Raft::TakeProposal(LogIndex index) {
  Leader* leader = std::get_if<Leader>(&role_);
  return leader != nullptr ? leader->TakeProposal(index) : 0;
}

void Raft::OnApplied(LogIndex through) {
  FAULTLINE_ASSERT(through >= state_.applied && through <= state_.commit);
  state_.applied = through;
}

Token Raft::PopReadyRead() {
  Leader* leader = std::get_if<Leader>(&role_);
  return leader != nullptr ? leader->PopReadyRead() : 0;
}

SnapshotInfo Raft::DescribeApplied() const {
  return {.last = state_.log.IdAt(state_.applied),
          .configuration = ConfigurationAt(state_.applied, state_.log, state_.snapshot).value()};
}

void Raft::OnSnapshotSaved(SnapshotInfo snapshot, Instant now) {
  state_.now = now;
  snapshots_.OnSaved(std::move(snapshot));
  Settle();
}

Role Raft::role() const {
  if (const Candidate* candidate = std::get_if<Candidate>(&role_)) {
    return candidate->polling() ? Role::kPreCandidate : Role::kCandidate;
  }
  return std::holds_alternative<Leader>(role_) ? Role::kLeader : Role::kFollower;
}

NodeId Raft::leader() const {
  if (const Follower* follower = std::get_if<Follower>(&role_)) return follower->leader();
  return std::holds_alternative<Leader>(role_) ? state_.self() : NodeId::kNone;
}

const Progress* Raft::ProgressOf(NodeId node) const {
  const Leader* leader = std::get_if<Leader>(&role_);
  return leader != nullptr ? leader->replication().Find(node) : nullptr;
}

std::string Raft::Describe() const {
  constexpr std::string_view kVerbs[] = {"follows", "polls", "campaigns", "leads"};
  const Log& log = state_.log;
  std::string text(kVerbs[static_cast<size_t>(role())]);
  if (role() == Role::kFollower) text += fmt::format(" {}", leader());
  text += fmt::format(" in term {}; last entry {} of term {}, committed {}, applied {}; members {}",
                      state_.term(), log.last_index(), log.last().term, state_.commit,
                      state_.applied, state_.configuration().ToString());
  if (!log.damaged().empty()) text += fmt::format("; entry {} is damaged", log.damaged().front());
  if (state_.snapshot_damaged) text += "; its snapshot is damaged";
  return text;
}

Leader* Raft::LeaderOf(Term term) {
  return term == state_.term() ? std::get_if<Leader>(&role_) : nullptr;
}

bool Raft::MayCampaign() const {
  if (stored_vote_ != state_.vote) return false;
  // A candidate may need this node's vote under members that this node has seen replaced. Then only
  // this node's log can win, voter or not. It hands over once its term has begun.
  return state_.membership.MayCampaign(state_.self(), state_.commit) ||
         (blocks_a_candidate_ && !state_.configuration().voters.empty());
}

void Raft::BecomeFollower(Term term, NodeId leader) {
  if (Leader* deposed = std::get_if<Leader>(&role_)) {
    kSteppedDown.Hit();
    deposed->AbandonRequests();
    if (deposed->stuck()) timer_.OnLedInVain();
    timer_.Restart();
  }
  if (term > state_.term()) state_.SetVote({term, NodeId::kNone});
  role_.emplace<Follower>(state_, leader);
  AnnounceRole();
}

void Raft::BecomeCandidate(Campaign campaign) {
  blocks_a_candidate_ = false;
  timer_.Restart();
  role_.emplace<Candidate>(state_, campaign);
  (campaign == Campaign::kPoll ? kPollStarted : kElectionStarted).Hit();
  AnnounceRole();
}

void Raft::BecomeLeader() {
  Leader& leader = role_.emplace<Leader>(state_);
  AnnounceRole();
  kLeaderElected.Hit();
  if (!state_.log.damaged().empty()) kDamagedLeader.Hit();
  leader.OpenTermIfWhole();
}

void Raft::AnnounceRole() {
  FAULTLINE_TRACE("{}", Describe());
  state_.listener.OnRole(role(), state_.term(), leader());
}

void Raft::AskForRepairs() {
  const bool damaged = !state_.log.damaged().empty();
  if (!damaged && !snapshots_.state_lost()) return;
  if (state_.now < next_repair_ || snapshots_.fetching()) return;
  next_repair_ = state_.now + state_.options.heartbeat_interval;
  const auto ask = [&](const auto& request) {
    state_.Broadcast(request);
    // It may have joined by an entry that this node lacks, or cannot read.
    if (leader() != NodeId::kNone && leader() != state_.self() &&
        !state_.configuration().IsMember(leader())) {
      state_.Send(leader(), request);
    }
  };
  if (damaged) ask(NextRepairRequest(state_));
  if (snapshots_.state_lost()) ask(SnapshotQuery{state_.snapshot.last});
}

void Raft::Settle() {
  if (const Candidate* candidate = std::get_if<Candidate>(&role_)) {
    if (candidate->Won() && stored_vote_ == state_.vote) {
      candidate->polling() ? BecomeCandidate(Campaign::kElection) : BecomeLeader();
    }
  } else if (Leader* leader = std::get_if<Leader>(&role_)) {
    leader->resigned() ? BecomeFollower(state_.term(), NodeId::kNone) : leader->OpenTermIfWhole();
  }
  if (!writing_since_) StartWrite();
}

void Raft::StartWrite() {
  Write write;
  if (issued_vote_ != state_.vote) write.vote = &state_.vote;
  if (issued_snapshot_id_ != state_.snapshot.id) write.snapshot = &state_.snapshot;
  Leader* leader = std::get_if<Leader>(&role_);
  if (write.vote == nullptr && write.snapshot == nullptr &&
      (!state_.log.NeedsWrite() || (leader != nullptr && leader->HoldsBatch()))) {
    return;
  }
  issued_vote_ = state_.vote;
  issued_snapshot_id_ = state_.snapshot.id;
  writing_since_ = state_.now;
  write.log = &state_.log.BeginWrite();
  state_.listener.OnWriteStarted(state_.log);
  state_.effects.StartWrite(write, state_.log);
  if (leader != nullptr) leader->OnWriteStarted();
}

}  // namespace faultline::raft
