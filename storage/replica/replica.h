// One member of one Raft group, with its log in LogDB and any state machine. A process may hold
// many. Every call is made on its event loop.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "core/raft/message.h"
#include "core/raft/raft.h"
#include "storage/logdb/log_db.h"
#include "storage/replica/applier.h"
#include "storage/replica/host.h"
#include "storage/replica/jobs.h"
#include "storage/replica/recovery.h"
#include "storage/replica/snapshot_files.h"
#include "storage/replica/staged_write.h"

namespace faultline::replica {

// It starts by recovering, and until that ends it ignores messages and refuses requests. A failed
// write, or damage that no peer can mend, halts the node.
class Replica final : private raft::Effects {
 public:
  Replica(const Host& host, Options options);

  // Only after Close has ended, or with the process: no job may run, or complete, afterwards.
  ~Replica() override = default;

  // Stops at once, without ending requests. `closed` runs when no job is left, but the state
  // machine must itself finish or drop an Apply or Restore that is under way.
  void Close(Task closed);

  Duration tick_interval() const {
    return options_.raft.heartbeat_interval / raft::kTicksPerHeartbeat;
  }
  void Tick();

  // The host decodes with raft::Decode, and picks the replica by the message's group.
  void Receive(NodeId from, const raft::Message& message);

  // An accepted proposal reaches StateMachine::Apply with its token, and an accepted read reaches
  // OnReadReady, perhaps during the call. Otherwise it reaches OnAbandoned.
  raft::Admission Propose(std::string_view command, raft::Token token);
  raft::Admission Read(raft::Token token);

  // As in raft::Raft. The listener hears what comes of them.
  raft::Admission ChangeMembers(raft::Configuration target);
  raft::Admission TransferLeadership(NodeId target);

  // Null while it recovers, and after it stops.
  const raft::Raft* raft() const { return running() ? &*raft_ : nullptr; }
  NodeId leader() const { return running() ? raft_->leader() : NodeId::kNone; }

  // It leads, and its state machine holds all that earlier leaders committed.
  bool LeadsAndIsCurrent() const;

 private:
  void Send(NodeId to, std::string_view label, std::string_view bytes) override;
  void StartWrite(const raft::Write& write, const raft::Log& log) override;
  void ReadChunk(NodeId peer, const raft::SnapshotInfo& snapshot, uint64_t offset) override;
  void StoreChunk(const raft::SnapshotInfo& snapshot, uint64_t offset,
                  std::string_view bytes) override;
  void Abandon(raft::Token token) override { applier_->Abandon(token); }

  // Blocks.
  absl::StatusOr<Recovery> OpenAndRecover(FileSystem& files);
  void Start(Recovery recovery);
  void OnWritten();

  template <typename Request>
  raft::Admission Ask(Request request);
  bool running() const { return raft_.has_value() && !jobs_.stopped(); }
  Instant Now() const { return clock_.Now(); }

  const Host host_;
  Clock& clock_;
  Options options_;
  Jobs jobs_;

  // The log queue's, as are the next two while a write is under way.
  std::unique_ptr<logdb::LogDb> db_;
  StagedWrite staged_;
  absl::Status write_status_;
  // The snapshot that the write makes the latest.
  std::optional<raft::LogIndex> staged_snapshot_;

  // The snapshot queue's.
  SnapshotFiles snapshots_;

  // If no peer supplies an entry that met a read error, a restart reads it again.
  absl::Status read_error_;
  Instant restart_at_;

  std::optional<raft::Raft> raft_;
  std::optional<Applier> applier_;
};

}  // namespace faultline::replica
