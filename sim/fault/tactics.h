#pragma once

#include <span>
#include <vector>

#include "core/env/random.h"
#include "sim/scenario/vocabulary.h"

namespace faultline::sim {

// What one strike does about the node at which a moment happened.
struct Move {
  enum Cut { kCutStays, kCutTakesNode, kCutTakesOthers } cut;
  enum Blow { kSpare, kBounce, kHarm } blow;
};

// What sets off the strikes.
enum class Quarry {
  kMoments,
  // Each new leader is cut off after a few steps.
  kLeaders,
  // The cut moves at random as servers broadcast. With a leader that does little, so the moments
  // serve instead.
  kBroadcasts,
};

// How one seed's adversary behaves. No one way suits every bug, so each seed draws its own.
struct Tactics {
  static Tactics Draw(std::span<const FaultKind* const> weighted_kinds, Random random);

  // Few, so that they meet each other often. One that is here twice is used twice as often.
  std::vector<const FaultKind*> kinds;

  // Likewise few. They need a cut; without one, every strike just harms.
  std::vector<Move> moves;

  // The share of all moments that it watches, and its chance of striking at a rare one of those.
  Probability watched;
  Probability eagerness;

  // It ignores a moment that has come again within this time.
  Duration least_absence{};

  // For each strike, that it follows the last at once: any moment is rare the first time that it
  // comes after that.
  Probability follows_up;

  // For each strike, that it waits until the node has next spoken a few times.
  Probability ambushes;

  Quarry quarry = Quarry::kMoments;

  // For each leader that it cuts off, that the favourite kind follows, or that it turns on the last
  // server to answer that leader.
  Probability harms_deposed;
  const FaultKind* favourite = nullptr;
  Probability bounces_answerer;

  // For each leader, that the answers to it are held, and it gets them soon after its successor's
  // first write.
  Probability relents;

  // Whether a moment always meets the same fault, so that a pattern repeats.
  bool has_habits = false;

  int64_t most_strikes = 0;
  int64_t most_calm_writes = 0;

  // For each episode, that a minority is cut off throughout.
  Probability thin;
  Probability clogs;

  // For each fault, that it lasts until a later strike, and that it goes to the episode's victim.
  Probability open_ended;
  Probability same_victim;

  // For each broadcast, that it is held and its sender restarted by this kind. Only with
  // Quarry::kMoments.
  Probability interrupts;
  const FaultKind* killer = nullptr;

  // For each rare message, that it is held, lost or repeated.
  Probability waylays;
};

}  // namespace faultline::sim
