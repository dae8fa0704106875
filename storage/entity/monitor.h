#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/paxos/message.h"
#include "storage/entity/wire.h"
#include "storage/plog/interfaces.h"

namespace faultline::entity {

// Hears what one replica does, on its event loop. Views last for the call.
class Monitor {
 public:
  virtual ~Monitor() = default;

  // What the disk held at the start, and whether the replica is learn-only.
  virtual void OnOpened(std::span<const plog::Position> positions, bool learn_only) = 0;

  // It is durably a voter again.
  virtual void OnRebuilt() = 0;

  // The value carries the effects of these requests. `ballot` is the first that it tries.
  virtual void OnProposed(EntityId entity, Entry entry, paxos::Ballot ballot,
                          std::string_view value, std::span<const RequestId> executed) = 0;

  // The record has become durable.
  virtual void OnStored(const plog::EntityRecord& stored) = 0;

  // An entity was read into memory: its records after those applied, then where that leaves it.
  virtual void OnLoaded(EntityId entity, std::span<const plog::EntityRecord> records,
                        const paxos::Record& open) = 0;

  // The message has left the process.
  virtual void OnSent(const paxos::Message& message) = 0;

  // The rows in memory are now as of this entry, either by applying it or by a jump. Not called
  // where values are whole.
  virtual void OnRows(EntityId entity, Entry entry, paxos::ValueId id, uint64_t digest,
                      bool jumped) = 0;
};

}  // namespace faultline::entity
