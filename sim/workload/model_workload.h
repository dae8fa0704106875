#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "core/env/hash.h"
#include "sim/workload/client_workload.h"
#include "sim/workload/history_failure.h"
#include "sim/workload/trace_operation.h"

namespace faultline::sim {

// A model that can also invent operations. Its inputs and outputs own their bytes. Without
// IsReadOnly, every operation counts as a write.
template <typename Model>
concept DrawnModel = SequentialModel<Model> && requires(Random& random) {
  { Model::Draw(random) } -> std::same_as<typename Model::Input>;
};

// Clients that perform a model's operations on random keys. Checks linearizability.
template <DrawnModel Model>
class ModelWorkload final : public ClientWorkload {
 public:
  using Input = typename Model::Input;

  // A system's client. Retries are its own business.
  class Driver : public Process {
   public:
    virtual void Call(uint32_t key, const Input& input) = 0;

    // The call has timed out: stop trying, and do not end it.
    virtual void Abandon() = 0;
  };

  // How a client ends the call in hand. The next call may begin before these return.
  class Caller {
   public:
    Caller(ModelWorkload& workload, uint32_t client) : workload_(workload), client_(client) {}

    void Succeed(typename Model::Output output) {
      History<Model>& history = workload_.history_;
      history.Complete(operation_, workload_.kernel().now(), std::move(output));
      workload_.kernel().Absorb(Hash(Describe(history, operation_)));
      End(Reads(history[operation_].input) ? Ending::kRead : Ending::kWrite);
    }

    // It certainly had no effect, and never will.
    void Refuse() {
      workload_.history_.Fail(operation_, workload_.kernel().now());
      End(Ending::kNoAnswer);
    }

    // It may or may not take effect.
    void GiveUp() {
      workload_.history_.Abandon(operation_, workload_.kernel().now());
      End(Ending::kNoAnswer);
    }

   private:
    friend ModelWorkload;

    void End(Ending ending) {
      Trace(TraceKind::kReturn);
      workload_.Finish(client_, ending);
    }
    void Trace(TraceKind kind) const {
      TraceOperation(workload_.kernel(), kind, workload_.history_, operation_);
    }

    ModelWorkload& workload_;
    uint32_t client_;
    Driver* driver_ = nullptr;
    OperationId operation_ = 0;
  };

  using DriverFactory = std::function<std::unique_ptr<Driver>(Env&, Caller&)>;

  static void Declare(Vocabulary& system) {
    ClientWorkload::Declare(system);
    if (!kHasReads) system.key("workload.readers").swarm.clear();
  }

  ModelWorkload(ClientContext& context, DriverFactory make_driver)
      : ClientWorkload(context), make_driver_(std::move(make_driver)) {}

  std::string Check() override { return CheckHistory(history_, kernel()); }

 private:
  static constexpr bool kHasReads = requires(const Input& input) { Model::IsReadOnly(input); };

  static bool Reads(const Input& input) {
    if constexpr (kHasReads) return Model::IsReadOnly(input);
    return false;
  }

  // Recovery is proved by a write, and then each key is read, if the model has reads.
  static Input DrawFor(Purpose purpose, Random& random) {
    constexpr int kMostDraws = 1000;
    for (int draws = 1;; ++draws) {
      Input input = Model::Draw(random);
      const bool fits =
          purpose == Purpose::kTraffic || Reads(input) == (purpose == Purpose::kReadBack);
      if (fits || draws == kMostDraws) return input;
    }
  }

  std::unique_ptr<Process> MakeClient(Env& env) override {
    Caller& caller = callers_.emplace_back(*this, static_cast<uint32_t>(callers_.size()));
    std::unique_ptr<Driver> driver = make_driver_(env, caller);
    caller.driver_ = driver.get();
    return driver;
  }

  void Invoke(const Order& order, Random& random) override {
    const auto key = order.purpose == Purpose::kTraffic
                         ? static_cast<uint32_t>(random.Below(keys()))
                         : order.key;
    Caller& caller = callers_[order.client];
    caller.operation_ =
        history_.Invoke(order.client, key, kernel().now(), DrawFor(order.purpose, random));
    caller.Trace(TraceKind::kInvoke);
    caller.driver_->Call(key, history_[caller.operation_].input);
  }

  void Abandon(uint32_t client) override {
    const Caller& caller = callers_[client];
    caller.driver_->Abandon();
    history_.Abandon(caller.operation_, kernel().now());
    caller.Trace(TraceKind::kReturn);
  }

  // No step can ask for an operation, since there is no key "do".
  std::string Judge(uint32_t /*client*/, const Settings& /*step*/) override { return ""; }

  DriverFactory make_driver_;
  std::deque<Caller> callers_;
  History<Model> history_;
};

}  // namespace faultline::sim
