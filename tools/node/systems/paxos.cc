#include <memory>
#include <utility>

#include <fmt/core.h>

#include "scenarios/paxos/card_workload.h"
#include "scenarios/paxos/kv_driver.h"
#include "scenarios/paxos/options.h"
#include "scenarios/paxos/spec.h"
#include "storage/cards/service.h"
#include "storage/entity/client.h"
#include "storage/paxos_kv/service.h"
#include "tools/node/host/config.h"
#include "tools/node/shared/key_value.h"
#include "tools/node/systems/paxos_server.h"
#include "tools/node/systems/systems.h"

namespace faultline::node {
namespace {

Answer AnswerOfCard(const entity::Reply& reply) {
  if (reply.code == entity::Code::kOk) {
    const std::optional<cards::Card> card = cards::DecodeCard(reply.body);
    if (!card) return {Outcome::kDone, "ok"};
    return {Outcome::kDone, fmt::format("user {} {}, balance {}", card->user_id,
                                        sim::QuoteValue(card->user_name), card->balance)};
  }
  for (const auto& [code, name] : {std::pair{cards::kExists, "exists"},
                                   {cards::kNotExist, "not-exist"},
                                   {cards::kBalanceNotEnough, "not-enough"},
                                   {cards::kBalanceTooLarge, "too-large"},
                                   {entity::Code::kTooLarge, "too-large"}}) {
    if (reply.code == code) return {Outcome::kRefused, name};
  }
  return Forgotten();
}

class OnePaxosCall final : public Process {
 public:
  template <typename Command>
  OnePaxosCall(Env& env, const Config& config, const Command& command,
               Answer (*answer_of)(const entity::Reply&), OnAnswer on_answer)
      : client_(env, paxos_binding::ClientOptionsOf(config.settings),
                [answer_of, on_answer = std::move(on_answer)](const entity::Reply& reply) {
                  on_answer(answer_of(reply));
                }) {
    client_.Start(command);
  }

  void OnMessage(NodeId from, std::string_view bytes) override { client_.OnMessage(from, bytes); }

 private:
  entity::Client client_;
};

Answer AnswerWithVersion(const entity::Reply& reply) {
  if (reply.code == paxos_kv::kVersionOut) return {Outcome::kRefused, "mismatch"};
  if (reply.code == entity::Code::kTooLarge) return {Outcome::kRefused, "too-large"};
  if (reply.code != entity::Code::kOk) return Forgotten();
  const std::optional<paxos_kv::Versioned> found = paxos_kv::DecodeVersioned(reply.body);
  return {Outcome::kDone, found ? fmt::format("{} {}", found->version, found->value) : "ok"};
}

std::unique_ptr<Process> CallPaxosKv(Env& env, const Config& config, const Request& request,
                                     OnAnswer on_answer) {
  const auto function = static_cast<paxos_kv::Function>(request.verb);
  if (function <= paxos_kv::Function::kCas) {
    return CallKv(env, paxos_binding::KvDriversOf(config.settings), request, std::move(on_answer));
  }
  paxos_kv::Command command{function, ParseKey(request.arguments[0])};
  if (function == paxos_kv::Function::kPutIfVersion) {
    command.version = ParseInteger<uint64_t>("VERSION", request.arguments[1]);
    command.value = request.arguments[2];
  }
  return std::make_unique<OnePaxosCall>(env, config, command, AnswerWithVersion,
                                        std::move(on_answer));
}

std::unique_ptr<Process> CallCard(Env& env, const Config& config, const Request& request,
                                  OnAnswer on_answer) {
  const Words words = request.arguments;
  cards::Command command{static_cast<cards::Function>(request.verb),
                         ParseInteger<uint64_t>("CARD", words[0])};
  if (command.function == cards::Function::kInsert) {
    command.card = {.user_name = words[2], .user_id = ParseInteger<uint64_t>("USER", words[1])};
    command.card.balance = ParseInteger<uint64_t>("BALANCE", words[3]);
  } else if (command.function == cards::Function::kUpdate) {
    command.delta = ParseInteger<int64_t>("AMOUNT", words[1]);
  }
  command.card.modified_at = env.clock().WallNow().time_since_epoch().count();
  return std::make_unique<OnePaxosCall>(env, config, command, AnswerOfCard, std::move(on_answer));
}

// Its cards are numbered from 2^63, far from those that people choose.
std::unique_ptr<sim::Workload> StressCards(sim::ClientContext& context, const Config& /*config*/,
                                           uint64_t run) {
  const uint64_t first = (uint64_t{1} << 63) + (run >> 2) + cards::kEntities;
  return std::make_unique<paxos_binding::CardWorkload>(context, /*checker=*/nullptr,
                                                       first - first % cards::kEntities);
}

}  // namespace

System PaxosCards() {
  return {.spec = paxos_binding::PaxosCardsSpec(),
          // In the order of cards::Function.
          .operations = {{"insert", {"CARD", "USER", "NAME", "BALANCE"}},
                         {"update", {"CARD", "AMOUNT"}},
                         {"delete", {"CARD"}},
                         {"select", {"CARD"}}},
          .actions = {{"describe", {"NODE", "CARD"}},
                      {"evict", {"NODE", "CARD"}},
                      {"copy", {"NODE", "CARD", "PEER"}}},
          .model = "card",
          .serve = ServePaxos,
          .call = CallCard,
          .stress = StressCards,
          .mark_lost = MarkPaxosLost};
}

System PaxosKv() {
  // In the order of paxos_kv::Function.
  std::vector<Verb> operations = KvOperations();
  operations.push_back({"get-versioned", {"KEY"}});
  operations.push_back({"put-if-version", {"KEY", "VERSION", "VALUE"}});
  return {.spec = paxos_binding::PaxosKvSpec(),
          .operations = std::move(operations),
          .actions = {{"describe", {"NODE", "KEY"}}, {"evict", {"NODE", "KEY"}}},
          .model = "kv",
          .serve = ServePaxos,
          .call = CallPaxosKv,
          .stress =
              [](sim::ClientContext& context, const Config& config, uint64_t run) {
                return StressKv(context, paxos_binding::KvDriversOf(config.settings), run);
              },
          .mark_lost = MarkPaxosLost};
}

}  // namespace faultline::node
