#include "scenarios/paxos/kv_driver.h"

#include <array>
#include <memory>

#include "scenarios/paxos/options.h"
#include "storage/entity/client.h"
#include "storage/paxos_kv/service.h"

namespace faultline::paxos_binding {
namespace {

using paxos_kv::Function;

// In the order of sim::KvFunction.
constexpr std::array kKvFunctions = {Function::kGet, Function::kPut, Function::kAppend,
                                     Function::kCas};

// A cas by version reads the key, puts it if the version still holds, and otherwise starts again.
// That is a cas only if versions work, so the history checks them too.
class KvDriver final : public sim::KvDriver {
 public:
  KvDriver(Env& env, const entity::ClientOptions& options, bool cas_by_version,
           sim::KvCaller& caller)
      : caller_(caller),
        cas_by_version_(cas_by_version),
        client_(env, options, [this](const entity::Reply& reply) { OnReply(reply); }) {}

  void Call(const sim::KvCall& call) override {
    call_ = call;
    const Function function = kKvFunctions[static_cast<size_t>(call.function)];
    if (function == Function::kCas && cas_by_version_) return ReadVersion();
    Start({function, call.key, call.value, call.expected});
  }

  void Abandon() override { client_.Cancel(); }
  void OnMessage(NodeId from, std::string_view bytes) override { client_.OnMessage(from, bytes); }

 private:
  void Start(const paxos_kv::Command& command) {
    awaited_ = command.function;
    client_.Start(command, call_.only_server);
  }

  void ReadVersion() { Start({Function::kGetVersioned, call_.key}); }

  void OnReply(const entity::Reply& reply) {
    const bool is_ok = reply.code == entity::Code::kOk;
    if (is_ok && awaited_ == Function::kGetVersioned) return PutIfExpected(reply.body);
    if (reply.code == paxos_kv::kVersionOut) return ReadVersion();
    if (is_ok || reply.code == paxos_kv::kMismatch) return caller_.Succeed({reply.body, is_ok});
    reply.code == entity::Code::kForgotten ? caller_.GiveUp() : caller_.Refuse();
  }

  void PutIfExpected(std::string_view body) {
    const std::optional<paxos_kv::Versioned> found = paxos_kv::DecodeVersioned(body);
    FAULTLINE_ASSERT(found, "a versioned get returned no version");
    if (found->value != call_.expected) return caller_.Succeed({.swapped = false});
    Start({Function::kPutIfVersion, call_.key, call_.value, {}, found->version});
  }

  sim::KvCaller& caller_;
  bool cas_by_version_;
  entity::Client client_;
  sim::KvCall call_;
  Function awaited_ = Function::kGet;
};

}  // namespace

sim::Key CasKey() {
  return {.name = "options.client.cas",
          .type = sim::ValueType::kWord,
          .summary = "Whether a cas sends the value that it expects, or reads and sends a version.",
          .fallback = {"by-value"},
          .swarm = {"by-value", "by-value", "by-version"},
          .words = {"by-value", "by-version"}};
}

sim::KvWorkload::DriverFactory KvDriversOf(const sim::Settings& settings) {
  const bool by_version = settings.Word("options.client.cas") == "by-version";
  return [options = ClientOptionsOf(settings), by_version](Env& env, sim::KvCaller& caller) {
    return std::make_unique<KvDriver>(env, options, by_version, caller);
  };
}

}  // namespace faultline::paxos_binding
