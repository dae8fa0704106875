#include "tools/node/systems/paxos_server.h"

#include <atomic>
#include <chrono>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "scenarios/paxos/options.h"
#include "storage/cards/service.h"
#include "storage/entity/replica.h"
#include "storage/paxos_kv/service.h"
#include "storage/plog/recovery.h"
#include "tools/node/host/config.h"
#include "tools/node/shared/key_value.h"

namespace faultline::node {
namespace {

// An operator's client asks far more often, so one that asks later is another.
constexpr Duration kCopyAnswerLifetime = std::chrono::milliseconds(500);

enum class PaxosAction { kDescribe, kEvict, kCopy };

bool IsKeyValue(const Config& config) { return config.system->spec.name == "paxos-kv"; }

plog::Options StoresFor(const Config& config) {
  return paxos_binding::StoreOptionsOf(config.settings, /*whole_values=*/IsKeyValue(config));
}

std::unique_ptr<entity::Service> ServiceFor(const Config& config) {
  if (IsKeyValue(config)) return std::make_unique<paxos_kv::Service>();
  return std::make_unique<cards::Service>();
}

entity::EntityId EntityNamed(const Config& config, std::string_view word) {
  return IsKeyValue(config)
             ? paxos_kv::Command{.key = ParseKey(word)}.entity()
             : cards::Command{.card_id = ParseInteger<uint64_t>("CARD", word)}.entity();
}

class PaxosServer final : public Server {
 public:
  PaxosServer(Env& env, const Config& config)
      : env_(env),
        config_(config),
        service_(ServiceFor(config)),
        replica_(
            env, paxos_binding::ReplicaOptionsOf(config.settings),
            [this, options = StoresFor(config)](FileSystem& files) {
              auto stores = plog::OpenStores(files, ".", options, /*lost=*/false);
              began_empty_ = stores.ok() && stores->plog->standing() == plog::Standing() &&
                             stores->plog->Positions({}, 1).empty();
              return stores;
            },
            *service_) {}

  void OnMessage(NodeId from, std::string_view bytes) override { replica_.OnMessage(from, bytes); }

  std::vector<std::string> Status() override {
    std::vector<std::string> lines = replica_.statistics().Describe();
    lines.insert(lines.begin(), replica_.Describe().front());
    return lines;
  }

  // Operators can empty its memory, so that is no proof that it has done nothing.
  bool HasHistory() override { return !began_empty_ || evicted_ || replica_.cached_entities() > 0; }

  Answer Act(const Request& request) override {
    const NodeId node = config_.ServerNamed(request.arguments[0]);
    const entity::EntityId id = EntityNamed(config_, request.arguments[1]);
    if (node != env_.self()) return {Outcome::kUnknown};
    const auto action = static_cast<PaxosAction>(request.verb);
    if (action == PaxosAction::kDescribe) return Describe(id);
    if (action == PaxosAction::kEvict) return Evict(id);
    return Copy(id, config_.ServerNamed(request.arguments[2]));
  }

 private:
  struct EndedCopy {
    entity::EntityId entity = 0;
    NodeId peer{};
    Instant at;
    bool replaced = false;
  };

  Answer Describe(entity::EntityId id) {
    const std::optional<std::string> text = replica_.Describe(id);
    return text ? Answer{Outcome::kDone, *text} : Answer{Outcome::kUnknown};
  }

  Answer Evict(entity::EntityId id) {
    evicted_ |= replica_.Evict(id);
    if (replica_.IsInMemory(id)) return {Outcome::kUnknown};
    return {Outcome::kDone, fmt::format("entity {} is not in memory", id)};
  }

  Answer Copy(entity::EntityId id, NodeId peer) {
    if (peer == env_.self()) throw sim::InputError("PEER", "it must be another node");
    if (ended_ && ended_->entity == id && ended_->peer == peer &&
        env_.clock().Now() - ended_->at < kCopyAnswerLifetime) {
      if (ended_->replaced) return {Outcome::kDone, fmt::format("entity {} is copied", id)};
      return {Outcome::kRefused, fmt::format("{} has an older entity {}, or none", peer, id)};
    }
    replica_.Copy(id, peer, [this, id, peer](bool replaced) {
      ended_ = {id, peer, env_.clock().Now(), replaced};
    });
    return {Outcome::kUnknown};
  }

  Env& env_;
  const Config& config_;
  std::atomic<bool> began_empty_ = false;  // The disk's thread sets it.
  bool evicted_ = false;
  std::optional<EndedCopy> ended_;
  std::unique_ptr<entity::Service> service_;
  entity::Replica replica_;
};

}  // namespace

std::unique_ptr<Server> ServePaxos(Env& env, const Config& config) {
  return std::make_unique<PaxosServer>(env, config);
}

absl::Status MarkPaxosLost(FileSystem& files, const std::string& directory, const Config& config) {
  return plog::OpenStores(files, directory, StoresFor(config), /*lost=*/true).status();
}

}  // namespace faultline::node
