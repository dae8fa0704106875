#include "tools/node/shared/key_value.h"

#include <string>
#include <utility>

#include <fmt/core.h>

#include "sim/scenario/input_error.h"

namespace faultline::node {
namespace {

class OneKvCall final : public Process, private sim::KvCaller {
 public:
  OneKvCall(Env& env, const sim::KvWorkload::DriverFactory& make_driver, const sim::KvCall& call,
            OnAnswer on_answer)
      : function_(call.function),
        on_answer_(std::move(on_answer)),
        driver_(make_driver(env, *this)) {
    driver_->Call(call);
  }

  void OnMessage(NodeId from, std::string_view bytes) override { driver_->OnMessage(from, bytes); }

 private:
  void Succeed(sim::KvModel::Output output) override {
    if (function_ == sim::KvFunction::kCas && !output.swapped) {
      return on_answer_({Outcome::kRefused, "mismatch"});
    }
    on_answer_(
        {Outcome::kDone, std::string(function_ == sim::KvFunction::kGet ? output.value : "ok")});
  }
  void Refuse() override { on_answer_({Outcome::kRefused, "too-large"}); }
  void GiveUp() override { on_answer_(Forgotten()); }

  sim::KvFunction function_;
  OnAnswer on_answer_;
  std::unique_ptr<sim::KvDriver> driver_;
};

}  // namespace

// In the order of sim::KvFunction.
std::vector<Verb> KvOperations() {
  return {{"get", {"KEY"}},
          {"put", {"KEY", "VALUE"}},
          {"append", {"KEY", "VALUE"}},
          {"cas", {"KEY", "EXPECTED", "VALUE"}}};
}

std::string_view ParseKey(std::string_view word) {
  if (word.empty()) throw sim::InputError("KEY", "it cannot be empty");
  return word;
}

std::unique_ptr<Process> CallKv(Env& env, const sim::KvWorkload::DriverFactory& make_driver,
                                const Request& request, OnAnswer on_answer) {
  sim::KvCall call{static_cast<sim::KvFunction>(request.verb), ParseKey(request.arguments[0])};
  if (call.function != sim::KvFunction::kGet) call.value = request.arguments.back();
  if (call.function == sim::KvFunction::kCas) call.expected = request.arguments[1];
  return std::make_unique<OneKvCall>(env, make_driver, call, std::move(on_answer));
}

std::string KeyPrefixOf(uint64_t run) { return fmt::format("stress/{:016x}/", run); }

std::unique_ptr<sim::Workload> StressKv(sim::ClientContext& context,
                                        sim::KvWorkload::DriverFactory make_driver, uint64_t run) {
  return std::make_unique<sim::KvWorkload>(context, std::move(make_driver), KeyPrefixOf(run));
}

}  // namespace faultline::node
