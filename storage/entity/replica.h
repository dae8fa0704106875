// A replica of many independent entities, each with its own Paxos log and none with a leader.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/env/env.h"
#include "storage/entity/catch_up.h"
#include "storage/entity/census.h"
#include "storage/entity/entity_cache.h"
#include "storage/entity/node.h"
#include "storage/entity/service.h"
#include "storage/entity/transfers.h"

namespace faultline::entity {

// Runs on the disk queue, once.
using StoreOpener = std::function<absl::StatusOr<plog::Stores>(FileSystem&)>;

class Replica final : public Process {
 public:
  // `env.self()` must be among the acceptors. Values are whole if the stores have no database. The
  // service and the monitor, which may be null, must outlive the replica.
  Replica(Env& env, Options options, StoreOpener opener, Service& service,
          Monitor* monitor = nullptr);

  void OnMessage(NodeId from, std::string_view bytes) override;

  const Statistics& statistics() const { return node_.statistics; }
  size_t cached_entities() const { return cache_.size(); }

  // Its standing, and then each entity that waits for something.
  std::vector<std::string> Describe();

  // The rest is for operators. Those that return false have changed nothing.

  // How far the entity is chosen. Nothing until it is in memory, where this starts to bring it.
  std::optional<std::string> Describe(EntityId id);

  bool IsInMemory(EntityId id) { return cache_.Find(id) != nullptr; }

  // False if it is not in memory, is still loading, or has requests waiting.
  bool Evict(EntityId id);

  // Starts to copy the entity from a peer, whether or not it lags. False if another copy is under
  // way, `peer` is not one, or there is no database open.
  bool Copy(EntityId id, NodeId peer, Transfers::OnEnd on_end = nullptr);

 private:
  void Upkeep();
  void OnRequest(NodeId client, const Request& request);
  void OnPacket(NodeId from, std::string_view bytes);
  bool OnPaxos(Acceptor from, Reader& in, bool is_current, paxos::Message& message);

  Node node_;
  EntityCache cache_;
  CatchUp catch_up_;
  Transfers transfers_;
  Census census_;
  bool open_ = false;
};

}  // namespace faultline::entity
