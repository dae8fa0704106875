#include "scenarios/paxos/system.h"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "scenarios/paxos/card_workload.h"
#include "scenarios/paxos/kv_driver.h"
#include "scenarios/paxos/options.h"
#include "storage/cards/service.h"
#include "storage/paxos_kv/service.h"
#include "storage/plog/recovery.h"

namespace faultline::paxos_binding {
namespace {

constexpr size_t kStatusLinesPerServer = 5;

}  // namespace

PaxosSystem::PaxosSystem(sim::Context& context, Product product)
    : context_(context),
      replica_options_(ReplicaOptionsOf(context.settings())),
      store_options_(StoreOptionsOf(context.settings(), product == Product::kKeyValue)),
      unlimited_damage_(context.settings().Word("damage_budget") == "unlimited"),
      checker_(context.kernel(), static_cast<uint32_t>(replica_options_.acceptors.size())) {
  if (product == Product::kCards) {
    service_ = std::make_unique<cards::Service>();
    const bool may_look_inside = !context.kernel().only_client_checks();
    workload_ = std::make_unique<CardWorkload>(context, may_look_inside ? &checker_ : nullptr);
  } else {
    service_ = std::make_unique<paxos_kv::Service>();
    workload_ = std::make_unique<sim::KvWorkload>(context, KvDriversOf(context.settings()));
  }
  for (Acceptor acceptor = 0; acceptor < replica_options_.acceptors.size(); ++acceptor) {
    servers_.emplace_back(*this, acceptor);
  }
}

entity::StoreOpener PaxosSystem::Opener(bool wiped) const {
  return [options = store_options_, wiped](FileSystem& files) {
    return plog::OpenStores(files, ".", options, wiped);
  };
}

std::unique_ptr<Process> PaxosSystem::Boot(Env& env) {
  Server& server = ServerOf(env.self());
  auto replica = std::make_unique<entity::Replica>(env, replica_options_, Opener(server.wiped),
                                                   *service_, &server);
  server.replica = replica.get();
  return replica;
}

NodeId PaxosSystem::Leader() const {
  const Server& latest = *std::ranges::max_element(servers_, {}, [](const Server& server) {
    return server.replica != nullptr ? server.last_proposal : 0;
  });
  return latest.replica != nullptr ? latest.id() : NodeId::kNone;
}

bool PaxosSystem::MayPutAtRisk(NodeId node) const {
  const size_t at_risk = std::ranges::count_if(
      servers_, [&](const Server& server) { return server.at_risk() || server.id() == node; });
  return unlimited_damage_ || 2 * at_risk < servers_.size();
}

bool PaxosSystem::MayDamage(NodeId node, const sim::Damage& damage) {
  Server& server = ServerOf(node);
  if (!MayPutAtRisk(node) || !server.files.Spend(context_.cluster().server(node).disk(), damage)) {
    return false;
  }
  server.damaged = true;
  return true;
}

std::vector<NodeId> PaxosSystem::ChooseQuorum(std::vector<NodeId> servers, Random& random) {
  random.Shuffle(servers);
  std::vector<NodeId> quorum;
  for (const bool at_risk : {false, true}) {
    std::ranges::copy_if(servers, std::back_inserter(quorum),
                         [&](NodeId node) { return ServerOf(node).at_risk() == at_risk; });
  }
  quorum.resize(servers.size() / 2 + 1);
  return quorum;
}

std::string PaxosSystem::Lagging(std::span<const NodeId> healed) {
  std::vector<Acceptor> acceptors;
  for (const NodeId node : healed) {
    const Server& server = ServerOf(node);
    if (server.replica == nullptr || server.wiped) return fmt::format("{} has not started", node);
    acceptors.push_back(server.acceptor);
  }
  return checker_.Lagging(acceptors);
}

std::vector<std::string> PaxosSystem::Status() {
  std::vector<std::string> lines;
  for (const Server& server : servers_) {
    std::vector<std::string> own = {"is down"};
    if (server.replica != nullptr) own = server.replica->Describe();
    own.resize(std::min(own.size(), kStatusLinesPerServer));
    for (const std::string& line : own) lines.push_back(fmt::format("{} {}", server.id(), line));
  }
  // Rounds that are slow explain many a stall.
  for (const Server& server : servers_) {
    if (server.replica == nullptr) continue;
    for (const std::string& stage : server.replica->statistics().Describe()) {
      lines.push_back(fmt::format("{} timed {}", server.id(), stage));
    }
  }
  return lines;
}

void PaxosSystem::Finish() {
  if (!context_.kernel().tracing()) return;
  for (const Server& server : servers_) {
    if (server.replica == nullptr) continue;
    for (std::string& stage : server.replica->statistics().Describe()) {
      context_.kernel().Trace({sim::TraceKind::kNote, server.id(), "latency", std::move(stage)});
    }
  }
}

void PaxosSystem::Server::SetLearnOnly(bool is_learn_only) {
  learn_only = is_learn_only;
  system.context_.kernel().Trace(
      {sim::TraceKind::kRole, id(), learn_only ? "learn-only" : "voter"});
}

void PaxosSystem::Server::OnOpened(std::span<const plog::Position> positions, bool is_learn_only) {
  const bool has_cause = at_risk() || system.context_.cluster().server(id()).damaged() ||
                         system.context_.settings().Flag("disk.torn_sectors");
  if (is_learn_only && !has_cause) {
    system.context_.kernel().Fail(
        {sim::FailureKind::kDurability, "erased-without-cause",
         fmt::format("{} erased its stores, though they were neither damaged nor wiped", id())});
  }
  wiped = false;
  damaged &= !(is_learn_only && positions.empty());
  SetLearnOnly(is_learn_only);
  system.checker_.OnOpened(acceptor, positions, learn_only);
}

void PaxosSystem::Server::OnRebuilt() {
  SetLearnOnly(false);
  system.checker_.OnRebuilt(acceptor);
}

void PaxosSystem::Server::OnProposed(EntityId entity, Entry entry, paxos::Ballot ballot,
                                     std::string_view value,
                                     std::span<const entity::RequestId> executed) {
  last_proposal = ++system.proposals_;
  system.checker_.OnProposed(entity, entry, ballot, value, executed);
}

void PaxosSystem::Server::OnStored(const plog::EntityRecord& stored) {
  system.checker_.OnStored(acceptor, stored);
}

void PaxosSystem::Server::OnLoaded(EntityId entity, std::span<const plog::EntityRecord> records,
                                   const paxos::Record& open) {
  system.checker_.OnLoaded(acceptor, entity, records, open);
}

void PaxosSystem::Server::OnSent(const paxos::Message& message) {
  system.checker_.OnSent(acceptor, message);
}

void PaxosSystem::Server::OnRows(EntityId entity, Entry entry, paxos::ValueId id, uint64_t digest,
                                 bool jumped) {
  system.checker_.OnRows(acceptor, entity, entry, id, digest, jumped);
}

}  // namespace faultline::paxos_binding
