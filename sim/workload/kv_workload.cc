#include "sim/workload/kv_workload.h"

#include <algorithm>

#include <fmt/format.h>

#include "sim/check/edn_writer.h"
#include "sim/workload/kv_verdict.h"
#include "sim/workload/trace_operation.h"

namespace faultline::sim {
namespace {

constexpr std::array kFunctions = {KvFunction::kGet, KvFunction::kPut, KvFunction::kAppend,
                                   KvFunction::kCas};
constexpr int64_t kMaxValueBytes = int64_t{16} << 20;
constexpr int64_t kFirstReadOnlySecond = 3;
constexpr int64_t kMaxWeight = 1'000'000;

std::string MixKey(KvFunction function) {
  return fmt::format("workload.mix.{}", KvFunctionName(function));
}

Key WeightKey(KvFunction function, std::string fallback) {
  return {.name = MixKey(function),
          .summary = fmt::format("The weight of {}. Once one weight is set, the others are 0.",
                                 KvFunctionName(function)),
          .fallback = {std::move(fallback)},
          .swarm = {"0", "1..2", "1..8"},
          .max = kMaxWeight,
          .weight = function == KvFunction::kGet ? Weight::kRead : Weight::kWrite};
}

}  // namespace

// clang-format off
void KvWorkload::Declare(Vocabulary& system) {
  system.operation_keys = {
      {.name = "do", .type = ValueType::kWord, .summary = "A client operation.",
       .words = {"get", "put", "append", "cas"}},
      {.name = "key", .type = ValueType::kInteger,
       .summary = "The key's number, below workload.keys.", .fallback = {"0"}, .max = 1'000'000},
      {.name = "value", .type = ValueType::kText,
       .summary = "What to write; by default, something unique."},
      {.name = "expected", .type = ValueType::kText, .summary = "What a cas compares with.",
       .fallback = {""}},
      {.name = "result", .type = ValueType::kWord, .summary = "How the operation must end.",
       .fallback = {"ok"}, .words = {"ok", "mismatch", "no-answer", "any"}},
      {.name = "returns", .type = ValueType::kText, .summary = "What a get must return."},
  };
  ClientWorkload::Declare(system);
  system.AddKeys({
      WeightKey(KvFunction::kGet, "4"), WeightKey(KvFunction::kPut, "2"),
      WeightKey(KvFunction::kAppend, "2"), WeightKey(KvFunction::kCas, "2"),
      {.name = "workload.value_bytes", .type = ValueType::kInteger,
       .summary = "Each written value is padded to this size.",
       .fallback = {"0"}, .swarm = {"0", "0", "0", "16..600"}, .max = kMaxValueBytes},
      {.name = "workload.read_only", .type = ValueType::kProbability,
       .summary = "The share of seconds, after the third, in which clients only read.",
       .fallback = {"0"}, .swarm = {"0.3..0.7", "0"}},
  });
}
// clang-format on

KvWorkload::KvWorkload(ClientContext& context, DriverFactory make_driver, std::string key_prefix)
    : ClientWorkload(context),
      make_driver_(std::move(make_driver)),
      key_prefix_(std::move(key_prefix)),
      value_bytes_(context.settings().Integer("workload.value_bytes")),
      read_only_(context.settings().Chance("workload.read_only")),
      key_names_(keys() + 1),
      last_seen_(keys() + 1) {
  uint64_t total = 0;
  for (const KvFunction function : kFunctions) {
    total += context.settings().Integer(MixKey(function));
    cumulative_weights_[static_cast<size_t>(function)] = total;
  }
}

std::unique_ptr<Process> KvWorkload::MakeClient(Env& env) {
  sessions_.push_back(std::make_unique<Session>(*this, sessions_.size()));
  std::unique_ptr<KvDriver> driver = make_driver_(env, *sessions_.back());
  sessions_.back()->driver = driver.get();
  return driver;
}

KvFunction KvWorkload::DrawFunction(Random& random) const {
  if (read_only_.billionths != 0) [[unlikely]] {
    const int64_t second = kernel().now() / std::chrono::seconds(1);
    if (second >= kFirstReadOnlySecond && kernel().Stream("read-only", second).Chance(read_only_)) {
      return KvFunction::kGet;
    }
  }
  const uint64_t point = random.Below(cumulative_weights_.back());
  return static_cast<KvFunction>(int{point >= cumulative_weights_[0]} +
                                 int{point >= cumulative_weights_[1]} +
                                 int{point >= cumulative_weights_[2]});
}

// "17;" or "17.....;". Numbers only grow, so each overwrites all of the one before.
std::string_view KvWorkload::NewValue() {
  const fmt::format_int number(++values_made_);
  const size_t size = std::max(value_bytes_, number.size() + 1);
  if (value_buffer_.size() != size) [[unlikely]]
    value_buffer_ = std::string(size - 1, '.') + ';';
  std::copy_n(number.data(), number.size(), value_buffer_.data());
  return history_.Keep(value_buffer_);
}

std::string_view KvWorkload::KeyName(uint32_t key) {
  if (key_names_[key].empty()) [[unlikely]]
    key_names_[key] = history_.Keep(fmt::format("{}k{}", key_prefix_, key));
  return key_names_[key];
}

std::string_view KvWorkload::KeepRead(uint32_t key, std::string_view value) {
  if (value.size() < ReadValues::kLeastBytes) return history_.Keep(value);
  return value == last_seen_[key] ? last_seen_[key] : read_values_.Keep(key, value);
}

KvModel::Input KvWorkload::InputOfStep(const Settings& step) {
  KvModel::Input input{*std::ranges::find(kFunctions, step.Word("do"), KvFunctionName)};
  if (input.function != KvFunction::kGet) {
    input.value = step.Has("value") ? history_.Keep(step.Word("value")) : NewValue();
  }
  if (input.function == KvFunction::kCas) input.expected = history_.Keep(step.Word("expected"));
  return input;
}

void KvWorkload::Invoke(const Order& order, Random& random) {
  uint32_t key = order.key;
  KvModel::Input input;
  if (order.purpose == Purpose::kTraffic) [[likely]] {
    input.function = DrawFunction(random);
    key = static_cast<uint32_t>(random.Below(keys()));
    if (input.function != KvFunction::kGet) input.value = NewValue();
    if (input.function == KvFunction::kCas) input.expected = last_seen_[key];
  } else if (order.purpose == Purpose::kStep) {
    key = static_cast<uint32_t>(order.step->Integer("key"));
    FAULTLINE_ASSERT(key < keys());
    input = InputOfStep(*order.step);
  } else if (order.purpose == Purpose::kProgress) {
    input = {KvFunction::kPut, NewValue()};
  }
  Session& session = *sessions_[order.client];
  session.operation = history_.Invoke(order.client, key, kernel().now(), input);
  TraceOperation(TraceKind::kInvoke, session);
  session.driver->Call({input.function, KeyName(key), input.value, input.expected, order.server});
}

void KvWorkload::Session::Succeed(KvModel::Output output) {
  History<KvModel>& history = workload.history_;
  const Operation<KvModel>& called = history[operation];
  const KvFunction function = called.input.function;
  output = {function == KvFunction::kGet ? workload.KeepRead(called.key, output.value)
                                         : std::string_view(),
            function == KvFunction::kCas && output.swapped};
  history.Complete(operation, workload.kernel().now(), output);

  if (function == KvFunction::kGet) workload.last_seen_[called.key] = output.value;
  const bool replaced = function == KvFunction::kPut || output.swapped;
  if (replaced) workload.last_seen_[called.key] = called.input.value;
  workload.kernel().Absorb(output.value.empty() ? uint64_t{output.swapped} : Hash(output.value));
  workload.TraceOperation(TraceKind::kReturn, *this);
  workload.Finish(client,
                  replaced || function == KvFunction::kAppend ? Ending::kWrite : Ending::kRead);
}

void KvWorkload::Session::Refuse() {
  workload.history_.Fail(operation, workload.kernel().now());
  workload.TraceOperation(TraceKind::kReturn, *this);
  workload.Finish(client, Ending::kNoAnswer);
}

void KvWorkload::Session::GiveUp() {
  workload.history_.Abandon(operation, workload.kernel().now());
  workload.TraceOperation(TraceKind::kReturn, *this);
  workload.Finish(client, Ending::kNoAnswer);
}

void KvWorkload::Abandon(uint32_t client) {
  const Session& session = *sessions_[client];
  session.driver->Abandon();
  history_.Abandon(session.operation, kernel().now());
  TraceOperation(TraceKind::kReturn, session);
}

void KvWorkload::TraceOperation(TraceKind kind, const Session& session) const {
  sim::TraceOperation(kernel(), kind, history_, session.operation);
}

std::string KvWorkload::Judge(uint32_t client, const Settings& step) {
  const OperationId id = sessions_[client]->operation;
  const KvModel::Output* output = history_[id].known_output();
  const bool is_cas = history_[id].input.function == KvFunction::kCas;
  const std::string_view result = output == nullptr            ? "no-answer"
                                  : is_cas && !output->swapped ? "mismatch"
                                                               : "ok";
  if (step.Word("result") != "any" && step.Word("result") != result) {
    return fmt::format("{}, but the result was to be {}", Describe(history_, id),
                       step.Word("result"));
  }
  if (output != nullptr && step.Has("returns") && step.Word("returns") != output->value) {
    return fmt::format("{}, but it was to return {}", Describe(history_, id),
                       QuoteValue(step.Word("returns")));
  }
  return "";
}

std::string KvWorkload::Check() { return CheckKvHistory(history_, kernel()); }

bool KvWorkload::WriteHistory(std::ostream& out) const {
  WriteEdn(history_, out);
  return true;
}

}  // namespace faultline::sim
