// All that leaves the state machine. No method here may call back into it, save to read.
#pragma once

#include <string_view>

#include "core/raft/configuration.h"
#include "core/raft/log.h"
#include "core/raft/snapshot_info.h"
#include "core/raft/types.h"

namespace faultline::raft {

// The vote and the snapshot, where present, must be durable before any change to the log is.
struct Write {
  const Vote* vote = nullptr;
  const SnapshotInfo* snapshot = nullptr;
  const LogWrite* log = nullptr;
};

// Work for the host. Every argument is valid during the call only.
class Effects {
 public:
  virtual ~Effects() = default;

  virtual void Send(NodeId to, std::string_view label, std::string_view bytes) = 0;

  // Take the entries from `log` now, and call OnWritten once all of it is durable. Their payloads
  // stay in place until then. A replica that cannot write has no way to say so, and must stop.
  virtual void StartWrite(const Write& write, const Log& log) = 0;

  // Read the chunk of a stored snapshot that starts at `offset`, and call OnChunkRead.
  virtual void ReadChunk(NodeId peer, const SnapshotInfo& snapshot, uint64_t offset) = 0;

  // Store a chunk of a peer's snapshot, and call OnChunkStored: after the last chunk, only once
  // the whole snapshot is durable. Chunks come in order, and offset 0 abandons any earlier ones.
  virtual void StoreChunk(const SnapshotInfo& snapshot, uint64_t offset,
                          std::string_view bytes) = 0;

  // This node stopped leading, and will say no more about the request. A proposal may yet commit.
  virtual void Abandon(Token token) = 0;
};

// News for metrics and checkers.
class Listener {
 public:
  virtual ~Listener() = default;

  // Once in each life, before all else, with what was recovered.
  virtual void OnStart(const Vote& /*vote*/, const Log& /*log*/) {}

  // The role, the term or the known leader changed.
  virtual void OnRole(Role /*role*/, Term /*term*/, NodeId /*leader*/) {}

  // A message that backs a candidate, this node included, is leaving.
  virtual void OnVoteSent(const Vote& /*vote*/) {}

  // It is telling a peer that it does not hold this entry.
  virtual void OnDenial(EntryId /*entry*/) {}

  // The leader accepted a read on its lease alone.
  virtual void OnLeaseRead() {}

  // Entries from `first` on are new, and replace any that were there.
  virtual void OnAppend(const Log& /*log*/, LogIndex /*first*/) {}
  virtual void OnMend(const Log& /*log*/, LogIndex /*index*/) {}
  virtual void OnWriteStarted(const Log& /*log*/) {}
  virtual void OnWritten(const Log& /*log*/) {}
  virtual void OnCommit(const Log& /*log*/, LogIndex /*through*/) {}

  // A snapshot, taken here or fetched, is now the latest.
  virtual void OnSnapshot(const SnapshotInfo& /*snapshot*/, const Log& /*log*/) {}

  // The configuration in force changed, to that of the entry or snapshot at `index`.
  virtual void OnConfiguration(const Configuration& /*configuration*/, LogIndex /*index*/) {}
};

}  // namespace faultline::raft
