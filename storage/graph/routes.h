// What a client knows of where partitions are. All of it may be out of date.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/env/env.h"
#include "storage/graph/layout.h"
#include "storage/placement/map.h"

namespace faultline::graph {

struct Route {
  // Voters are tried in turn whatever the hints say, so a stale hint cannot hide one for ever.
  void PassOver(NodeId store);

  PartitionId partition = placement::kNoPartition;
  uint64_t epoch = 0;
  CodeRange codes;
  std::vector<NodeId> voters;
  NodeId leader = NodeId::kNone;
  size_t turn = 0;
  // The latest reading of its count of writes.
  std::optional<uint64_t> writes;
};

// Counts that only grow.
struct Reshapings {
  size_t partitions_made = 0;
  size_t merges = 0;
};

class Routes {
 public:
  // `stores` may grow, and must outlive it. It asks no more than once in each `pause`.
  Routes(Env& env, const std::vector<NodeId>& stores, Duration pause);

  // Asks the next store for a newer map.
  void Refresh();
  // Returns whether the map is newer.
  bool Adopt(const placement::Map& map);

  // Null until there is a map with partitions. Pointers last until the next Adopt.
  Route* OwnerOf(Code code);

  const Reshapings& reshapings() const { return reshapings_; }

  NodeId NextStore() { return stores_[++turn_ % stores_.size()]; }

 private:
  Env& env_;
  const std::vector<NodeId>& stores_;
  const Duration pause_;
  size_t turn_;
  Instant may_ask_at_ = Instant::min();
  uint64_t version_ = 0;
  Reshapings reshapings_;
  // By first code.
  std::map<Code, Route> routes_;
};

}  // namespace faultline::graph
