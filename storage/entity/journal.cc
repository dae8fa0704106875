#include "storage/entity/journal.h"

#include "core/env/instrumentation.h"

namespace faultline::entity {
namespace {

constexpr size_t kMaxQueuedBytes = size_t{64} << 20;
constexpr size_t kCommitsPerBatch = 256;
constexpr size_t kCommitBytesPerBatch = size_t{4} << 20;

const Buggify kCommitAtOnce("database.commit-at-once",
                            "Commit to the database without waiting for more entries.");

}  // namespace

[[gnu::flatten]] Journal::Ticket Journal::Store(EntityId entity, const paxos::Record& record) {
  open_->records.Add(entity, record);
  return open_ticket_;
}

Journal::Ticket Journal::SetStanding(const plog::Standing& standing) {
  open_->standing = standing;
  header_.generations = standing.generations;
  return open_ticket_;
}

void Journal::Commit(EntityId entity, const paxos::Record& chosen) {
  commits_.Add(entity, chosen);
  commits_are_due_ |= commits_.size() >= kCommitsPerBatch ||
                      commits_.bytes() >= kCommitBytesPerBatch || kCommitAtOnce.Fires();
}

bool Journal::full() const {
  return open_->records.size() + open_->errands.size() >= options_.queued_writes ||
         open_->records.bytes() + commits_.bytes() >= kMaxQueuedBytes;
}

bool Journal::has_work() const {
  return !open_->records.empty() || !open_->errands.empty() || open_->standing || commits_are_due_;
}

void Journal::Flush() {
  awaits_peers_ = false;
  hurried_ |= open_->records.size() > records_at_flush_;
  FlushUnhurried();
}

void Journal::FlushUnhurried() {
  Send(ready_);
  records_at_flush_ = open_->records.size();
  const bool may_wait = awaits_peers_ && !hurried_ && open_->errands.empty() && !full();
  if (!disk_is_busy_ && has_work() && !may_wait) Submit();
}

void Journal::Submit() {
  std::swap(open_, running_);
  ++open_ticket_;
  disk_is_busy_ = true;
  hurried_ = false;
  records_at_flush_ = 0;
  if (std::exchange(commits_are_due_, false)) std::swap(running_->commits, commits_);
  running_->now = env_.clock().WallNow();
  submitted_at_ = env_.clock().Now();
  queue_.Submit([this, batch = running_] { batch->status = Perform(*batch); },
                [this] { Complete(); });
}

// The order matters. An entry may count as chosen only with a vote among these records, and a
// replica is rebuilt only once it has stored what it learnt.
absl::Status Journal::Perform(Batch& batch) {
  if (!batch.records.empty()) {
    FAULTLINE_RETURN_IF_ERROR(stores_.plog->Write(batch.records.Seal(), batch.now));
  }
  if (!batch.commits.empty()) {
    FAULTLINE_RETURN_IF_ERROR(stores_.database->Commit(batch.commits.Seal()));
    FAULTLINE_RETURN_IF_ERROR(stores_.database->Tidy());
  }
  if (batch.standing) FAULTLINE_RETURN_IF_ERROR(stores_.plog->SetStanding(*batch.standing));
  for (const auto& errand : batch.errands) FAULTLINE_RETURN_IF_ERROR(errand->Perform(stores_));
  if (batch.records.empty()) return absl::OkStatus();
  return stores_.plog->Tidy(batch.now, [this](EntityId entity) {
    return stores_.database ? stores_.database->Applied(entity) : Entry();
  });
}

void Journal::Complete() {
  Batch& batch = *running_;
  if (!batch.status.ok()) return env_.Halt(batch.status.ToString());
  ++finished_;
  statistics_.disk.Add(env_.clock().Now() - submitted_at_);
  if (monitor_ != nullptr) {
    for (const plog::EntityRecord& stored : batch.records.sealed()) monitor_->OnStored(stored);
  }
  awaits_peers_ = batch.outbox.asks();
  Send(batch.outbox);
  for (const auto& errand : batch.errands) errand->Finish();
  batch.records.Clear();
  batch.commits.Clear();
  batch.standing.reset();
  batch.errands.clear();
  disk_is_busy_ = false;
  FlushUnhurried();
}

void Journal::Send(Outbox& outbox) {
  if (!outbox.empty()) outbox.Send(header_, options_.acceptors, env_.network(), monitor_);
}

}  // namespace faultline::entity
