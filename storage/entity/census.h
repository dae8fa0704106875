#pragma once

#include <cstdint>
#include <vector>

#include "storage/entity/entity_cache.h"
#include "storage/entity/node.h"

namespace faultline::entity {

// Goes through the peers' entities, a page at a time, and catches up on those that lag here.
//
// A voter asks one peer after another, so that replicas converge without any client's help.
//
// A learn-only replica is rebuilt this way. It takes a new generation, and for each page needs the
// answers of a majority-sized set of the others, each of which first stores that generation. Every
// quorum that its lost votes were part of has a member in that set. Either that member voted before
// it answered, and the entry is among those to be learnt; or its vote carries the new generation,
// and whoever counts it drops the old ones. So past the highest entry reported, nothing was lost.
class Census {
 public:
  Census(Node& node, EntityCache& cache) : node_(node), cache_(cache) {}

  void Start(const plog::Standing& standing);
  void Upkeep();

  // Takes in the generations on a packet. Returns false if its sender is of an earlier one.
  bool Admit(Acceptor from, const plog::Generations& generations);

  // Each reads its frame, and returns false if that is malformed.
  bool OnRequest(Acceptor from, Reader& in);
  bool OnAnswer(Acceptor from, Reader& in);

 private:
  // The entry that an entity must reach.
  struct Target {
    EntityId entity = 0;
    Entry entry;
  };
  using Targets = std::vector<Target>;

  enum class Phase {
    kResting,
    kFindingGeneration,  // The answers matter only for the generations on their packets.
    kStoring,
    kAsking,
    kChasing,
  };

  void SetStanding(const plog::Standing& standing);
  void WhenStored(Task then);
  void Begin(Phase phase);
  void Ask();
  void TakeGeneration();
  void MergeAnswers();
  void Compare();
  void Chase();
  void EndPage();

  Node& node_;
  EntityCache& cache_;
  plog::Standing standing_;

  Phase phase_ = Phase::kResting;

  // Changes with each phase, so that answers and timers of an earlier one are ignored.
  uint64_t id_ = 0;
  Acceptor peer_ = 0;
  bool heard_ = false;     // From that peer, since the last upkeep.
  uint32_t answered_ = 0;  // A bit for each peer.
  size_t compared_ = 0;    // Entities, in this pass.
  size_t upkeeps_to_rest_ = 0;

  // The page in hand, with both ends included.
  EntityId first_ = 0;
  EntityId last_ = 0;
  Targets targets_;
};

}  // namespace faultline::entity
