// A client of the graph store, with one call at a time. It cuts a call into one piece for each
// partition, and retries each piece until it has an answer. A write applies once however often it
// is sent. A process may hold many clients, and hands every message to each.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <absl/functional/any_invocable.h>

#include "core/env/env.h"
#include "storage/graph/protocol.h"
#include "storage/graph/routes.h"
#include "storage/graph/scan.h"
#include "storage/placement/protocol.h"

namespace faultline::graph {

struct ClientOptions {
  // How long to wait for a store before trying the next, and how long after a refusal.
  Duration attempt_timeout = std::chrono::milliseconds(400);
  Duration backoff = std::chrono::milliseconds(50);
};

struct Result {
  // Of a call that spans partitions: the first that is not kOk. The other pieces took effect.
  Outcome outcome = Outcome::kOk;
  // What a get found, in the order asked within each partition, or a scan's page.
  std::vector<Row> rows;
  // Of a page: the codes that its partition searched.
  CodeRange codes;
};

class Client final : public Process {
 public:
  // The next call may start inside it. A call that is kInvalid or kTooLarge as a whole ends before
  // it returns.
  using Done = absl::AnyInvocable<void(Result)>;

  // `stores` is where it asks for routes. It may grow, and must outlive the client, which must
  // last as long as its process. Its session is drawn from env.random(), so no two clients' may
  // have the same seed.
  Client(Env& env, const ClientOptions& options, const std::vector<NodeId>& stores);

  // In order, and all or nothing within each partition that the client knows of when it begins.
  // A merge can make two partitions one meanwhile: docs/graph-store.md says what that does to a
  // freeze or a thaw.
  void Write(std::vector<Mutation> batch, Done done);

  // Elements that have expired by `live_at` count as absent. Get says kNotExist for an absent row.
  // MultiGet leaves it out, and reads each partition at one instant.
  void Get(Key key, Timestamp live_at, Done done);
  void MultiGet(std::vector<Key> keys, Timestamp live_at, Done done);

  // The scan must be unfinished, and last until the call ends. A page may be empty.
  void NextPage(Scan& scan, Done done);

  // Ends with kOk once the placement driver has taken it on, or else with kInvalid.
  void Administer(const placement::Order& order, Done done);

  // A cancelled write may still take effect, but not after this client's next write to its rows.
  void Cancel();

  // Sends calls to this store alone, until it is given kNone.
  void AskOnly(NodeId store) { only_store_ = store; }

  void OnMessage(NodeId from, std::string_view bytes) override;

 private:
  // The part of a call that concerns some codes.
  struct Piece {
    CodeRange codes;
    // Of a write. Once set it never changes, and passes to the pieces that this one is cut into.
    std::optional<uint64_t> seen;
    // A new id goes with each new route.
    uint64_t id = 0;
    PartitionId partition = placement::kNoPartition;
    uint64_t epoch = 0;
    // kNone while it backs off, so that a refusal is heeded once however often it arrives.
    NodeId asked = NodeId::kNone;
    uint64_t alarm = 0;
    int timeouts = 0;
  };
  using PieceIterator = std::vector<Piece>::iterator;

  void Start(Call call, Done done);
  // Sends it on its way, cut up if its route has been.
  void Dispatch(Piece piece);
  void DispatchPage(Piece piece);
  Call CallFor(const Piece& piece) const;
  void Attempt(Piece piece, const Route& route);
  void Send(Piece piece, NodeId to, std::optional<CodeRange> part);
  void Await(Piece piece, Duration delay);
  Piece Take(PieceIterator piece);

  void OnAlarm(uint64_t alarm);
  void OnReply(NodeId from, Reply reply);
  void OnRefusal(Piece piece, const Reply& reply);
  void OnRuling(NodeId from, const placement::OrderReply& reply);
  void EndPiece(Outcome outcome);
  // Each returns whether the call goes on.
  bool SendHeld();
  bool RepeatThaws();
  // Null unless it is still the route that the piece was sent by.
  Route* RouteOf(const Piece& piece);

  Env& env_;
  const ClientOptions options_;
  Routes routes_;
  const uint64_t session_;
  uint64_t writes_made_ = 0;
  uint64_t last_id_;
  uint64_t last_alarm_ = 0;
  NodeId only_store_ = NodeId::kNone;

  Call call_;
  Scan* scan_ = nullptr;
  std::optional<placement::Order> order_;
  std::vector<Piece> pieces_;
  // Set while a batch that freezes is changing rows. Its other pieces wait here, since after a
  // merge their freeze would refuse those changes.
  std::optional<std::vector<Piece>> held_;
  // As of the call's first route.
  std::optional<Reshapings> cut_at_;
  Result result_;
  Done done_;
};

}  // namespace faultline::graph
