#include "scenarios/paxos/card_workload.h"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "scenarios/paxos/options.h"
#include "sim/check/edn_writer.h"
#include "sim/workload/history_failure.h"
#include "sim/workload/trace_operation.h"
#include "storage/cards/service.h"

namespace faultline::paxos_binding {
namespace {

constexpr int64_t kLargestAmount = 1'000'000;
constexpr int64_t kLargestWeight = 1'000'000;

// In the order of sim::CardFunction.
constexpr std::array kServiceFunctions = {cards::Function::kInsert, cards::Function::kUpdate,
                                          cards::Function::kDelete, cards::Function::kSelect};

// In the order of CardModel::Result.
constexpr std::array kCardCodes = {entity::Code::kOk, cards::kExists, cards::kNotExist,
                                   cards::kBalanceNotEnough};

std::string CardMixKey(size_t function) {
  return fmt::format("workload.mix.{}", kCardFunctionNames[function]);
}

sim::Key CardWeightKey(sim::CardFunction function, std::string fallback,
                       std::vector<std::string> swarm) {
  const auto number = static_cast<size_t>(function);
  return {
      .name = CardMixKey(number),
      .summary = fmt::format("How often to {}, by weight. Once one is set, the others are 0.",
                             kCardFunctionNames[number]),
      .fallback = {std::move(fallback)},
      .swarm = std::move(swarm),
      .max = kLargestWeight,
      .weight = function == sim::CardFunction::kSelect ? sim::Weight::kRead : sim::Weight::kWrite};
}

std::string UserName(uint64_t user_id) { return fmt::format("user {}", user_id); }

}  // namespace

// clang-format off
void CardWorkload::Declare(sim::Vocabulary& system) {
  std::vector<std::string> results(CardModel::kResultNames.begin(), CardModel::kResultNames.end());
  results.insert(results.end(), {"no-answer", "any"});
  system.operation_keys = {
      {.name = "do", .type = sim::ValueType::kWord, .summary = "A client operation.",
       .words = {kCardFunctionNames.begin(), kCardFunctionNames.end()}},
      {.name = "key", .summary = "The card's number, below workload.keys.", .fallback = {"0"},
       .max = 1'000'000},
      {.name = "deposit", .summary = "An insert's balance, or what an update adds.",
       .fallback = {"0"}, .max = kLargestAmount},
      {.name = "withdraw", .summary = "What an update takes away.",
       .fallback = {"0"}, .max = kLargestAmount},
      {.name = "result", .type = sim::ValueType::kWord, .summary = "How the operation must end.",
       .fallback = {"ok"}, .words = results},
      {.name = "returns", .summary = "The balance that a select must return."},
  };
  ClientWorkload::Declare(system);
  system.keys.push_back(
      {.name = "workload.entities", .summary = "How many entities the cards are spread over.",
       .fallback = {"2"}, .swarm = {"1", "1..8"}, .min = 1, .max = cards::kEntities});
  // Without inserts and updates, few operations would change anything.
  system.AddKeys({CardWeightKey(sim::CardFunction::kInsert, "2", {"1..4"}),
                  CardWeightKey(sim::CardFunction::kUpdate, "4", {"2..8"}),
                  CardWeightKey(sim::CardFunction::kDelete, "1", {"0", "1", "1..4"}),
                  CardWeightKey(sim::CardFunction::kSelect, "3", {"0", "1..2", "1..8"})});
}
// clang-format on

CardWorkload::CardWorkload(sim::ClientContext& context, const Checker* checker, uint64_t first_card)
    : ClientWorkload(context),
      checker_(checker),
      first_card_(first_card),
      client_options_(ClientOptionsOf(context.settings())),
      entities_(context.settings().Integer("workload.entities")) {
  for (size_t function = 0; function < weights_.size(); ++function) {
    total_weight_ += weights_[function] = context.settings().Integer(CardMixKey(function));
  }
}

CardWorkload::Teller::Teller(CardWorkload& workload, Env& own_env, uint32_t number)
    : env(own_env),
      client(env, workload.client_options_,
             [&workload, number](const entity::Reply& reply) { workload.OnReply(number, reply); }) {
}

std::unique_ptr<Process> CardWorkload::MakeClient(Env& env) {
  auto teller = std::make_unique<Teller>(*this, env, tellers_.size());
  tellers_.push_back(teller.get());
  operations_.push_back(0);
  return teller;
}

CardModel::Input CardWorkload::InputOf(const Order& order, Random& random) {
  if (order.purpose == Purpose::kReadBack) return {};
  size_t function = 0;
  int64_t amount = 0;
  if (order.purpose == Purpose::kStep) {
    function =
        std::ranges::find(kCardFunctionNames, order.step->Word("do")) - kCardFunctionNames.begin();
    amount = order.step->Integer("deposit") - order.step->Integer("withdraw");
  } else if (order.purpose == Purpose::kTraffic) {
    for (uint64_t point = random.Below(total_weight_); point >= weights_[function];) {
      point -= weights_[function++];
    }
    amount = random.Between(-kLargestAmount, kLargestAmount);
  }
  CardModel::Input input{static_cast<sim::CardFunction>(function)};
  if (input.function == sim::CardFunction::kInsert)
    return {input.function, ++users_, std::abs(amount)};
  if (input.function == sim::CardFunction::kUpdate) input.amount = amount;
  return input;
}

void CardWorkload::Invoke(const Order& order, Random& random) {
  const CardModel::Input input = InputOf(order, random);
  const auto key =
      static_cast<uint32_t>(order.purpose == Purpose::kTraffic ? random.Below(keys())
                            : order.purpose == Purpose::kStep  ? order.step->Integer("key")
                                                               : order.key);
  operations_[order.client] = history_.Invoke(order.client, key, kernel().now(), input);
  TraceOperation(sim::TraceKind::kInvoke, order.client);

  Teller& teller = *tellers_[order.client];
  const std::string name = UserName(input.user_id);
  const cards::Command command{
      kServiceFunctions[static_cast<size_t>(input.function)],
      first_card_ + key / entities_ * cards::kEntities + key % entities_,
      {name, input.user_id, teller.env.clock().WallNow().time_since_epoch().count(),
       static_cast<uint64_t>(std::abs(input.amount))},
      input.amount};
  teller.client.Start(command, order.server);
}

void CardWorkload::OnReply(uint32_t client, const entity::Reply& reply) {
  if (reply.code == entity::Code::kForgotten) {
    Abandon(client);
    return Finish(client, Ending::kNoAnswer);
  }
  if (reply.code == entity::Code::kTooLarge) {
    history_.Fail(operations_[client], kernel().now());
    TraceOperation(sim::TraceKind::kReturn, client);
    return Finish(client, Ending::kNoAnswer);
  }
  const auto* const code = std::ranges::find(kCardCodes, reply.code);
  FAULTLINE_ASSERT(code != kCardCodes.end(), "no card operation ends with code {}",
                   static_cast<uint32_t>(reply.code));
  CardModel::Output output{static_cast<CardModel::Result>(code - kCardCodes.begin())};
  const bool is_read = CardModel::IsReadOnly(history_[operations_[client]].input);
  const bool succeeded = reply.code == entity::Code::kOk;
  if (is_read && succeeded) {
    const std::optional<cards::Card> card = cards::DecodeCard(reply.body);
    FAULTLINE_ASSERT(card && card->user_name == UserName(card->user_id),
                     "a select returned a card that nobody inserted");
    output.account = {card->user_id, static_cast<int64_t>(card->balance)};
  }
  history_.Complete(operations_[client], kernel().now(), output);
  kernel().Absorb(static_cast<uint64_t>(reply.code) ^ Hash(reply.body));
  TraceOperation(sim::TraceKind::kReturn, client);
  Finish(client, succeeded && !is_read ? Ending::kWrite : Ending::kRead);
}

void CardWorkload::Abandon(uint32_t client) {
  tellers_[client]->client.Cancel();
  unanswered_[tellers_[client]->client.id()] = operations_[client];
  TraceOperation(sim::TraceKind::kReturn, client);
}

void CardWorkload::TraceOperation(sim::TraceKind kind, uint32_t client) const {
  sim::TraceOperation(kernel(), kind, history_, operations_[client]);
}

std::string CardWorkload::Judge(uint32_t client, const sim::Settings& step) {
  const sim::OperationId id = operations_[client];
  const CardModel::Output* output = history_[id].known_output();
  const std::string_view result = output != nullptr
                                      ? CardModel::kResultNames[static_cast<size_t>(output->result)]
                                      : "no-answer";
  std::string expected;
  if (step.Word("result") != "any" && step.Word("result") != result) {
    expected = step.Word("result");
  } else if (output != nullptr && step.Has("returns") &&
             step.Integer("returns") != output->account.balance) {
    expected = fmt::format("a balance of {}", step.Integer("returns"));
  }
  if (expected.empty()) return "";
  return fmt::format("{}, but the result was to be {}", Describe(history_, id), expected);
}

// Any subset of the unanswered updates could explain a balance, which would make the search
// exponential. So those that no chosen value carried are held to have had no effect, which is
// stricter.
std::string CardWorkload::Check() {
  if (checker_ != nullptr) {
    for (const entity::RequestId& request : checker_->executed()) unanswered_.erase(request);
    for (const auto& [request, operation] : unanswered_) history_.Fail(operation, kernel().now());
  }
  return CheckHistory(history_, kernel());
}

bool CardWorkload::WriteHistory(std::ostream& out) const {
  WriteEdn(history_, out);
  return true;
}

}  // namespace faultline::paxos_binding
