#include "storage/entity/entity_cache.h"

#include <algorithm>

#include "core/env/instrumentation.h"

namespace faultline::entity {
namespace {

// The timer looks at every waiting entity, so it rests at least this long.
constexpr Duration kTimerGrain = std::chrono::milliseconds(2);

const Probe kEvicted("entity.evicted", "An entity left memory.");

}  // namespace

Entity* EntityCache::Find(EntityId id) {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? &*found->second : nullptr;
}

Entity* EntityCache::Fetch(EntityId id) {
  if (Entity* entity = Find(id)) [[likely]] {
    entity->used_again = true;
    return entity;
  }
  if (size() >= node_.options.cached_entities && !EvictOne()) return nullptr;
  Entity& entity = entities_.emplace_back(id, node_, bench_, static_cast<EntityHost&>(*this));
  by_id_[id] = std::prev(entities_.end());
  return &entity;
}

Entity* EntityCache::FetchForClient(EntityId id) {
  if (bench_.queued_requests >= node_.options.queued_requests) return nullptr;
  if (bench_.entities_with_requests >= node_.options.cached_entities / 2) {
    const Entity* entity = Find(id);
    if (entity == nullptr || !entity->has_requests()) return nullptr;
  }
  return Fetch(id);
}

bool EntityCache::Evict(EntityId id) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end() || !found->second->may_be_evicted()) return false;
  kEvicted.Hit();
  found->second->StoreChosen();
  entities_.erase(found->second);
  by_id_.erase(found);
  return true;
}

bool EntityCache::EvictOne() {
  for (size_t left = 2 * size(); left > 0; --left) {
    Entity& oldest = entities_.front();
    if (!std::exchange(oldest.used_again, false) && Evict(oldest.id())) return true;
    entities_.splice(entities_.end(), entities_, entities_.begin());
  }
  return false;
}

void EntityCache::NoteUnstored(Entity& entity) {
  entity.listed_as_unstored = true;
  unstored_.push_back(entity.id());
}

void EntityCache::StoreChosen() {
  for (const EntityId id : unstored_) {
    if (Entity* entity = Find(id)) {
      entity->listed_as_unstored = false;
      entity->StoreChosen();
    }
  }
  unstored_.clear();
}

void EntityCache::OnGenerationsChanged() {
  for (Entity& entity : entities_) entity.OnGenerationsChanged();
}

void EntityCache::Watch(Entity& entity) {
  if (!std::exchange(entity.watched, true)) watched_.push_back(entity.id());
  WakeAt(entity.deadline());
}

void EntityCache::WakeAt(Instant deadline) {
  if (deadline >= timer_at_) return;
  timer_at_ = deadline;
  const Instant now = node_.Now();
  node_.env.clock().After(std::max(deadline, now + kTimerGrain) - now,
                          [this, deadline] { OnTimer(deadline); });
}

void EntityCache::OnTimer(Instant deadline) {
  if (deadline != timer_at_) return;
  const Instant now = node_.Now();
  timer_at_ = Instant::min();
  waking_.swap(watched_);
  std::erase_if(waking_, [this](EntityId id) {
    Entity* entity = Find(id);
    return entity == nullptr || !std::exchange(entity->watched, false);
  });
  Instant next = Entity::kNoDeadline;
  for (const EntityId id : waking_) {
    Entity& entity = *Find(id);
    if (entity.deadline() <= now) entity.OnTime();
    if (entity.deadline() != Entity::kNoDeadline) Watch(entity);
    next = std::min(next, entity.deadline());
  }
  waking_.clear();
  timer_at_ = Entity::kNoDeadline;
  WakeAt(next);
  node_.journal.Flush();
}

std::vector<std::string> EntityCache::DescribeWaiting() {
  std::vector<std::string> lines;
  for (const Entity& entity : entities_) {
    if (entity.loading() || entity.deadline() != Entity::kNoDeadline) {
      lines.push_back(entity.Describe());
    }
  }
  return lines;
}

}  // namespace faultline::entity
