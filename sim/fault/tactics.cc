#include "sim/fault/tactics.h"

#include <array>
#include <ranges>

namespace faultline::sim {
namespace {

constexpr int64_t kLeastKinds = 2;
constexpr int64_t kMostKinds = 8;

// The fewer moments it watches, the surer it is to strike at them.
struct Attention {
  uint32_t watched_percent;
  uint32_t eagerness_percent;
};
constexpr std::array<Attention, 3> kAttentions = {{{100, 12}, {30, 40}, {12, 90}}};

constexpr int64_t kMostMoves = 5;
constexpr std::array<Move, 10> kMoves = {{{Move::kCutStays, Move::kHarm},
                                          {Move::kCutStays, Move::kHarm},
                                          {Move::kCutTakesNode, Move::kSpare},
                                          {Move::kCutTakesNode, Move::kSpare},
                                          {Move::kCutTakesNode, Move::kBounce},
                                          {Move::kCutTakesOthers, Move::kSpare},
                                          {Move::kCutTakesOthers, Move::kBounce},
                                          {Move::kCutTakesOthers, Move::kBounce},
                                          {Move::kCutTakesOthers, Move::kHarm},
                                          {Move::kCutStays, Move::kBounce}}};

Probability PickPercent(std::array<uint32_t, 3> percents, Random& random) {
  return Probability::Percent(random.Pick(percents));
}

}  // namespace

Tactics Tactics::Draw(std::span<const FaultKind* const> weighted_kinds, Random random) {
  Tactics tactics;
  if (weighted_kinds.empty()) return tactics;
  tactics.kinds.resize(random.Between(kLeastKinds, kMostKinds));
  for (const FaultKind*& kind : tactics.kinds) kind = random.Pick(weighted_kinds);

  // Most kinds that last can do little more to a leader that is already cut off.
  do {
    tactics.favourite = random.Pick(weighted_kinds);
  } while (tactics.favourite->lasts && random.OneIn(2));

  const Attention& attention = random.Pick(kAttentions);
  tactics.watched = Probability::Percent(attention.watched_percent);
  tactics.eagerness = Probability::Percent(attention.eagerness_percent);
  tactics.has_habits = random.OneIn(2);
  tactics.most_strikes = random.Pick(std::array{3, 6, 12});
  tactics.most_calm_writes = random.Pick(std::array{2, 10, 50});
  tactics.thin = PickPercent({0, 80, 100}, random);
  tactics.open_ended = PickPercent({10, 50, 90}, random);
  tactics.same_victim = PickPercent({0, 30, 80}, random);
  tactics.waylays = PickPercent({0, 25, 70}, random);
  tactics.moves.resize(random.Between(1, kMostMoves));
  for (Move& move : tactics.moves) move = random.Pick(kMoves);
  tactics.least_absence = std::chrono::milliseconds(random.Pick(std::array{0, 0, 200}));
  tactics.follows_up = PickPercent({0, 30, 60}, random);
  tactics.ambushes = PickPercent({0, 30, 80}, random);
  tactics.clogs = PickPercent({0, 30, 100}, random);
  tactics.quarry = random.Pick(
      std::array{Quarry::kMoments, Quarry::kMoments, Quarry::kLeaders, Quarry::kBroadcasts});
  tactics.harms_deposed = PickPercent({20, 100, 100}, random);
  tactics.bounces_answerer = PickPercent({0, 30, 100}, random);
  tactics.relents = PickPercent({0, 0, 70}, random);
  const auto killers =
      weighted_kinds | std::views::filter(&FaultKind::kills) | std::ranges::to<std::vector>();
  if (!killers.empty()) {
    tactics.interrupts = PickPercent({0, 0, 15}, random);
    tactics.killer = random.Pick(killers);
  }
  return tactics;
}

}  // namespace faultline::sim
