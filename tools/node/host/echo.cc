#include "tools/node/host/echo.h"

#include "core/env/codec.h"
#include "tools/node/host/control.h"

namespace faultline::node {

struct EchoWorkload::Caller final : Process {
  Caller(EchoWorkload& owner, Env& own_env, uint32_t own_number)
      : workload(owner), env(own_env), number(own_number), turn(own_number) {}

  void OnMessage(NodeId /*from*/, std::string_view bytes) override {
    if (awaited.size() == 0 || bytes != awaited.bytes()) return;
    awaited.Clear();
    workload.Finish(number, Ending::kRead);
  }

  EchoWorkload& workload;
  Env& env;
  uint32_t number;
  size_t turn;
  Writer awaited;
};

std::unique_ptr<Process> EchoWorkload::MakeClient(Env& env) {
  auto caller = std::make_unique<Caller>(*this, env, callers_.size());
  callers_.push_back(caller.get());
  return caller;
}

void EchoWorkload::Invoke(const Order& order, Random& /*random*/) {
  // There is nothing to read back.
  if (context().recovering()) return Finish(order.client, Ending::kRead);
  Caller& caller = *callers_[order.client];
  caller.awaited.Put(kEchoTag, ++sent_);
  caller.awaited.PutRaw(payload_);
  caller.env.network().Send(servers_[caller.turn % servers_.size()], "echo",
                            caller.awaited.bytes());
}

void EchoWorkload::Abandon(uint32_t client) {
  callers_[client]->awaited.Clear();
  ++callers_[client]->turn;
}

}  // namespace faultline::node
