// Every check of one Raft group, fed by a listener on each of its replicas.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/raft_kv/durability.h"
#include "scenarios/raft_kv/invariants.h"
#include "storage/replica/host.h"

namespace faultline::scenarios {

class GroupChecker {
 public:
  // Listens to one node, through all its lives.
  class Watch final : public replica::Listener {
   public:
    // `digest` gives that of the node's state machine, when it is at rest.
    Watch(GroupChecker& group, NodeId node, std::function<uint64_t()> digest)
        : group_(group), node_(node), digest_(std::move(digest)) {}

    void OnStart(const raft::Vote& vote, const raft::Log& log) override;
    void OnRole(raft::Role role, raft::Term term, NodeId leader) override;
    void OnVoteSent(const raft::Vote& vote) override;
    void OnDenial(raft::EntryId entry) override { group_.durability_.OnDenial(node_, entry); }
    void OnLeaseRead() override { group_.elections_.OnLeaseRead(node_, term_); }
    void OnAppend(const raft::Log& log, raft::LogIndex first) override;
    void OnMend(const raft::Log& log, raft::LogIndex index) override;
    void OnWriteStarted(const raft::Log& log) override { being_written_ = log.last(); }
    void OnWritten(const raft::Log& log) override;
    void OnCommit(const raft::Log& log, raft::LogIndex through) override;
    void OnSnapshot(const raft::SnapshotInfo& snapshot, const raft::Log& log) override;
    void OnConfiguration(const raft::Configuration& configuration, raft::LogIndex index) override;
    void OnApplied(raft::LogIndex index) override;

   private:
    GroupChecker& group_;
    NodeId node_;
    std::function<uint64_t()> digest_;
    const raft::Log* log_ = nullptr;
    raft::Term term_;
    raft::EntryId being_written_;
    raft::Configuration configuration_;
  };

  GroupChecker(sim::Kernel& kernel, raft::Configuration founders,
               DurabilityChecker::WritesAfter writes_after, const std::string& name = "")
      : kernel_(kernel),
        reporter_(kernel, name),
        durability_(reporter_, std::move(founders), std::move(writes_after)),
        elections_(reporter_),
        log_matching_(reporter_),
        states_(reporter_) {}

  const DurabilityChecker& durability() const { return durability_; }
  void ExemptLeases() { elections_.ExemptLeases(); }

  // Each set of voters of which a majority may yet be needed: those of the committed
  // configuration, and of any later one that some node has held.
  std::vector<std::vector<NodeId>> Electorates() const;

 private:
  sim::Kernel& kernel_;
  sim::Reporter reporter_;
  DurabilityChecker durability_;
  ElectionChecker elections_;
  LogMatchingChecker log_matching_;
  sim::StateChecker states_;
  std::vector<std::pair<raft::LogIndex, raft::Configuration>> uncommitted_;
};

}  // namespace faultline::scenarios
