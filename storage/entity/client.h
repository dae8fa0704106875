#pragma once

#include <array>
#include <chrono>
#include <string_view>
#include <vector>

#include <absl/functional/any_invocable.h>

#include "core/env/alarm.h"
#include "core/env/env.h"
#include "core/env/recycle.h"
#include "storage/entity/wire.h"

namespace faultline::entity {

// Which replica a request goes to first.
enum class Route {
  kByEntity,  // `entity mod N`, which spreads the work, and keeps each entity's writer the same.
  kInOrder,   // The same for all entities, whose writes then share syncs and packets.
  kAtRandom,  // This costs duels and prepare phases.
};

struct ClientOptions {
  std::vector<NodeId> acceptors;

  // How long one replica may stay silent. It doubles with each lap of them, up to fourfold.
  Duration patience = std::chrono::milliseconds(300);

  Route route = Route::kByEntity;
};

// Makes one request at a time. It goes round the replicas with the same id, until one gives a final
// answer.
class Client {
 public:
  // The reply lasts for the call, which may start the next request.
  using Callback = absl::AnyInvocable<void(const Reply&)>;

  Client(Env& env, ClientOptions options, Callback on_reply);

  // A command names its `entity()`, and has an `Encode`. If `only` is set, no other replica is
  // asked.
  template <typename Command>
  void Start(const Command& command, NodeId only = NodeId::kNone) {
    Recycle(request_);
    EncodeRequest(NextId(), command, request_);
    Begin(command.entity(), only);
  }

  // Of the latest request.
  const RequestId& id() const { return id_; }

  // The request may still take effect.
  void Cancel() {
    busy_ = false;
    alarm_.Cancel();
  }

  void OnMessage(NodeId from, std::string_view bytes);

 private:
  const RequestId& NextId();
  void Begin(EntityId entity, NodeId only);
  void Send();
  void MoveOn();
  NodeId target() const { return only_ != NodeId::kNone ? only_ : options_.acceptors[replica_]; }

  Env& env_;
  ClientOptions options_;
  Callback on_reply_;
  RequestId id_;
  Writer request_;
  NodeId only_ = NodeId::kNone;

  bool busy_ = false;
  bool resting_ = false;
  size_t replica_ = 0;
  size_t attempts_ = 0;
  Alarm alarm_{env_.clock(), [this] { MoveOn(); }};

  // A replica that has failed this client is not the first choice for a while.
  std::array<Instant, paxos::kMaxAcceptors> shunned_until_;
};

}  // namespace faultline::entity
