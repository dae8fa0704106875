#pragma once

#include <cstdint>

#include "storage/entity/entity_cache.h"
#include "storage/entity/node.h"

namespace faultline::entity {

// Sends laggards the chosen records that are no longer in memory, at a limited rate. If those have
// expired it says so, and the laggard begins a transfer.
class CatchUp {
 public:
  CatchUp(Node& node, EntityCache& cache) : node_(node), cache_(cache) {}

  void SendStored(Entity& entity, Acceptor to, Entry first);
  void Upkeep();

 private:
  Node& node_;
  EntityCache& cache_;
  int64_t bytes_allowed_ = 1;
};

}  // namespace faultline::entity
