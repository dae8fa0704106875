#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "scenarios/logdb/damage_budget.h"
#include "scenarios/paxos/checker.h"
#include "sim/run/system.h"
#include "storage/entity/monitor.h"
#include "storage/entity/replica.h"
#include "storage/plog/logdb_stores.h"

namespace faultline::paxos_binding {

// Replicas of one service, with their checker and their damage budget.
//
// No budget allows damage that would go unnoticed. Under "minority", only a minority is ever at
// risk at once: damaged, wiped or learn-only. A replica that is rebuilt frees its place.
class PaxosSystem : public sim::System {
 public:
  // The card service with a database, or the key-value store without one.
  enum class Product { kCards, kKeyValue };

  PaxosSystem(sim::Context& context, Product product);

  std::unique_ptr<Process> Boot(Env& env) override;
  void OnCrash(NodeId node) override { ServerOf(node).replica = nullptr; }

  // There is none, so this is the live replica that proposed last.
  NodeId Leader() const override;
  bool MayDamage(NodeId node, const sim::Damage& damage) override;

  sim::Workload& workload() override { return *workload_; }
  std::vector<NodeId> ChooseQuorum(std::vector<NodeId> servers, Random& random) override;
  std::string Lagging(std::span<const NodeId> healed) override;
  std::vector<std::string> Status() override;
  void Finish() override;

  bool MayPutAtRisk(NodeId node) const;

  // The replica is told, at its next start, that its disk has been replaced.
  void AnnounceWipe(NodeId node) { ServerOf(node).wiped = true; }

  // Null while the node is down.
  entity::Replica* ReplicaOf(NodeId node) { return ServerOf(node).replica; }
  const Checker& checker() const { return checker_; }

 protected:
  // How each life of a replica gets its stores.
  virtual entity::StoreOpener Opener(bool wiped) const;

 private:
  struct Server final : entity::Monitor {
    Server(PaxosSystem& owner, Acceptor number) : system(owner), acceptor(number) {}

    void OnOpened(std::span<const plog::Position> positions, bool is_learn_only) override;
    void OnRebuilt() override;
    void OnProposed(EntityId entity, Entry entry, paxos::Ballot ballot, std::string_view value,
                    std::span<const entity::RequestId> executed) override;
    void OnStored(const plog::EntityRecord& stored) override;
    void OnLoaded(EntityId entity, std::span<const plog::EntityRecord> records,
                  const paxos::Record& open) override;
    void OnSent(const paxos::Message& message) override;
    void OnRows(EntityId entity, Entry entry, paxos::ValueId id, uint64_t digest,
                bool jumped) override;

    NodeId id() const { return ServerId(acceptor + 1); }
    bool at_risk() const { return damaged || wiped || learn_only; }
    void SetLearnOnly(bool is_learn_only);

    PaxosSystem& system;
    Acceptor acceptor;
    entity::Replica* replica = nullptr;
    logdb_model::DamageBudget files;
    uint64_t last_proposal = 0;
    bool damaged = false;
    bool wiped = false;
    bool learn_only = false;
  };

  Server& ServerOf(NodeId node) { return servers_[NumberOf(node) - 1]; }

  sim::Context& context_;
  entity::Options replica_options_;
  plog::Options store_options_;
  bool unlimited_damage_;
  Checker checker_;
  std::unique_ptr<entity::Service> service_;
  std::unique_ptr<sim::Workload> workload_;
  std::deque<Server> servers_;
  uint64_t proposals_ = 0;
};

}  // namespace faultline::paxos_binding
