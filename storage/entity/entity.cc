#include "storage/entity/entity.h"

#include <algorithm>

#include "core/env/instrumentation.h"

namespace faultline::entity {
namespace {

constexpr uint32_t kMaxParkedMessages = 16;
constexpr uint32_t kMaxRetryDoublings = 3;

// How often a replica asks for an entry that it lacks, before it runs a round to find out.
constexpr uint32_t kRetriesBeforeSettling = 2;

const Probe kLeaseWait("entity.lease-wait", "A round waited, because a rival's had just begun.");
const Probe kRoundLost("entity.round-lost", "A batch lost its entry, and will run again.");
const Probe kNoOp("entity.no-op", "A no-op was proposed, to settle an entry.");
const Probe kTimedOut("entity.timed-out", "A request waited too long, and its outcome is unknown.");
const Buggify kIgnoreLease("entity.ignore-lease", "Propose although a rival has just done so.");
const Buggify kReadByWriting("entity.read-by-writing", "Serve reads through a full no-op round.");

}  // namespace

struct Entity::Stored {
  plog::Snapshot snapshot;
  Entry chosen_in_plog;
  RecordList records;
};

Entity::Entity(EntityId id, Node& node, Workbench& bench, EntityHost& host)
    : node_(node),
      bench_(bench),
      host_(host),
      log_(id, node.seat, *this),
      requests_(node, bench),
      lease_(node.options.lease) {
  node_.journal.Run([id](plog::Stores& stores) { return Read(stores, id); },
                    [this, began = node_.Now()](Stored& stored) {
                      node_.statistics.load.Add(node_.Now() - began);
                      Restore(stored);
                    });
}

absl::StatusOr<Entity::Stored> Entity::Read(plog::Stores& stores, EntityId id) {
  Stored stored{.chosen_in_plog = stores.plog->PositionOf(id).chosen};
  if (stores.database) {
    FAULTLINE_ASSIGN_OR_RETURN(stored.snapshot, stores.database->Load(id));
  }
  FAULTLINE_RETURN_IF_ERROR(
      stores.plog->Read(id, stored.snapshot.applied + 1, [&](const paxos::Record& record) {
        stored.records.Add(id, record);
        return true;
      }));
  return stored;
}

void Entity::Restore(Stored& stored) {
  stored_chosen_ = stored.chosen_in_plog;
  rows_ = std::move(stored.snapshot.rows);
  if (stored.snapshot.applied != Entry()) {
    log_.JumpTo(stored.snapshot.applied, stored.snapshot.value_id, std::nullopt);
  }
  ReportRows(log_.chosen(), log_.chosen_id(), true);
  const std::span<const plog::EntityRecord> records = stored.records.Seal();
  for (const auto& [entity, record] : records) {
    if (record.chosen) {
      Apply(record.entry, record.vote.value_id, record.value);
      log_.JumpTo(record.entry, record.vote.value_id, record.value);
    } else {
      log_.RestoreVote(record);
    }
  }
  if (node_.monitor != nullptr) node_.monitor->OnLoaded(id(), records, log_.OpenRecord());
  loading_ = false;

  const Writer parked = std::exchange(parked_, {});
  Reader in(parked.bytes());
  paxos::Message message;
  for (Acceptor from = 0; in.Get(from) && Decode(in, message);) OnMessage(from, message);
  if (log_.behind()) log_.Retry(node_.RandomPeer());
  Advance(node_.Now());
}

void Entity::OnRequest(NodeId client, const Request& request) {
  const Instant now = node_.Now();
  requests_.Push(client, request, now);
  if (!loading_) Advance(now);
}

void Entity::OnMessage(Acceptor from, const paxos::Message& message) {
  if (!loading_) [[likely]] {
    log_.Receive(from, message);
    Advance(node_.Now());
  } else if (++parked_count_ <= kMaxParkedMessages) {
    parked_.Put(from);
    Encode(message, parked_);
  }
}

void Entity::OnTime() {
  const Instant now = node_.Now();
  if (requests_.TurnAway(now - node_.options.request_timeout, Code::kTimedOut)) {
    kTimedOut.Hit();
    // Starting again for those that remain would throw away the round that is about to serve them.
    if (requests_.empty()) log_.Withdraw();
  }
  const bool is_due = now >= (log_.outbid() ? barred_until_ : retry_at_);
  if (is_due && (log_.busy() || log_.behind())) {
    if (log_.outbid()) {
      SetLease(2 * lease_);
      ballot_began_ = now;
    } else {
      ++retries_;
    }
    log_.Retry(node_.RandomPeer());
    retry_at_ = kNoDeadline;
  }
  Advance(now);
}

void Entity::CatchUpTo(Entry entry) {
  const bool was_behind = log_.behind();
  log_.Want(entry);
  if (loading_) return;
  if (log_.behind() && !was_behind && !log_.busy()) log_.Retry(node_.RandomPeer());
  Advance(node_.Now());
}

void Entity::Install(Entry entry, paxos::ValueId id, std::string_view image) {
  if (loading_ || entry < log_.chosen()) return;
  rows_ = {};
  rows_.Apply(image);
  ReportRows(entry, id, true);
  if (entry == log_.chosen()) return;
  log_.JumpTo(entry, id, std::nullopt);
  if (log_.behind()) log_.Retry(node_.RandomPeer());
  Advance(node_.Now());
}

void Entity::StoreChosen() {
  if (stored_chosen_ >= log_.chosen()) return;
  stored_chosen_ = log_.chosen();
  node_.journal.Store(id(), log_.OpenRecord());
}

void Entity::OnGenerationsChanged() {
  log_.ForgetPeers();
  parked_.Clear();
  if (!node_.seat.learn_only) return;
  requests_.TurnAway(Instant::max(), Code::kLearnOnly);
  log_.Withdraw();
}

void Entity::Store(const paxos::Record& record) {
  stored_chosen_ = record.chosen ? record.entry : record.entry - 1;
  ticket_ = node_.journal.Store(id(), record);
}

void Entity::Apply(Entry entry, paxos::ValueId id, std::string_view value) {
  if (node_.seat.whole_values) return;
  FAULTLINE_ASSERT(entry == log_.chosen() + 1, "entity {} lacks the entries between {} and {}",
                   this->id(), log_.chosen(), entry);
  rows_.Apply(value);
  ReportRows(entry, id, false);
  node_.journal.Commit(this->id(), {.entry = entry, .vote = {.value_id = id}, .value = value});
}

void Entity::ReportRows(Entry entry, paxos::ValueId value_id, bool jumped) const {
  if (node_.monitor != nullptr && !node_.seat.whole_values) {
    node_.monitor->OnRows(id(), entry, value_id, rows_.digest(), jumped);
  }
}

// Does all that has become possible, and decides when to look again.
void Entity::Advance(Instant now) {
  NoteProgress(now);
  while (WantsRound() && now >= barred_until_) {
    BeginRound(now);
    NoteProgress(now);
  }
  if (stored_chosen_ < log_.chosen() && !listed_as_unstored) host_.NoteUnstored(*this);

  if (!log_.busy() && !log_.behind()) {
    retry_at_ = kNoDeadline;
  } else if (retry_at_ == kNoDeadline) {
    retry_at_ = now + node_.options.retry * (1 << std::min(retries_, kMaxRetryDoublings));
  }
  const bool waits_for_lease = log_.outbid() || WantsRound();
  if (waits_for_lease && deadline_ != barred_until_) kLeaseWait.Hit();
  deadline_ = waits_for_lease ? barred_until_ : retry_at_;
  if (deadline_ != kNoDeadline) host_.Watch(*this);
}

void Entity::NoteProgress(Instant now) {
  const paxos::Outcome outcome = log_.TakeOutcome();
  if (outcome == paxos::Outcome::kSucceeded) {
    (round_writes_ ? node_.statistics.write : node_.statistics.read).Add(now - round_began_);
    requests_.Release(outbox(), round_began_);
    retries_ = 0;
  } else if (outcome == paxos::Outcome::kOvertaken && round_writes_) {
    kRoundLost.Hit();
  }
  if (working_after_ != log_.chosen()) {
    working_after_ = log_.chosen();
    retries_ = 0;
    SetLease(lease_ / 2);
    barred_until_ = Instant::min();
    retry_at_ = kNoDeadline;
  }
  if (std::exchange(met_rival_, false) && !log_.vote_is_empty()) YieldToRival(now);
}

// A rival needs about as long as this replica's own ballot has been trying, however slow the disks
// and the network are. Waiting longer costs little, because a choice ends the wait.
void Entity::YieldToRival(Instant now) {
  if (log_.outbid()) SetLease(std::max(lease_, 2 * (now - ballot_began_)));
  barred_until_ = kIgnoreLease.Fires() ? now : now + node_.env.random().Between(lease_ / 2, lease_);
}

void Entity::SetLease(Duration lease) {
  lease_ = std::max(node_.options.lease, std::min(lease, node_.options.request_timeout));
}

bool Entity::WantsRound() const {
  if (log_.busy() || node_.seat.learn_only) return false;
  if (log_.behind()) return retries_ >= kRetriesBeforeSettling;
  return !requests_.empty() || log_.must_settle();
}

void Entity::BeginRound(Instant now) {
  node_.seat.whole_values ? bench_.overlay.Reset(log_.chosen_value()) : bench_.overlay.Reset(rows_);
  requests_.Execute(outbox());
  if (!WantsRound()) return;
  round_began_ = ballot_began_ = now;
  retry_at_ = kNoDeadline;
  round_writes_ = !bench_.executed.empty() || !log_.vote_is_empty() || log_.behind() ||
                  log_.must_settle() || kReadByWriting.Fires();
  if (!round_writes_) return log_.Read(node_.NewId());

  if (bench_.executed.empty()) kNoOp.Hit();
  const std::string_view value = bench_.overlay.WriteBatch();
  log_.Propose(value);
  if (node_.monitor != nullptr) {
    const paxos::Record open = log_.OpenRecord();
    node_.monitor->OnProposed(id(), open.entry, open.vote.prepared, value, bench_.executed);
  }
}

std::string Entity::Describe() const {
  if (loading_) return fmt::format("entity {} is loading", id());
  return fmt::format("entity {} is chosen through {} of {}, and then {}", id(), log_.chosen(),
                     log_.max_chosen(), paxos::NameOf(log_.state()));
}

}  // namespace faultline::entity
