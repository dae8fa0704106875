#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "core/paxos/message.h"
#include "sim/kernel/kernel.h"
#include "storage/entity/wire.h"
#include "storage/plog/interfaces.h"

namespace faultline::paxos_binding {

using paxos::Acceptor;
using paxos::EntityId;
using paxos::Entry;

// The invariants of every entity's log, judged from its own record of what each acceptor proposed,
// stored, loaded and sent. A value counts as chosen once a majority has durably accepted one
// ballot, or any acceptor has stored or said that it is. The calls are those of entity::Monitor.
class Checker {
 public:
  Checker(sim::Kernel& kernel, uint32_t acceptors)
      : kernel_(kernel), seats_{.acceptors = acceptors}, copies_(acceptors) {}

  void OnOpened(Acceptor node, std::span<const plog::Position> positions, bool learn_only);
  void OnRebuilt(Acceptor node);
  void OnProposed(EntityId entity, Entry entry, paxos::Ballot ballot, std::string_view value,
                  std::span<const entity::RequestId> executed);
  void OnStored(Acceptor node, const plog::EntityRecord& stored);
  void OnLoaded(Acceptor node, EntityId entity, std::span<const plog::EntityRecord> records,
                const paxos::Record& open);
  void OnSent(Acceptor node, const paxos::Message& message);
  void OnRows(Acceptor node, EntityId entity, Entry entry, paxos::ValueId id, uint64_t digest,
              bool jumped);

  // The requests that chosen values have carried.
  const std::vector<entity::RequestId>& executed() const { return executed_; }

  // Those that any replica has used so far.
  size_t entity_count() const { return logs_.size(); }
  EntityId EntityAt(size_t number) const { return logs_[number].entity; }

  // Says which of them is learn-only, or has stored less than another; nothing if none.
  std::string Lagging(std::span<const Acceptor> nodes) const;

 private:
  struct Value {
    paxos::ValueId id;
    uint64_t hash = 0;
  };

  // One ballot of the first entry that is not chosen.
  struct Poll {
    paxos::Ballot ballot = 0;
    Value value;
    uint32_t voters = 0;  // A bit for each.
    // Those that have lost their votes. Others may count them until the loser has been rebuilt.
    uint32_t former_voters = 0;
  };

  struct Proposal {
    Entry entry;
    paxos::Ballot ballot = 0;
    uint64_t hash = 0;
    absl::InlinedVector<entity::RequestId, 2> executed;
  };

  // One acceptor's part in one log.
  struct Copy {
    // Its durable vote, at the entry after those that it has durably chosen.
    Entry open{1};
    paxos::Vote vote;

    Entry applied;

    // What had been chosen when it last lost its votes.
    Entry barred_through;
  };

  struct Log {
    EntityId entity = 0;
    size_t number = 0;  // Its place in `logs_`.
    std::vector<Value> chosen;
    absl::InlinedVector<Poll, 2> polls;
    std::vector<Proposal> proposals;

    // Of each client, the latest request that took effect.
    absl::flat_hash_map<uint64_t, uint64_t> stamps;
  };

  // Both are valid until another entity is first seen.
  Log& LogOf(EntityId entity) { return logs_[NumberOfLog(entity)]; }
  Copy& CopyOf(Acceptor node, const Log& log) { return copies_[node][log.number]; }

  size_t NumberOfLog(EntityId entity);
  void ForgetVotes(Acceptor node);
  void Observe(Acceptor node, Log& log, const paxos::Record& record);
  void CountVote(Acceptor node, Log& log, const paxos::Record& record, const Value& value);
  void Claim(Acceptor node, Log& log, Entry entry, paxos::ValueId id,
             std::optional<uint64_t> hash = std::nullopt);
  [[gnu::noinline]] void JudgeClaim(Acceptor node, Log& log, Entry entry, paxos::ValueId id,
                                    std::optional<uint64_t> hash);
  void Choose(Acceptor node, Log& log, Value value);
  void Advance(Acceptor node, Log& log, Entry open, const paxos::Vote& vote);
  [[gnu::cold]] void Fail(std::string check, Acceptor node, const Log& log, Entry entry,
                          const std::string& complaint,
                          sim::FailureKind kind = sim::FailureKind::kInvariant);

  sim::Kernel& kernel_;
  paxos::Seat seats_;
  std::array<bool, paxos::kMaxAcceptors> learn_only_{};
  std::vector<entity::RequestId> executed_;
  std::vector<Log> logs_;
  absl::flat_hash_map<EntityId, size_t> numbers_;

  // By acceptor and then by log, since a restart goes through all of one acceptor's.
  std::vector<std::vector<Copy>> copies_;

  // By value too, since a replica applies a value before its own vote for it is durable.
  absl::flat_hash_map<std::tuple<EntityId, uint64_t, paxos::Ballot, uint32_t>, uint64_t> digests_;
};

}  // namespace faultline::paxos_binding
