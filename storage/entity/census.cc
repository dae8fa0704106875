#include "storage/entity/census.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "core/env/instrumentation.h"

namespace faultline::entity {
namespace {

constexpr EntityId kLastEntity = std::numeric_limits<EntityId>::max();

// After a long pass it lets some upkeeps go by, or a large store would never stop comparing.
constexpr size_t kEntitiesPerRest = 2'048;
constexpr size_t kMostRests = 10;

const Probe kLagFound("entity.lag-found", "The census found an entity that lags behind a peer's.");
const Probe kGenerationTaken("entity.generation-taken",
                             "A learn-only replica took a new generation, and began to rebuild.");
const Probe kRebuilt("entity.rebuilt", "A learn-only replica became a voter again.");

Entry DurablyApplied(const plog::Stores& stores, EntityId entity) {
  const Entry chosen = stores.plog->PositionOf(entity).chosen;
  return stores.database ? std::min(chosen, stores.database->Applied(entity)) : chosen;
}

}  // namespace

void Census::Start(const plog::Standing& standing) {
  standing_ = standing;
  node_.journal.header().generations = standing.generations;
  node_.seat.generation = standing.generations[node_.seat.self];
  node_.seat.learn_only = standing.learn_only;
  peer_ = node_.RandomPeer();
  if (standing.learn_only) Begin(Phase::kFindingGeneration);
}

void Census::Upkeep() {
  if (phase_ == Phase::kResting && upkeeps_to_rest_ > 0) {
    --upkeeps_to_rest_;
    return;
  }
  if (!standing_.learn_only && (phase_ == Phase::kResting || phase_ == Phase::kAsking)) {
    // Each pass asks the next peer, and so does a page that goes unanswered.
    if (phase_ == Phase::kAsking && std::exchange(heard_, false)) return Ask();
    if (phase_ == Phase::kResting) first_ = 0;
    heard_ = false;
    peer_ = (peer_ + 1) % node_.seat.acceptors;
    if (peer_ == node_.seat.self) peer_ = (peer_ + 1) % node_.seat.acceptors;
    Begin(Phase::kAsking);
  } else if (phase_ == Phase::kFindingGeneration || phase_ == Phase::kAsking) {
    Ask();
  }
}

bool Census::Admit(Acceptor from, const plog::Generations& generations) {
  if (generations == standing_.generations) [[likely]] {
    return true;
  }
  plog::Standing merged = standing_;
  std::ranges::transform(generations, merged.generations, merged.generations.begin(),
                         std::ranges::max);
  if (merged != standing_) {
    // A generation of its own that it does not know is from a rebuild that a second loss cut short.
    const bool is_outranked = merged.generations[node_.seat.self] > node_.seat.generation;
    merged.learn_only |= is_outranked;
    SetStanding(merged);
    if (is_outranked) {
      Begin(Phase::kFindingGeneration);
    } else if (merged.learn_only &&
               (phase_ == Phase::kFindingGeneration || phase_ == Phase::kAsking)) {
      Begin(phase_);
    }
  }
  return generations[from] == standing_.generations[from];
}

void Census::SetStanding(const plog::Standing& standing) {
  standing_ = standing;
  node_.seat.generation = standing.generations[node_.seat.self];
  node_.seat.learn_only |= standing.learn_only;
  node_.journal.SetStanding(standing);
  cache_.OnGenerationsChanged();
}

void Census::WhenStored(Task then) {
  Begin(Phase::kStoring);
  node_.journal.Run([](plog::Stores&) { return absl::StatusOr<bool>(true); },
                    [this, id = id_, then = std::move(then)](bool) mutable {
                      if (id == id_) then();
                    });
}

void Census::Begin(Phase phase) {
  phase_ = phase;
  id_ = node_.NewId();
  if (phase != Phase::kFindingGeneration && phase != Phase::kAsking) return;
  answered_ = 0;
  last_ = kLastEntity;
  targets_.clear();
  Ask();
}

void Census::Ask() {
  for (Acceptor peer = 0; peer < node_.seat.acceptors; ++peer) {
    const bool is_asked = standing_.learn_only ? (answered_ >> peer & 1) == 0 : peer == peer_;
    if (peer != node_.seat.self && is_asked) {
      node_.journal.Now().Add(peer, Frame::kCensusRequest, kCensusLabel).Put(id_, first_);
    }
  }
}

bool Census::OnRequest(Acceptor from, Reader& in) {
  uint64_t id = 0;
  EntityId first = 0;
  if (!in.Get(id, first)) return false;
  if (node_.seat.learn_only) return true;
  const size_t limit = node_.options.census_page_entities;
  node_.journal.Run(
      [first, limit](plog::Stores& stores) {
        return absl::StatusOr<std::vector<plog::Position>>(stores.plog->Positions(first, limit));
      },
      [this, from, id, limit](const std::vector<plog::Position>& page) {
        Writer& out = node_.journal.Now().Add(from, Frame::kCensus, kCensusLabel);
        out.Put(id, page.size() < limit ? kLastEntity : page.back().entity, uint64_t{page.size()});
        for (const plog::Position& position : page) out.Put(position);
      });
  return true;
}

bool Census::OnAnswer(Acceptor from, Reader& in) {
  uint64_t id = 0;
  EntityId last = 0;
  uint64_t count = 0;
  if (!in.Get(id, last, count)) return false;
  const bool is_awaited = id == id_;
  for (plog::Position position; count > 0; --count) {
    if (!in.Get(position)) return false;
    if (!is_awaited) continue;
    targets_.push_back(
        {position.entity, standing_.learn_only ? position.recorded : position.chosen});
  }
  if (!is_awaited) return true;
  heard_ = true;
  last_ = std::min(last_, last);
  answered_ |= 1U << from;
  const uint32_t needed = standing_.learn_only ? node_.seat.majority() : 1;
  if (static_cast<uint32_t>(std::popcount(answered_)) < needed) return true;
  if (phase_ == Phase::kFindingGeneration) {
    TakeGeneration();
  } else {
    if (standing_.learn_only) MergeAnswers();
    Compare();
  }
  return true;
}

void Census::TakeGeneration() {
  kGenerationTaken.Hit();
  plog::Standing next = standing_;
  FAULTLINE_ASSERT(++next.generations[node_.seat.self] != 0);
  SetStanding(next);
  first_ = 0;
  WhenStored([this] { Begin(Phase::kAsking); });
}

// Leaves the highest report of each entity, as far as every answer goes.
void Census::MergeAnswers() {
  std::erase_if(targets_, [this](const Target& target) { return target.entity > last_; });
  std::ranges::sort(targets_, [](const Target& a, const Target& b) {
    return a.entity != b.entity ? a.entity < b.entity : a.entry > b.entry;
  });
  targets_.erase(std::ranges::unique(targets_, {}, &Target::entity).begin(), targets_.end());
}

void Census::Compare() {
  Begin(Phase::kChasing);
  compared_ += targets_.size();
  if (standing_.learn_only) {
    cache_.StoreChosen();
    node_.journal.HurryCommits();
  }
  node_.journal.Run(
      [targets = std::move(targets_)](plog::Stores& stores) mutable -> absl::StatusOr<Targets> {
        std::erase_if(targets, [&](const Target& target) {
          return DurablyApplied(stores, target.entity) >= target.entry;
        });
        return std::move(targets);
      },
      [this, id = id_](Targets& lagging) {
        if (id != id_) return;
        targets_ = std::move(lagging);
        targets_.empty() ? EndPage() : Chase();
      });
}

// A voter moves on, since its next pass finds what is left. A learner stays until nothing is.
void Census::Chase() {
  size_t room = node_.options.cached_entities / 2;
  for (const auto& [id, entry] : targets_) {
    Entity* entity = room > 0 && !node_.journal.full() ? cache_.Fetch(id) : nullptr;
    if (entity == nullptr) break;
    if (entity->log().chosen() < entry) {
      kLagFound.Hit();
      --room;
    }
    entity->CatchUpTo(entry);
  }
  if (!standing_.learn_only && last_ == kLastEntity) return EndPage();
  node_.env.clock().After(node_.options.retry, [this, id = id_] {
    if (id != id_) return;
    standing_.learn_only ? Compare() : EndPage();
    node_.journal.Flush();
  });
}

void Census::EndPage() {
  if (last_ != kLastEntity) {
    first_ = last_ + 1;
    return Begin(Phase::kAsking);
  }
  upkeeps_to_rest_ = std::min(std::exchange(compared_, 0) / kEntitiesPerRest, kMostRests);
  if (!standing_.learn_only) return Begin(Phase::kResting);
  SetStanding({standing_.generations, false});
  WhenStored([this] {
    kRebuilt.Hit();
    node_.seat.learn_only = false;
    if (node_.monitor != nullptr) node_.monitor->OnRebuilt();
    Begin(Phase::kResting);
  });
}

}  // namespace faultline::entity
