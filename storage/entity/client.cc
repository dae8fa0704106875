#include "storage/entity/client.h"

#include <algorithm>

#include "core/env/instrumentation.h"

namespace faultline::entity {
namespace {

constexpr Duration kShunFor = std::chrono::seconds(2);
constexpr Duration kLongestRest = std::chrono::milliseconds(60);
constexpr size_t kMaxPatienceDoublings = 2;

const Probe kClientRetried("entity.client-retried", "A client sent its request again.");

}  // namespace

Client::Client(Env& env, ClientOptions options, Callback on_reply)
    : env_(env),
      options_(std::move(options)),
      on_reply_(std::move(on_reply)),
      id_{.client = env.random().Next()} {
  FAULTLINE_ASSERT(!options_.acceptors.empty() &&
                   options_.acceptors.size() <= paxos::kMaxAcceptors);
  shunned_until_.fill(Instant::min());
}

const RequestId& Client::NextId() {
  const int64_t wall = env_.clock().WallNow().time_since_epoch().count();
  id_.stamp = std::max(id_.stamp + 1, static_cast<uint64_t>(std::max<int64_t>(wall, 0)));
  return id_;
}

void Client::Begin(EntityId entity, NodeId only) {
  only_ = only;
  busy_ = true;
  attempts_ = 0;

  const Instant now = env_.clock().Now();
  const size_t replicas = options_.acceptors.size();
  replica_ = options_.route == Route::kByEntity   ? entity % replicas
             : options_.route == Route::kAtRandom ? env_.random().Below(replicas)
                                                  : 0;
  for (size_t left = replicas; left > 0 && shunned_until_[replica_] > now; --left) {
    replica_ = (replica_ + 1) % replicas;
  }
  Send();
}

void Client::Send() {
  const size_t laps = attempts_++ / options_.acceptors.size();
  resting_ = false;
  env_.network().Send(target(), kRequestLabel, request_.bytes());
  alarm_.RingAfter(options_.patience * (1 << std::min(laps, kMaxPatienceDoublings)));
}

void Client::MoveOn() {
  kClientRetried.Hit();
  shunned_until_[replica_] = env_.clock().Now() + kShunFor;
  replica_ = (replica_ + 1) % options_.acceptors.size();
  Send();
}

void Client::OnMessage(NodeId from, std::string_view bytes) {
  const std::optional<Reply> reply = DecodeReply(bytes);
  if (!busy_ || !reply || reply->id != id_) return;
  if (!CallsForRetry(reply->code)) {
    Cancel();
    return on_reply_(*reply);
  }
  if (from != target() || resting_) return;
  if (attempts_ < options_.acceptors.size()) return MoveOn();
  resting_ = true;
  alarm_.RingAfter(env_.random().Between(kLongestRest / 2, kLongestRest));
}

}  // namespace faultline::entity
