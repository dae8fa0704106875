#include "core/raft/leader.h"

#include <algorithm>
#include <utility>

#include "core/env/instrumentation.h"

namespace faultline::raft {
namespace {

const Probe kProposed("raft.entry-proposed", "A leader appended a command, and has not sent it.");
const Probe kCommitted("raft.entry-committed", "A leader committed entries, and has told nobody.");
const Probe kTermCommitted("raft.term-committed",
                           "A leader committed the first entry of its term.");
const Probe kQuorumLost("raft.quorum-lost", "A leader resigned because no quorum answers it.");
const Probe kStuck("raft.leader-stuck", "A leader resigned because it could not apply its log.");
const Probe kQueueFull("raft.queue-full", "A leader answered busy because a queue is full.");
const Probe kJointEntered("raft.joint-entered", "A leader appended a joint configuration.");
const Probe kJointLeft("raft.joint-left", "A leader appended the end of a joint configuration.");
const Probe kLeaderRemoved("raft.leader-removed", "A leader committed its own removal.");
const Probe kTransferStarted("raft.transfer-started", "A leader began to hand over.");
const Probe kTransferAborted("raft.transfer-aborted", "A hand-over timed out.");
const Probe kTimeoutNowSent("raft.timeout-now-sent", "A leader told its successor to campaign.");
const Probe kDamageDiscarded("raft.damaged-entry-discarded",
                             "A leader proved a damaged entry uncommitted, and dropped it.");

// In election timeouts: by then, followers that hear nothing have all begun to campaign.
constexpr int kQuorumPatience = 2;
constexpr int kProgressPatience = 8;

}  // namespace

Leader::Leader(State& state)
    : state_(state), replication_(state), reads_(state, replication_), advanced_at_(state.now) {}

void Leader::OpenTermIfWhole() {
  if (open()) return;
  // A mended entry may be a configuration, with members that it did not know of.
  replication_.AddMembers();
  if (resigned_ || !state_.log.damaged().empty()) return;
  AppendEntry(EntryKind::kNoOp, {});
  term_start_ = state_.log.last_index();
}

Admission Leader::Propose(std::string_view command, Token token) {
  if (command.size() > state_.options.max_command_bytes) return Admission::kInvalid;
  if (!open() || transfer_) return Admission::kBusy;
  if (state_.log.last_index() - state_.applied >= state_.options.max_pending_entries) {
    kQueueFull.Hit();
    return Admission::kBusy;
  }
  AppendEntry(EntryKind::kCommand, command);
  if (token != 0) proposals_.push_back({state_.log.last_index(), token});
  kProposed.Hit();
  return Admission::kAccepted;
}

Admission Leader::Read(Token token) {
  if (!open()) return Admission::kBusy;
  if (reads_.full()) {
    kQueueFull.Hit();
    return Admission::kBusy;
  }
  // Until its first entry commits, a leader does not know how much its predecessors committed.
  reads_.Add(token, std::max(state_.commit, term_start_));
  return Admission::kAccepted;
}

bool Leader::MayChangeMembers() const {
  return ConfigurationSettled() && !state_.configuration().joint() && !transfer_;
}

Admission Leader::ChangeMembers(Configuration target) {
  if (!target.Valid() || target.joint()) return Admission::kInvalid;
  if (!MayChangeMembers()) return Admission::kBusy;
  const Configuration& current = state_.configuration();
  if (target.voters != current.voters) {
    target.outgoing = current.voters;
    kJointEntered.Hit();
  }
  AppendConfiguration(target);
  return Admission::kAccepted;
}

Admission Leader::TransferTo(NodeId target) {
  if (target == state_.self() ||
      !std::ranges::binary_search(state_.configuration().voters, target)) {
    return Admission::kInvalid;
  }
  if (!MayTransfer()) return Admission::kBusy;
  FAULTLINE_TRACE("hands over to {}", target);
  transfer_ = {target, state_.now + state_.options.election_timeout};
  kTransferStarted.Hit();
  ContinueTransfer();
  return Admission::kAccepted;
}

void Leader::ContinueTransfer() {
  if (!transfer_ || transfer_->told) return;
  const Progress* target = replication_.Find(transfer_->target);
  if (target == nullptr || target->match() < state_.log.last_index()) return;
  transfer_->told = true;
  SendTimeoutNow(transfer_->target);
}

void Leader::SendTimeoutNow(NodeId target) {
  // It may arrive long after the transfer is given up, and its campaign overrides loyalty.
  reads_.ForfeitLease();
  state_.Send(target, TimeoutNow{});
  kTimeoutNowSent.Hit();
}

bool Leader::Ineffective() {
  const Duration timeout = state_.options.election_timeout;
  if (state_.now - replication_.QuorumHeard() >= kQuorumPatience * timeout) {
    kQuorumLost.Hit();
    return true;
  }
  // Heartbeats can get through where entries do not, and then another node may do better.
  if (std::exchange(advanced_to_, state_.applied) != state_.applied ||
      state_.applied == state_.log.last_index()) {
    advanced_at_ = state_.now;
  }
  if (state_.now - advanced_at_ < kProgressPatience * timeout) return false;
  kStuck.Hit();
  stuck_ = true;
  return true;
}

void Leader::OnTick() {
  if (Ineffective()) {
    resigned_ = true;
    return;
  }
  if (transfer_ && state_.now >= transfer_->deadline) {
    kTransferAborted.Hit();
    transfer_.reset();
  }
  if (replication_.heartbeat_due()) replication_.SendHeartbeats();
}

void Leader::OnReply(NodeId from, const AppendReply& reply) {
  replication_.OnReply(from, reply);
  reads_.Confirm();
  if (reply.durable > state_.commit) AdvanceCommit();
  ContinueTransfer();
}

void Leader::OnRejection(NodeId from, const AppendRejection& rejection) {
  replication_.OnRejection(from, rejection);
  reads_.Confirm();
}

void Leader::OnDenial(NodeId from, const RepairDenial& denial) {
  const Log& log = state_.log;
  if (log.damaged().empty() || denial.entry != log.IdAt(log.damaged().front())) return;
  if (std::exchange(denied_, denial.entry) != denial.entry) deniers_.clear();
  const auto denies = [&](NodeId node) { return std::ranges::contains(deniers_, node); };
  if (!denies(from)) deniers_.push_back(from);
  // They spoke in this term, so no earlier leader can still give them the entry.
  if (!state_.configuration().BlocksEachHalf(denies)) return;
  FAULTLINE_TRACE("discards entries {} to {}", denied_.index, log.last_index());
  state_.TruncateFrom(denied_.index);
  kDamageDiscarded.Hit();
  // Answers about the old entries are still in flight, so new ones need a new term.
  resigned_ = true;
}

bool Leader::HoldsBatch() const {
  const Log& log = state_.log;
  return open_batches_.size() >= state_.options.max_open_batches &&
         log.last_index() - log.issued_through() < state_.options.max_append_entries;
}

void Leader::OnWriteStarted() {
  const LogIndex last = state_.log.last_index();
  if (open() && last > state_.commit) open_batches_.push_back(last);
  replication_.SendBatch();
}

void Leader::AppendEntry(EntryKind kind, std::string_view payload) {
  state_.log.Append({state_.term(), kind, payload});
  state_.listener.OnAppend(state_.log, state_.log.last_index());
}

void Leader::AppendConfiguration(const Configuration& configuration) {
  Writer payload;
  configuration.Encode(payload);
  AppendEntry(EntryKind::kConfiguration, payload.bytes());
  state_.RefreshMembership();
  replication_.AddMembers();
  reads_.Confirm();
}

void Leader::AdvanceCommit() {
  const LogIndex index = replication_.QuorumMatch();
  // An entry of an earlier term can be replaced even when a majority holds it.
  if (index <= state_.commit || state_.log.TermAt(index) != state_.term()) return;
  const bool was_settled = ConfigurationSettled();
  if (state_.commit < term_start_) kTermCommitted.Hit();
  state_.CommitThrough(index);
  kCommitted.Hit();
  open_batches_.erase(open_batches_.begin(), std::ranges::upper_bound(open_batches_, index));
  if (!was_settled && ConfigurationSettled()) OnConfigurationSettled();
}

bool Leader::ConfigurationSettled() const {
  return open() && state_.commit >= term_start_ && state_.commit >= state_.membership.index;
}

void Leader::OnConfigurationSettled() {
  replication_.DropFormerMembers();
  Configuration configuration = state_.configuration();
  if (configuration.joint()) {
    configuration.outgoing.clear();
    AppendConfiguration(configuration);
    kJointLeft.Hit();
  } else if (!configuration.IsVoter(state_.self())) {
    kLeaderRemoved.Hit();
    SendTimeoutNow(std::ranges::max(
        configuration.voters, {}, [&](NodeId voter) { return replication_.Find(voter)->match(); }));
    resigned_ = true;
  }
}

Token Leader::TakeProposal(LogIndex index) {
  if (proposals_.empty() || proposals_.front().index > index) return 0;
  const Proposal proposal = proposals_.front();
  FAULTLINE_ASSERT(proposal.index == index, "the proposal at {} was passed over", proposal.index);
  proposals_.pop_front();
  return proposal.token;
}

void Leader::AbandonRequests() {
  AbandonProposalsThrough(state_.log.last_index());
  reads_.AbandonAll();
}

void Leader::AbandonProposalsThrough(LogIndex index) {
  for (; !proposals_.empty() && proposals_.front().index <= index; proposals_.pop_front()) {
    state_.effects.Abandon(proposals_.front().token);
  }
}

}  // namespace faultline::raft
