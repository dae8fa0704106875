#include "scenarios/paxos/kv_driver.h"

#include <array>

#include "storage/paxos_kv/service.h"

namespace faultline::paxos_binding {
namespace {

// In the order of sim::KvFunction.
constexpr std::array kKvFunctions = {paxos_kv::Function::kGet, paxos_kv::Function::kPut,
                                     paxos_kv::Function::kAppend, paxos_kv::Function::kCas};

void EndKvCall(const entity::Reply& reply, sim::KvCaller& caller) {
  if (reply.code == entity::Code::kForgotten) {
    caller.GiveUp();
  } else if (reply.code == entity::Code::kOk || reply.code == paxos_kv::kMismatch) {
    caller.Succeed({reply.body, reply.code == entity::Code::kOk});
  } else {
    caller.Refuse();
  }
}

}  // namespace

KvDriver::KvDriver(Env& env, const entity::ClientOptions& options, sim::KvCaller& caller)
    : client_(env, options, [&caller](const entity::Reply& reply) { EndKvCall(reply, caller); }) {}

void KvDriver::Call(const sim::KvCall& call) {
  const paxos_kv::Command command{kKvFunctions[static_cast<size_t>(call.function)], call.key,
                                  call.value, call.expected};
  client_.Start(command, call.only_server);
}

}  // namespace faultline::paxos_binding
