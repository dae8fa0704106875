// A client of the key-value store, with one call at a time. It finds the leader and retries until
// it has an answer, and its session makes every retried write apply once.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/env/alarm.h"
#include "core/env/codec.h"
#include "core/env/env.h"
#include "storage/kv/protocol.h"

namespace faultline::kv {

struct ClientOptions {
  // How long to wait for a server before trying the next, and how long after a refusal.
  Duration attempt_timeout = std::chrono::milliseconds(400);
  Duration backoff = std::chrono::milliseconds(50);
  // How many entries the log may grow by between its writes, before its session expires.
  uint64_t session_lifetime = 1'000'000;
  // Sends each get to any server, which suits only servers that read locally.
  bool local_reads = false;
};

struct Call {
  Function function = Function::kGet;
  std::string_view key;
  std::string_view value;
  std::string_view expected;
  // If set, no other server is asked.
  NodeId only_server = NodeId::kNone;
};

class Client final : public Process {
 public:
  class Caller {
   public:
    // The code is kOk, kMismatch, kTooLarge, or kSessionExpired, whose outcome is unknown. The next
    // call may start inside this one.
    virtual void OnReply(const Reply& reply) = 0;

   protected:
    ~Caller() = default;
  };

  // `servers` may grow as nodes join. It must outlive the client, as must the caller.
  Client(Env& env, const ClientOptions& options, const std::vector<NodeId>& servers,
         Caller& caller);

  // The call's views must last until it ends or is cancelled.
  void Start(const Call& call);

  // A cancelled write may still take effect, but not after this client's next write has.
  void Cancel() {
    busy_ = false;
    alarm_.Cancel();
  }

  void OnMessage(NodeId from, std::string_view bytes) override;

 private:
  void BeginRequest();
  void Attempt();
  void OnRefusal(const Reply& reply);
  void TryNextServer();
  void OnAlarm();

  bool is_write() const { return call_.function != Function::kGet; }
  bool opening() const { return is_write() && session_ == 0; }

  Env& env_;
  Network& network_;
  const ClientOptions options_;
  const std::vector<NodeId>& servers_;
  Caller& caller_;

  // Servers are tried in turn whatever the hints say, so a stale hint cannot hide one for ever.
  size_t turn_;
  NodeId leader_;
  uint64_t session_ = 0;
  uint64_t number_;

  Call call_;
  bool busy_ = false;
  Writer request_;
  NodeId asked_ = NodeId::kNone;
  // After a refusal, which is heeded only once however often it arrives.
  bool backing_off_ = false;
  Alarm alarm_{env_.clock(), [this] { OnAlarm(); }};
};

}  // namespace faultline::kv
