#pragma once

#include "sim/workload/kv_workload.h"
#include "storage/entity/client.h"

namespace faultline::paxos_binding {

// The key-value workload's calls, made through the store's own client.
class KvDriver final : public sim::KvDriver {
 public:
  KvDriver(Env& env, const entity::ClientOptions& options, sim::KvCaller& caller);

  void Call(const sim::KvCall& call) override;
  void Abandon() override { client_.Cancel(); }
  void OnMessage(NodeId from, std::string_view bytes) override { client_.OnMessage(from, bytes); }

 private:
  entity::Client client_;
};

}  // namespace faultline::paxos_binding
