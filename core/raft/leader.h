// Leading one term: proposals, commitment, changes of members and handing over.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "core/raft/message.h"
#include "core/raft/reads.h"
#include "core/raft/replication.h"
#include "core/raft/state.h"

namespace faultline::raft {

class Leader {
 public:
  explicit Leader(State& state);
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;

  Admission Propose(std::string_view command, Token token);
  Admission Read(Token token);
  Admission ChangeMembers(Configuration target);
  Admission TransferTo(NodeId target);

  // Whether those two would be accepted now, if they are valid.
  bool MayChangeMembers() const;
  bool MayTransfer() const { return open() && !transfer_; }

  void OnTick();
  void OnReply(NodeId from, const AppendReply& reply);
  void OnRejection(NodeId from, const AppendRejection& rejection);
  void OnDenial(NodeId from, const RepairDenial& denial);

  // A leader appends nothing until its log is whole, so that it can still discard.
  void OpenTermIfWhole();

  // Whether new entries should wait for company before they are written and sent.
  bool HoldsBatch() const;
  void OnWriteStarted();
  void OnWritten() { AdvanceCommit(); }

  // The token of the command at `index`, if it was proposed in this term. Ask in order.
  Token TakeProposal(LogIndex index);
  Token PopReadyRead() { return reads_.PopReady(); }

  // Once it has resigned it must be replaced before the next event.
  bool resigned() const { return resigned_; }
  // Whether it resigned for applying nothing.
  bool stuck() const { return stuck_; }
  void AbandonRequests();

  // For entries that a fetched snapshot replaces, and that will never be applied here.
  void AbandonProposalsThrough(LogIndex index);

  const Replication& replication() const { return replication_; }

 private:
  struct Proposal {
    LogIndex index;
    Token token;
  };
  struct Transfer {
    NodeId target;
    Instant deadline;
    bool told = false;
  };

  bool open() const { return term_start_ != LogIndex(0); }
  void AppendEntry(EntryKind kind, std::string_view payload);
  void AppendConfiguration(const Configuration& configuration);
  void AdvanceCommit();
  // Whether another configuration may be appended.
  bool ConfigurationSettled() const;
  void OnConfigurationSettled();
  bool Ineffective();
  void ContinueTransfer();
  void SendTimeoutNow(NodeId target);

  State& state_;
  Replication replication_;
  Reads reads_;
  // The index of its first entry, once it has one.
  LogIndex term_start_;
  std::deque<Proposal> proposals_;
  // The last index of each batch that is not yet committed.
  std::vector<LogIndex> open_batches_;
  std::optional<Transfer> transfer_;
  // Who does not hold `denied_`, its first damaged entry.
  EntryId denied_;
  std::vector<NodeId> deniers_;
  // The latest tick at which it had applied more than before, or had nothing left to apply.
  Instant advanced_at_;
  LogIndex advanced_to_;
  bool resigned_ = false;
  bool stuck_ = false;
};

}  // namespace faultline::raft
