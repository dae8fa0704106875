#include "storage/graph/server/desk.h"

#include "core/env/instrumentation.h"
#include "core/env/record.h"

namespace faultline::graph {
namespace {

const Probe kLeaderAwaited("graph.leader-awaited",
                           "A request waited for its partition to have a leader, and got one.");
const Probe kNoLeader("graph.wait-leader-timeout", "A request waited for a leader in vain.");

const Buggify kSlowRead("graph.slow-read", "A read is served a while after Raft has cleared it.");
constexpr Duration kSlowestRead = std::chrono::milliseconds(600);

constexpr size_t kMaxWaiters = 16'384;

Outcome OutcomeOf(raft::Admission refusal) {
  if (refusal == raft::Admission::kInvalid) return Outcome::kTooLarge;
  return refusal == raft::Admission::kBusy ? Outcome::kBusy : Outcome::kNotLeader;
}

}  // namespace

bool ContinuesScan(const Request& request) {
  const auto* scan = std::get_if<ScanCall>(&request.call);
  return scan != nullptr && scan->cursor != 0;
}

void Desk::OnRequest(NodeId client, Request request) {
  if (!in_hand_.emplace(client, request.id).second) return;
  const raft::Token token = ++last_token_;
  waiters_.emplace(token, Waiter{client, std::move(request)});
  waiters_.size() > kMaxWaiters ? Answer(token, {.outcome = Outcome::kBusy}) : Admit(token);
}

void Desk::Admit(raft::Token token) {
  const Request& request = waiters_.at(token).request;
  const auto* write = std::get_if<WriteCall>(&request.call);
  const auto refuse = [&](Outcome outcome) { Answer(token, {.outcome = outcome}); };
  if (ContinuesScan(request)) return Serve(token);
  // This only saves a trip through the log. The check that counts is made when it is carried out.
  const uint64_t epoch = parts_.machine.descriptor().epoch;
  if (request.epoch < epoch) return refuse(Outcome::kNotLocal);
  if (write == nullptr && parts_.options.local_reads && parts_.replica) return Serve(token);
  if (parts_.leader() == NodeId::kNone) {
    leaderless_.emplace_back(parts_.now() + parts_.options.leader_wait, token);
    return;
  }
  if (parts_.leader() != parts_.env.self()) return refuse(Outcome::kNotLeader);
  if (write != nullptr && !write->seen) return refuse(Outcome::kNeedsCount);

  const auto entry = [&] {
    const auto whole = [&] { return Write{request.epoch, parts_.options.max_sessions, *write}; };
    return EncodeRecord(kPartitionVersion, request.part
                                               ? Command(PartialWrite{*request.part, whole()})
                                               : Command(whole()));
  };
  const raft::Admission admission =
      write != nullptr ? parts_.replica->Propose(entry(), token) : parts_.replica->Read(token);
  if (admission != raft::Admission::kAccepted) refuse(OutcomeOf(admission));
}

void Desk::Advance() {
  const Instant now = parts_.now();
  while (!leaderless_.empty()) {
    const auto [deadline, token] = leaderless_.front();
    const bool led = parts_.leader() != NodeId::kNone;
    if (!led && now < deadline) break;
    leaderless_.pop_front();
    (led ? kLeaderAwaited : kNoLeader).Hit();
    led ? Admit(token) : Answer(token, {.outcome = Outcome::kWaitLeaderTimeout});
  }
  while (!put_off_.empty() && put_off_.begin()->first <= now) {
    Serve(put_off_.extract(put_off_.begin()).mapped());
  }
  if (!cursors_expire_ || now < *cursors_expire_) return;
  cursors_expire_.reset();
  parts_.machine.Run(
      [now](Engine& engine) {
        return absl::StatusOr<std::optional<Instant>>(engine.DropCursors(now));
      },
      [this](std::optional<Instant> next) {
        if (next) cursors_expire_ = next;
      });
}

void Desk::OnReadReady(raft::Token token) {
  if (!kSlowRead.Fires()) return Serve(token);
  put_off_.emplace(parts_.now() + parts_.env.random().Between(Duration::zero(), kSlowestRead),
                   token);
}

void Desk::Serve(raft::Token token) {
  const Request& request = waiters_.at(token).request;
  // Drawn, so that a cursor from another life or shard names none here.
  const Engine::Lease lease{parts_.env.random().Next() | 1,
                            parts_.now() + parts_.options.cursor_lifetime};
  parts_.machine.Run([request, lease](Engine& engine) { return engine.Read(request, lease); },
                     [this, token, lease](Reply reply) {
                       if (reply.cursor != 0 && !cursors_expire_) cursors_expire_ = lease.expires;
                       Answer(token, std::move(reply));
                     });
}

void Desk::Answer(raft::Token token, Reply reply) {
  const auto found = waiters_.find(token);
  FAULTLINE_ASSERT(found != waiters_.end(), "a request was answered twice");
  const Waiter& waiter = found->second;
  const Status& status = parts_.machine.status();
  reply.id = waiter.request.id;
  reply.leader = parts_.leader();
  if (waiter.request.epoch == status.descriptor.epoch) reply.writes = status.estate.writes;
  parts_.transport.Send(waiter.client, kReplyLabel, Encode(reply));
  in_hand_.erase({waiter.client, waiter.request.id});
  waiters_.erase(found);
}

void Desk::Close() {
  while (!waiters_.empty()) Answer(waiters_.begin()->first, {.outcome = Outcome::kUnknown});
}

}  // namespace faultline::graph
