#include "storage/kv/client.h"

#include "core/env/instrumentation.h"

namespace faultline::kv {
namespace {

const Probe kTimedOut("kv.attempt-timed-out", "A client heard nothing, and tries the next server.");
const Probe kToldBusy("kv.busy", "A client was told that the leader is busy.");

const Buggify kStrayRequest("kv.stray-request",
                            "A client forgets who leads, and asks another server.");

}  // namespace

Client::Client(Env& env, const ClientOptions& options, const std::vector<NodeId>& servers,
               Caller& caller)
    : env_(env),
      network_(env.network()),
      options_(options),
      servers_(servers),
      caller_(caller),
      turn_(env.random().Below(servers.size())),
      leader_(servers[turn_]),
      // Far from those of an earlier life, whose replies may still be on their way.
      number_(env.random().Next() >> 1) {}

void Client::Start(const Call& call) {
  FAULTLINE_ASSERT(!busy_ && call.function != Function::kOpenSession);
  call_ = call;
  busy_ = true;
  BeginRequest();
}

void Client::BeginRequest() {
  ++number_;
  if (kStrayRequest.Fires()) TryNextServer();
  const NodeId self = env_.self();
  request_.Clear();
  if (opening()) {
    Request{Function::kOpenSession, self, number_, options_.session_lifetime}.Encode(request_);
  } else {
    Request{call_.function, self, number_, session_, call_.key, call_.value, call_.expected}.Encode(
        request_);
  }
  Attempt();
}

void Client::Attempt() {
  if (call_.only_server != NodeId::kNone) {
    asked_ = call_.only_server;
  } else {
    asked_ = options_.local_reads && !is_write() ? env_.random().Pick(servers_) : leader_;
  }
  backing_off_ = false;
  network_.Send(asked_, kRequestLabel, request_.bytes());
  alarm_.RingAfter(options_.attempt_timeout);
}

void Client::OnMessage(NodeId from, std::string_view bytes) {
  const std::optional<Reply> reply = Reply::Decode(bytes);
  if (!reply || !busy_ || reply->number != number_) return;
  if (reply->code >= Code::kNotLeader) {
    if (from == asked_ && !backing_off_) OnRefusal(*reply);
    return;
  }
  if (reply->leader == from) leader_ = from;
  if (opening() && reply->code == Code::kOk) {
    session_ = reply->index.value;
    BeginRequest();
    return;
  }
  if (reply->code == Code::kSessionExpired) session_ = 0;
  Cancel();
  caller_.OnReply(*reply);
}

void Client::OnRefusal(const Reply& reply) {
  if (reply.code == Code::kBusy) kToldBusy.Hit();
  if (reply.leader == NodeId::kNone) {
    TryNextServer();
  } else {
    leader_ = reply.leader;
    if (leader_ != asked_ && call_.only_server == NodeId::kNone) {
      Attempt();
      return;
    }
  }
  backing_off_ = true;
  alarm_.RingAfter(options_.backoff);
}

void Client::TryNextServer() {
  leader_ = servers_[++turn_ % servers_.size()];
  if (leader_ == asked_) leader_ = servers_[++turn_ % servers_.size()];
}

void Client::OnAlarm() {
  if (!backing_off_) {
    kTimedOut.Hit();
    TryNextServer();
  }
  Attempt();
}

}  // namespace faultline::kv
