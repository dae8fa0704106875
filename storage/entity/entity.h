#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/paxos/log.h"
#include "storage/entity/node.h"
#include "storage/entity/request_queue.h"
#include "storage/plog/rows.h"

namespace faultline::entity {

class Entity;

// What an entity needs from the replica that holds it.
class EntityHost {
 public:
  // Call Entity::OnTime no later than Entity::deadline.
  virtual void Watch(Entity& entity) = 0;

  // Call Entity::StoreChosen before long.
  virtual void NoteUnstored(Entity& entity) = 0;

  virtual void SendStored(Entity& entity, Acceptor to, Entry first) = 0;

 protected:
  ~EntityHost() = default;
};

// One entity in memory: its log, its rows and its waiting requests. It runs ahead of the disk, and
// all that it sends waits for its latest record.
class Entity final : private paxos::Effects {
 public:
  static constexpr Instant kNoDeadline = Instant::max();

  // It starts to read itself from the disk, and holds what arrives until that is done.
  Entity(EntityId id, Node& node, Workbench& bench, EntityHost& host);
  Entity(const Entity&) = delete;
  Entity& operator=(const Entity&) = delete;
  ~Entity() = default;

  void OnRequest(NodeId client, const Request& request);
  void OnMessage(Acceptor from, const paxos::Message& message);
  void OnTime();

  // Learns the entries through this one, deciding them if nobody can say.
  void CatchUpTo(Entry entry);

  // Takes the rows of a transfer that the database already holds.
  void Install(Entry entry, paxos::ValueId id, std::string_view image);

  // Makes the PLog say what is chosen, if no record has yet. Votes are safe without it.
  void StoreChosen();

  void OnGenerationsChanged();

  EntityId id() const { return log_.entity(); }
  const paxos::Log& log() const { return log_; }
  const plog::Rows& rows() const { return rows_; }
  Instant deadline() const { return deadline_; }
  bool loading() const { return loading_; }
  bool has_requests() const { return !requests_.empty(); }

  // A write that is still queued does not hold it: loading it again waits behind that write.
  bool may_be_evicted() const { return !loading_ && requests_.empty(); }

  std::string Describe() const;

  // For whatever shows the entity's present state.
  Outbox& outbox() const { return node_.journal.After(ticket_); }

  // Marks of the host's, for the lists that hold it.
  bool used_again = false;
  bool watched = false;
  bool listed_as_unstored = false;

 private:
  struct Stored;

  void Store(const paxos::Record& record) override;
  void Send(Acceptor to, const paxos::Message& message) override { outbox().Add(to, message); }
  void Apply(Entry entry, paxos::ValueId id, std::string_view value) override;
  void SendStored(Acceptor to, Entry first) override { host_.SendStored(*this, to, first); }
  void OnRival() override { met_rival_ = true; }

  static absl::StatusOr<Stored> Read(plog::Stores& stores, EntityId id);
  void Restore(Stored& stored);
  void ReportRows(Entry entry, paxos::ValueId value_id, bool jumped) const;

  void Advance(Instant now);
  void NoteProgress(Instant now);
  void YieldToRival(Instant now);
  void SetLease(Duration lease);
  bool WantsRound() const;
  void BeginRound(Instant now);

  Node& node_;
  Workbench& bench_;
  EntityHost& host_;
  paxos::Log log_;
  plog::Rows rows_;  // Unused where values are whole.
  RequestQueue requests_;

  bool loading_ = true;
  Writer parked_;
  uint32_t parked_count_ = 0;

  Journal::Ticket ticket_ = 0;
  Entry stored_chosen_;

  // Duels lengthen it, and each choice halves it.
  Duration lease_;

  // The entry that the counts and times below belong to.
  Entry working_after_;
  uint32_t retries_ = 0;
  bool met_rival_ = false;
  bool round_writes_ = false;
  Instant barred_until_ = Instant::min();
  Instant round_began_;
  Instant ballot_began_;
  Instant retry_at_ = kNoDeadline;
  Instant deadline_ = kNoDeadline;
};

}  // namespace faultline::entity
