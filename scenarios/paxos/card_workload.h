#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "scenarios/paxos/checker.h"
#include "sim/check/card_model.h"
#include "sim/check/history.h"
#include "sim/workload/client_workload.h"
#include "storage/entity/client.h"

namespace faultline::paxos_binding {

using sim::CardModel;
using sim::kCardFunctionNames;

// Inserts, updates, deletes and selects. Each insert has a user of its own and amounts are drawn
// widely, so that a lost or repeated write shows. Checks linearizability.
class CardWorkload final : public sim::ClientWorkload {
 public:
  static void Declare(sim::Vocabulary& system);

  // A real cluster has no checker, and may hold cards already: then the first must be a fresh
  // multiple of cards::kEntities.
  CardWorkload(sim::ClientContext& context, const Checker* checker, uint64_t first_card = 0);

  std::string Check() override;
  bool WriteHistory(std::ostream& out) const override;

 private:
  struct Teller final : Process {
    Teller(CardWorkload& workload, Env& own_env, uint32_t number);
    void OnMessage(NodeId from, std::string_view bytes) override { client.OnMessage(from, bytes); }

    Env& env;
    entity::Client client;
  };

  std::unique_ptr<Process> MakeClient(Env& env) override;
  void Invoke(const Order& order, Random& random) override;
  void Abandon(uint32_t client) override;
  std::string Judge(uint32_t client, const sim::Settings& step) override;

  CardModel::Input InputOf(const Order& order, Random& random);
  void OnReply(uint32_t client, const entity::Reply& reply);
  void TraceOperation(sim::TraceKind kind, uint32_t client) const;

  const Checker* checker_;
  uint64_t first_card_;
  entity::ClientOptions client_options_;
  uint64_t entities_;
  std::array<uint64_t, kCardFunctionNames.size()> weights_{};
  uint64_t total_weight_ = 0;
  uint64_t users_ = 0;
  std::vector<Teller*> tellers_;
  std::vector<sim::OperationId> operations_;  // The latest of each client.
  std::map<entity::RequestId, sim::OperationId> unanswered_;
  sim::History<CardModel> history_;
};

}  // namespace faultline::paxos_binding
