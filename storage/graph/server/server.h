// One store: its shards, and perhaps a replica of the placement driver. Its files are named from
// the top of env.files(). A disk error halts it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/env/env.h"
#include "storage/graph/server/listener.h"
#include "storage/graph/server/metadata.h"
#include "storage/graph/server/options.h"
#include "storage/graph/server/shard.h"
#include "storage/graph/server/transport.h"
#include "storage/placement/driver.h"

namespace faultline::graph {

// It may be destroyed only once no job of its queues is running, and none will.
class Server final : public Process, private Listener {
 public:
  // The listener must outlive it. A plain Listener does nothing.
  Server(Env& env, ServerOptions options, Listener& listener);

  void OnMessage(NodeId from, std::string_view bytes) override;

  // For operators. The latest map that it has stored, and then null for what it does not hold.
  const placement::Map& map() const { return map_; }
  placement::Driver* driver() { return driver_ ? &*driver_ : nullptr; }
  Shard* shard(PartitionId id);

 private:
  struct Queues {
    DiskQueue& log;
    DiskQueue& engine;
  };

  void Start(Metadata::Content stored, const std::vector<std::string>& directories);
  void TickAfter(Duration delay);
  void Beat();
  void OfferMap();

  void OnRequest(NodeId client, Request request);
  void OnRaftMessage(NodeId from, std::string_view bytes);
  void OnPeerMessage(NodeId from, PeerMessage message);
  void OnPlacementMessage(NodeId from, placement::Message message);
  void OnMapQuery(NodeId from, uint64_t version);
  uint64_t NewestVersion() const { return next_map_ ? next_map_->version : map_.version; }

  // A map is durable before anything is done about it, so a restart never goes back on one.
  void SaveMap();
  void AdoptMap(placement::Map map);
  void Reconcile(const placement::Partition& partition);
  void Purge(PartitionId id);
  const Queues& QueuesOf(PartitionId id);

  // Has the shard advance, outside the call that brought the news, and tells the driver.
  void Wake(PartitionId id);
  void OnStoreState(placement::StoreState before, const placement::Map& map) override;
  void OnLeader(PartitionId id, raft::Term term, NodeId leader) override;
  void OnReplicators(PartitionId id, const raft::Configuration& members) override;
  void OnTables(PartitionId id, const rocks::Activity& activity) override;
  void OnPartition(PartitionId id, const Descriptor& descriptor) override;
  replica::Listener& ForReplica(raft::GroupId group, const raft::Configuration& founders) override {
    return listener_.ForReplica(group, founders);
  }

  Env& env_;
  const ServerOptions options_;
  Listener& listener_;
  Transport transport_;
  replica::Jobs jobs_;
  DiskQueue& metadata_queue_;
  std::map<uint32_t, Queues> queues_;

  // The metadata queue's.
  Metadata metadata_;
  // Set once the metadata is open. Until then messages are ignored.
  std::optional<uint64_t> nonce_;
  placement::Map map_;
  // The newest that has been heard of, if it is newer.
  std::optional<placement::Map> next_map_;
  bool saving_ = false;

  Duration beat_interval_{};
  Instant beat_at_ = Instant::min();
  bool buried_ = false;

  std::optional<placement::Driver> driver_;
  std::map<PartitionId, std::unique_ptr<Shard>> shards_;
};

}  // namespace faultline::graph
