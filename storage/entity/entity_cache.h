#pragma once

#include <list>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/any_invocable.h>

#include "storage/entity/entity.h"

namespace faultline::entity {

// The entities in memory, and the one timer that serves them all. The oldest is evicted, unless it
// has been used since its last turn.
class EntityCache final : private EntityHost {
 public:
  using StoredSender = absl::AnyInvocable<void(Entity&, Acceptor to, Entry first)>;

  EntityCache(Node& node, Service& service, StoredSender send_stored)
      : node_(node), bench_{service}, send_stored_(std::move(send_stored)) {}

  // Null unless it is in memory. An entity stays valid until the next Fetch.
  Entity* Find(EntityId id);

  // Starts to load it if need be, evicting another. Null if none can be spared.
  Entity* Fetch(EntityId id);

  // The same, but null also if clients have as much waiting as they may.
  Entity* FetchForClient(EntityId id);

  // False if it is not in memory, or may not leave yet.
  bool Evict(EntityId id);

  void StoreChosen();
  void OnGenerationsChanged();

  size_t size() const { return entities_.size(); }

  // Those that wait for something, one a line.
  std::vector<std::string> DescribeWaiting();

 private:
  void Watch(Entity& entity) override;
  void NoteUnstored(Entity& entity) override;
  void SendStored(Entity& entity, Acceptor to, Entry first) override {
    send_stored_(entity, to, first);
  }

  bool EvictOne();
  void WakeAt(Instant deadline);
  void OnTimer(Instant deadline);

  Node& node_;
  Workbench bench_;
  StoredSender send_stored_;

  std::list<Entity> entities_;
  absl::flat_hash_map<EntityId, std::list<Entity>::iterator> by_id_;

  // These may name entities that have been evicted since.
  std::vector<EntityId> unstored_;
  std::vector<EntityId> watched_;
  std::vector<EntityId> waking_;
  Instant timer_at_ = Entity::kNoDeadline;
};

}  // namespace faultline::entity
