// One store's replica of one partition: a Raft member, and a RocksDB.
#pragma once

#include <optional>
#include <string>

#include "storage/graph/server/desk.h"
#include "storage/graph/server/listener.h"
#include "storage/graph/server/steward.h"
#include "storage/graph/server/transport.h"
#include "storage/placement/protocol.h"

namespace faultline::graph {

std::string ShardDirectory(PartitionId id);

// Blocks. Removes the databases and snapshots of a shard that is not open. Its log and vote stay:
// the store may join the group again, and a member that has forgotten its promises is unsafe.
// They stay after a merge too, since a real node will not start if a log that it had is gone.
absl::Status PurgeShard(FileSystem& files, PartitionId id);

class Shard final : private replica::RequestHandler, private Machine::Owner {
 public:
  struct Host {
    Env& env;
    Network& transport;
    const ServerOptions& options;
    DiskQueue& log_queue;
    DiskQueue& engine_queue;
    Listener& listener;
  };

  Shard(const Host& host, const placement::Partition& partition);

  // It may be destroyed inside `closed`, and must be left alone until then.
  void Close(Task closed);
  bool closing() const { return closing_; }

  void Tick();
  // Does whatever a new leader, map or descriptor has made possible.
  void Advance();

  void Receive(NodeId from, const raft::Message& message);
  void OnExportRequest(NodeId from, const ExportRequest& request);
  // If it leads. kNone picks the voter that is furthest on, and of those the last heard from.
  void HandOver(NodeId to);

  placement::ShardReport Report() const;

  Desk& desk() { return desk_; }
  Steward& steward() { return steward_; }
  Machine& machine() { return machine_; }
  // Null while it recovers.
  const raft::Raft* raft() const { return replica_ ? replica_->raft() : nullptr; }

 private:
  void StartReplica(const raft::Configuration& founders);
  // Tells the listener what has changed in the group.
  void Announce();

  void OnReadReady(raft::Token token) override { desk_.OnReadReady(token); }
  void OnAbandoned(raft::Token token) override { OnOutcome(token, Outcome::kUnknown); }
  void OnOutcome(raft::Token token, Outcome outcome) override;
  void OnProgress(const Descriptor& before, const rocks::Activity& activity) override;

  const Host host_;
  const PartitionId id_;
  Machine machine_;
  std::optional<replica::Replica> replica_;
  Desk desk_;
  Steward steward_;

  // As the listener last heard of them.
  NodeId leader_ = NodeId::kNone;
  raft::Configuration members_;
  bool closing_ = false;
};

}  // namespace faultline::graph
