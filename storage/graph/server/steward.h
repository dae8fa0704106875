// What a partition's leader does unasked: it brings the partition into line with the map, and
// deletes what has expired. All of it goes through the log, so the next leader can take over.
#pragma once

#include <optional>
#include <vector>

#include "storage/graph/server/shard_parts.h"
#include "storage/graph/server/transport.h"
#include "storage/placement/map.h"

namespace faultline::graph {

class Steward {
 public:
  explicit Steward(const ShardParts& parts);

  void OnMap(const placement::Map& map);
  void OnExport(Export rows);
  void OnProposalEnded() { proposing_ = false; }

  // Takes the next step, if it leads.
  void Advance();
  void OnTick();

  // For each tick. True once each `patience` for which it leads an import that gets no rows.
  bool TakeStall(Duration patience);

  // For each tick. A leader that cannot learn of a split or a merge would hold it up for ever, so a
  // follower that has seen it stand still for `patience` stops following in that term.
  void WatchLeader(Duration patience);
  bool Shuns(raft::Term term) const { return shuns_ && term == watched_term_; }

  // It leads, and has more to do.
  bool busy() const { return busy_; }
  // The group has committed the members of the latest aim that this shard has applied.
  bool Settled() const;

 private:
  std::optional<Command> NextCommand() const;
  raft::Configuration Target() const;
  bool Importing() const;
  bool Fencing() const;
  void AskForExport();
  void SweepExpired();
  // Returns whether the log took it.
  bool Offer(const Command& command, raft::Token token);
  void Propose(const Command& command) { proposing_ = Offer(command, kStewardToken); }

  const ShardParts parts_;
  placement::Partition wanted_;
  // The other side of a split or a merge.
  placement::Partition partner_;
  bool busy_ = false;
  bool proposing_ = false;

  size_t export_turn_ = 0;
  Instant ask_again_at_ = Instant::min();
  Instant imported_at_;
  Instant sweep_at_;
  std::optional<Key> swept_to_;

  raft::Term watched_term_;
  Descriptor watched_descriptor_;
  Instant watched_since_;
  bool shuns_ = false;
};

}  // namespace faultline::graph
