// What is committed stays committed: it was on a quorum's disks, no quorum restarts without it,
// every later leader has it, and nothing else is committed in its place.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/raft/configuration.h"
#include "core/raft/log.h"
#include "core/raft/snapshot_info.h"
#include "core/raft/types.h"
#include "sim/run/invariants.h"

namespace faultline::scenarios {

class DurabilityChecker {
 public:
  // Describes the acknowledged writes that took effect after an index, one a line.
  using WritesAfter = std::function<std::vector<std::string>(raft::LogIndex)>;

  DurabilityChecker(const sim::Reporter& reporter, raft::Configuration founders,
                    WritesAfter writes_after)
      : reporter_(reporter),
        writes_after_(std::move(writes_after)),
        configurations_{{raft::LogIndex(), std::move(founders)}} {}

  void OnStart(NodeId node, const raft::Log& log);
  // `written` was the last entry when the write began.
  void OnWritten(NodeId node, const raft::Log& log, raft::EntryId written);
  void OnLeader(NodeId node, raft::Term term, const raft::Log& log);
  void OnDenial(NodeId node, raft::EntryId entry);
  void OnSnapshot(NodeId node, const raft::SnapshotInfo& snapshot);

  // `term` and `in_force` are the node's own.
  void OnCommit(NodeId node, raft::Term term, const raft::Configuration& in_force,
                const raft::Log& log, raft::LogIndex through);

  raft::EntryId committed() const {
    return commits_.empty() ? raft::EntryId{} : commits_.back().last;
  }

  // The latest that is committed, and its entry.
  const raft::Configuration& configuration() const { return configurations_.rbegin()->second; }
  raft::LogIndex configuration_index() const { return configurations_.rbegin()->first; }

  // Whether the node's disk has the committed entry at `index`, by the node's own account.
  bool Stores(NodeId node, raft::LogIndex index) const;

 private:
  struct Commit {
    raft::Term in_term;
    raft::EntryId last;
  };

  raft::EntryId& Stored(NodeId node);
  bool Reaches(NodeId node, raft::EntryId entry) const;
  raft::EntryId CommittedAt(raft::LogIndex index) const;
  // How far a log that ends in `last` agrees with what is committed, at most.
  raft::LogIndex CommittedPrefixOf(raft::EntryId last) const;
  void Record(raft::Term term, const raft::Log& log, raft::LogIndex through);
  void Fail(std::string check, std::string_view what, raft::LogIndex kept);

  sim::Reporter reporter_;
  WritesAfter writes_after_;
  // By node number: the last entry on its disk, from which the rest of its log follows.
  std::vector<raft::EntryId> stored_;
  // The first committed entry of each term, and the last entry committed during each term.
  std::vector<raft::EntryId> term_starts_;
  std::vector<Commit> commits_;
  // Those that are committed, by their entries.
  std::map<raft::LogIndex, raft::Configuration> configurations_;
};

}  // namespace faultline::scenarios
