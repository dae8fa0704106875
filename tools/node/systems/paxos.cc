#include <atomic>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "scenarios/paxos/card_workload.h"
#include "scenarios/paxos/kv_driver.h"
#include "scenarios/paxos/options.h"
#include "scenarios/paxos/spec.h"
#include "storage/cards/service.h"
#include "storage/entity/replica.h"
#include "storage/paxos_kv/service.h"
#include "storage/plog/recovery.h"
#include "tools/node/host/config.h"
#include "tools/node/shared/key_value.h"
#include "tools/node/systems/systems.h"

namespace faultline::node {
namespace {

template <typename Service>
plog::Options StoresFor(const Config& config) {
  return paxos_binding::StoreOptionsOf(config.settings,
                                       /*whole_values=*/std::same_as<Service, paxos_kv::Service>);
}

template <typename Service>
class PaxosServer final : public Server {
 public:
  PaxosServer(Env& env, const Config& config)
      : replica_(
            env, paxos_binding::ReplicaOptionsOf(config.settings),
            [this, options = StoresFor<Service>(config)](FileSystem& files) {
              auto stores = plog::OpenStores(files, ".", options, /*lost=*/false);
              began_empty_ = stores.ok() && stores->plog->standing() == plog::Standing() &&
                             stores->plog->Positions({}, 1).empty();
              return stores;
            },
            service_) {}

  static std::unique_ptr<Server> Make(Env& env, const Config& config) {
    return std::make_unique<PaxosServer>(env, config);
  }

  static absl::Status MarkLost(FileSystem& files, const std::string& directory,
                               const Config& config) {
    return plog::OpenStores(files, directory, StoresFor<Service>(config), /*lost=*/true).status();
  }

  void OnMessage(NodeId from, std::string_view bytes) override { replica_.OnMessage(from, bytes); }

  std::vector<std::string> Status() override {
    std::vector<std::string> lines = replica_.statistics().Describe();
    lines.insert(lines.begin(), replica_.Describe().front());
    return lines;
  }

  bool HasHistory() override { return !began_empty_ || replica_.cached_entities() > 0; }

 private:
  // The disk's thread sets it.
  std::atomic<bool> began_empty_ = false;
  Service service_;
  entity::Replica replica_;
};

sim::KvWorkload::DriverFactory PaxosKvDrivers(const Config& config) {
  return
      [options = paxos_binding::ClientOptionsOf(config.settings)](Env& env, sim::KvCaller& caller) {
        return std::make_unique<paxos_binding::KvDriver>(env, options, caller);
      };
}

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

class OneCardCall final : public Process {
 public:
  OneCardCall(Env& env, const Config& config, const cards::Command& command, OnAnswer on_answer)
      : client_(env, paxos_binding::ClientOptionsOf(config.settings),
                [on_answer = std::move(on_answer)](const entity::Reply& reply) {
                  on_answer(AnswerOfCard(reply));
                }) {
    client_.Start(command);
  }

  void OnMessage(NodeId from, std::string_view bytes) override { client_.OnMessage(from, bytes); }

 private:
  entity::Client client_;
};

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
  return std::make_unique<OneCardCall>(env, config, command, std::move(on_answer));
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
          .model = "card",
          .serve = PaxosServer<cards::Service>::Make,
          .call = CallCard,
          .stress = StressCards,
          .mark_lost = PaxosServer<cards::Service>::MarkLost};
}

System PaxosKv() {
  return {.spec = paxos_binding::PaxosKvSpec(),
          .operations = KvOperations(),
          .model = "kv",
          .serve = PaxosServer<paxos_kv::Service>::Make,
          .call =
              [](Env& env, const Config& config, const Request& request, OnAnswer on_answer) {
                return CallKv(env, PaxosKvDrivers(config), request, std::move(on_answer));
              },
          .stress = [](sim::ClientContext& context, const Config& config,
                       uint64_t run) { return StressKv(context, PaxosKvDrivers(config), run); },
          .mark_lost = PaxosServer<paxos_kv::Service>::MarkLost};
}

}  // namespace faultline::node
