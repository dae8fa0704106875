// A store's life, and its shards as the map wants them.
#include "storage/graph/server/server.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "core/env/instrumentation.h"

namespace faultline::graph {
namespace {

const Probe kShardOpened("graph.shard-opened", "A store began to open or create a shard.");

constexpr int kUnhealthyHaste = 4;

}  // namespace

Server::Server(Env& env, ServerOptions options, Listener& listener)
    : env_(env),
      options_(std::move(options)),
      listener_(listener),
      transport_(env, *this),
      jobs_(env),
      metadata_queue_(env.NewDiskQueue()) {
  FAULTLINE_ASSERT(raft::Configuration{.voters = options_.drivers}.Valid());
  FAULTLINE_ASSERT(options_.placement.partitions > 0 &&
                   options_.placement.partitions <= placement::kMaxPartitions &&
                   options_.placement.replicas > 0 && options_.disk_queues > 0 &&
                   options_.rows_per_entry > 0 && options_.max_sessions > 0);
  using Found = std::pair<Metadata::Content, std::vector<std::string>>;
  jobs_.Run(
      metadata_queue_,
      [this, &files = env.files(), self = env.self(),
       nonce = env.random().Next()]() -> absl::StatusOr<Found> {
        FAULTLINE_ASSIGN_OR_RETURN(auto stored,
                                   metadata_.Open(files, options_.replica.log, self, nonce));
        FAULTLINE_ASSIGN_OR_RETURN(auto names, files.List("."));
        return Found(std::move(stored), std::move(names));
      },
      [this](absl::StatusOr<Found> found) {
        if (!jobs_.Check(found.status(), "open the store's metadata")) return;
        Start(std::move(found->first), found->second);
      });
}

void Server::Start(Metadata::Content stored, const std::vector<std::string>& directories) {
  nonce_ = stored.nonce;
  if (std::ranges::contains(options_.drivers, env_.self())) {
    replica::Options options = options_.replica;
    options.raft.founders = {.voters = options_.drivers};
    options.directory = "placement";
    driver_.emplace(env_, transport_, options_.placement, options,
                    listener_.ForReplica(placement::kDriverGroup, options.raft.founders));
  }
  // A crash may have cut a purge short.
  for (const placement::Partition& partition : stored.map.partitions) {
    if (!partition.HostedBy(env_.self()) &&
        std::ranges::binary_search(directories, ShardDirectory(partition.id))) {
      Purge(partition.id);
    }
  }
  AdoptMap(std::move(stored.map));
  // Stores that start together would otherwise tick together, and split their votes.
  TickAfter(env_.random().Between(Duration::zero(), options_.replica.raft.heartbeat_interval));
}

// One timer serves every group, so their heartbeats fall together.
void Server::TickAfter(Duration delay) {
  env_.clock().After(delay, [this] {
    transport_.Coalesce("heartbeat", [this] {
      if (driver_) driver_->Tick();
      for (const auto& [id, each] : shards_) {
        if (!each->closing()) each->Tick();
      }
    });
    if (!buried_ && env_.clock().Now() >= beat_at_) Beat();
    TickAfter(options_.replica.raft.heartbeat_interval / raft::kTicksPerHeartbeat);
  });
}

void Server::Beat() {
  beat_at_ = env_.clock().Now() + beat_interval_;
  placement::Heartbeat heartbeat{*nonce_, map_.version};
  for (const auto& [id, each] : shards_) {
    if (!each->closing()) heartbeat.shards.push_back(each->Report());
  }
  const placement::Message message = std::move(heartbeat);
  for (const NodeId node : options_.drivers) placement::Send(transport_, node, message);
  OfferMap();
}

// A shard can go on leading while no replica of the driver reaches its store. If it never heard of
// a split or a merge, a range that the other side has fenced would stay without an owner.
void Server::OfferMap() {
  std::set<NodeId> leaders;
  for (const auto& [id, each] : shards_) {
    if (each->closing() || each->raft() == nullptr) continue;
    if (map_.FindPartition(id)->reshaping()) leaders.insert(each->raft()->leader());
  }
  for (const NodeId leader : leaders) {
    if (leader == NodeId::kNone || leader == env_.self()) continue;
    placement::Send(transport_, leader, placement::MapQuery{map_.version});
  }
}

Shard* Server::shard(PartitionId id) {
  const auto found = shards_.find(id);
  return found == shards_.end() || found->second->closing() ? nullptr : found->second.get();
}

void Server::SaveMap() {
  if (!next_map_ || saving_) return;
  const placement::Store* own = next_map_->FindStore(env_.self());
  if (own != nullptr && own->nonce != *nonce_) {
    return env_.Halt(
        fmt::format("{} is registered with another directory: a store that has lost "
                    "its files must join under a new name",
                    env_.self()));
  }
  saving_ = true;
  const auto map = std::make_shared<placement::Map>(*next_map_);
  jobs_.Run(
      metadata_queue_, [this, map] { return metadata_.Save(*map); },
      [this, map](const absl::Status& status) {
        if (!jobs_.Check(status, "save the store's metadata")) return;
        saving_ = false;
        if (next_map_->version == map->version) next_map_.reset();
        AdoptMap(std::move(*map));
        SaveMap();
      });
}

void Server::AdoptMap(placement::Map map) {
  const placement::StoreState before = map_.StateOf(env_.self());
  map_ = std::move(map);
  for (const placement::Partition& partition : map_.partitions) Reconcile(partition);
  OnStoreState(before, map_);
}

void Server::Reconcile(const placement::Partition& partition) {
  const PartitionId id = partition.id;
  const bool wanted = partition.HostedBy(env_.self());
  if (wanted && !shards_.contains(id)) {
    kShardOpened.Hit();
    const Queues& queues = QueuesOf(id);
    shards_[id] = std::make_unique<Shard>(
        Shard::Host{env_, transport_, options_, queues.log, queues.engine, *this}, partition);
  }
  Shard* own = shard(id);
  if (own == nullptr) return;
  if (wanted) {
    own->steward().OnMap(map_);
    return own->Advance();
  }
  own->Close([this, id] {
    shards_.erase(id);
    // If it is wanted again by now, it opens on the same queue, behind the purge.
    Purge(id);
    Reconcile(*map_.FindPartition(id));
  });
}

void Server::Purge(PartitionId id) {
  jobs_.Run(
      QueuesOf(id).engine, [&files = env_.files(), id] { return PurgeShard(files, id); },
      [this](const absl::Status& status) { jobs_.Check(status, "remove a shard"); });
}

const Server::Queues& Server::QueuesOf(PartitionId id) {
  const uint32_t number = placement::GroupNumber(id) % options_.disk_queues;
  if (!queues_.contains(number)) {
    queues_.emplace(number, Queues{env_.NewDiskQueue(), env_.NewDiskQueue()});
  }
  return queues_.at(number);
}

void Server::Wake(PartitionId id) {
  beat_at_ = Instant::min();
  env_.clock().After({}, [this, id] {
    if (Shard* own = shard(id)) own->Advance();
  });
}

void Server::OnStoreState(placement::StoreState before, const placement::Map& map) {
  using placement::StoreState;
  const StoreState state = map.StateOf(env_.self());
  const bool healthy = state == StoreState::kUp && map.health() == placement::Health::kHealthy;
  beat_interval_ = options_.placement.heartbeat_interval / (healthy ? 1 : kUnhealthyHaste);
  beat_at_ = Instant::min();
  buried_ = state == StoreState::kTombstone;
  if (state == StoreState::kExiting && before != state) {
    for (const auto& [id, each] : shards_) each->HandOver(NodeId::kNone);
  }
  listener_.OnStoreState(before, map);
}

void Server::OnLeader(PartitionId id, raft::Term term, NodeId leader) {
  Wake(id);
  listener_.OnLeader(id, term, leader);
}

void Server::OnReplicators(PartitionId id, const raft::Configuration& members) {
  Wake(id);
  listener_.OnReplicators(id, members);
}

void Server::OnTables(PartitionId id, const rocks::Activity& activity) {
  shards_.at(id)->machine().Compact();
  listener_.OnTables(id, activity);
}

void Server::OnPartition(PartitionId id, const Descriptor& descriptor) {
  Wake(id);
  listener_.OnPartition(id, descriptor);
}

}  // namespace faultline::graph
