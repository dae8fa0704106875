#include "core/raft/snapshots.h"

#include <algorithm>
#include <utility>

#include "core/env/instrumentation.h"

namespace faultline::raft {
namespace {

const Probe kSnapshotTaken("raft.snapshot-taken",
                           "A node stored a snapshot of its own, and is about to compact its log.");
const Probe kChunkReceived("raft.chunk-received", "A node received part of a peer's snapshot.");
const Probe kSnapshotInstalled("raft.snapshot-installed",
                               "A node stored a peer's snapshot, and is about to adopt it.");
const Probe kSnapshotDamaged("raft.snapshot-damaged", "A node could not read its own snapshot.");
const Probe kSnapshotRepaired("raft.snapshot-repaired",
                              "A node whose snapshot was damaged got one from a peer.");

// A peer that never finishes fetching must not make the log grow for ever.
constexpr uint64_t kMaxPinnedEntries = 65'536;
constexpr uint64_t kTrailingShare = 4;

// A large state is copied less often, so that the copying keeps in proportion to the writes.
constexpr uint64_t kSmallSnapshotBytes = uint64_t{1} << 20;
constexpr uint64_t kMostCopiedPerByte = 4;

// Even an empty entry takes memory and disk.
constexpr uint64_t kLeastEntryBytes = 32;

// In election timeouts, without a chunk asked for or received.
constexpr int kFetchPatience = 2;

uint64_t ByteBudget(const State& state, const SnapshotInfo& latest) {
  return std::max(state.options.snapshot_bytes, latest.size);
}

}  // namespace

bool Snapshots::Due() const {
  const LogIndex index = state_.snapshot.last.index;
  if (state_.applied < index) return false;
  if (state_.snapshot_damaged || (demanded_ > index && state_.applied >= demanded_)) return true;
  const uint64_t grown = state_.applied - index;
  const uint64_t every = state_.options.snapshot_every;
  if (state_.now < pinned_until_) return grown >= every && grown - every >= kMaxPinnedEntries;
  const uint64_t bytes = state_.log.BytesBetween(index, state_.applied);
  if (grown < every) return bytes > ByteBudget(state_, state_.snapshot);
  const uint64_t weight = std::max(bytes, grown * kLeastEntryBytes);
  return state_.snapshot.size <= kSmallSnapshotBytes + kMostCopiedPerByte * weight;
}

void Snapshots::OnSaved(SnapshotInfo snapshot) {
  const LogIndex index = snapshot.last.index;
  if (index < state_.snapshot.last.index) return;
  FAULTLINE_TRACE("took a snapshot through entry {}", index);
  kSnapshotTaken.Hit();
  const uint64_t trailing = state_.options.snapshot_every / kTrailingShare;
  const uint64_t trailing_bytes = ByteBudget(state_, snapshot) / kTrailingShare;
  LogIndex through = index - std::min(trailing, index.value);
  while (state_.log.BytesBetween(through, index) > trailing_bytes) ++through;
  Adopt(std::move(snapshot), through);
}

void Snapshots::OnDamaged(uint64_t id) {
  if (id != state_.snapshot.id) return;
  kSnapshotDamaged.Hit();
  state_.snapshot_damaged = true;
}

void Snapshots::OnQuery(NodeId from, const SnapshotQuery& query) {
  if (state_.snapshot.last.index >= query.at_least.index) {
    state_.OfferSnapshot(from);
  } else if (state_.log.Holds(query.at_least)) {
    // The asker may be the only node that still knows, and be needed for any new commitment.
    state_.CommitThrough(query.at_least.index);
    demanded_ = query.at_least.index;
  }
}

void Snapshots::OnRequest(NodeId from, const ChunkRequest& request) {
  const SnapshotInfo& snapshot = state_.snapshot;
  if (request.snapshot_id != snapshot.id) {
    state_.OfferSnapshot(from);
    return;
  }
  if (state_.snapshot_damaged || request.offset >= snapshot.size) return;
  pinned_until_ = state_.now + kFetchPatience * state_.options.election_timeout;
  if (std::ranges::contains(readers_, from)) return;
  readers_.push_back(from);
  state_.effects.ReadChunk(from, snapshot, request.offset);
}

void Snapshots::OnChunkRead(NodeId peer, const Chunk& chunk) {
  std::erase(readers_, peer);
  if (chunk.bytes.empty()) {
    OnDamaged(chunk.snapshot_id);
  } else {
    state_.Send(peer, chunk);
  }
}

bool Snapshots::Wants(const SnapshotInfo& snapshot) const {
  const LogIndex index = snapshot.last.index;
  if (index < state_.snapshot.last.index) return false;
  return state_lost() || !state_.log.Holds(snapshot.last) || state_.log.intact_through() < index;
}

void Snapshots::OnOffer(NodeId from, const SnapshotOffer& offer) {
  if (!Wants(offer.snapshot)) return;
  if (fetch_) {
    const bool superseded = from == fetch_->source && offer.snapshot.id != fetch_->snapshot.id &&
                            offer.snapshot.last.index >= fetch_->snapshot.last.index;
    if (fetch_->storing || !superseded) return;
  }
  FAULTLINE_TRACE("fetches the snapshot through entry {} from {}", offer.snapshot.last.index, from);
  fetch_ = {.source = from, .snapshot = offer.snapshot, .advanced = state_.now};
  AskForChunk();
}

void Snapshots::AskForChunk() {
  fetch_->asked = state_.now;
  state_.Send(fetch_->source, ChunkRequest{fetch_->snapshot.id, fetch_->offset});
}

void Snapshots::OnChunk(const Chunk& chunk) {
  if (!fetch_ || fetch_->storing || chunk.snapshot_id != fetch_->snapshot.id ||
      chunk.offset != fetch_->offset) {
    return;
  }
  fetch_->offset += chunk.bytes.size();
  fetch_->storing = true;
  kChunkReceived.Hit();
  state_.effects.StoreChunk(fetch_->snapshot, chunk.offset, chunk.bytes);
}

std::optional<SnapshotInfo> Snapshots::OnChunkStored(bool intact) {
  FAULTLINE_ASSERT(fetch_ && fetch_->storing);
  fetch_->storing = false;
  fetch_->advanced = state_.now;
  if (!intact || !Wants(fetch_->snapshot)) {
    fetch_.reset();
  } else if (fetch_->offset < fetch_->snapshot.size) {
    AskForChunk();
  } else {
    return std::exchange(fetch_, std::nullopt)->snapshot;
  }
  return std::nullopt;
}

void Snapshots::OnTick() {
  if (!fetch_ || fetch_->storing) return;
  const Options& options = state_.options;
  if (state_.now - fetch_->advanced >= kFetchPatience * options.election_timeout) {
    fetch_.reset();
  } else if (state_.now - fetch_->asked >= options.heartbeat_interval) {
    AskForChunk();
  }
}

void Snapshots::Install(SnapshotInfo snapshot) {
  const EntryId last = snapshot.last;
  FAULTLINE_TRACE("installs the snapshot through entry {}", last.index);
  kSnapshotInstalled.Hit();
  if (state_lost()) kSnapshotRepaired.Hit();
  // Entries after it may have been acknowledged, so they stay unless they follow another history.
  if (!state_.log.Holds(last)) {
    FAULTLINE_ASSERT(last.index > state_.commit, "the snapshot contradicts entry {}", last.index);
    state_.log.Reset(last);
  }
  Adopt(std::move(snapshot), last.index);
  state_.CommitThrough(last.index);
}

void Snapshots::Adopt(SnapshotInfo snapshot, LogIndex compact_through) {
  state_.snapshot = std::move(snapshot);
  state_.snapshot_damaged = false;
  state_.log.CompactThrough(compact_through);
  state_.listener.OnSnapshot(state_.snapshot, state_.log);
  state_.RefreshMembership();
}

}  // namespace faultline::raft
