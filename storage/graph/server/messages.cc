// Where each message to a store goes.
#include <utility>

#include "core/env/instrumentation.h"
#include "storage/graph/server/server.h"

namespace faultline::graph {
namespace {

const Probe kMapSought("graph.map-sought", "A shard's leader asked a follower for its newer map.");

}  // namespace

void Server::OnMessage(NodeId from, std::string_view bytes) {
  if (!nonce_ || bytes.empty()) return;
  const auto version = static_cast<uint8_t>(bytes.front());
  if (version == kWireVersion) {
    if (auto request = DecodeRequest(bytes)) OnRequest(from, *std::move(request));
  } else if (version == placement::kWireVersion) {
    if (auto message = placement::Decode(bytes)) OnPlacementMessage(from, *std::move(message));
  } else if (IsClient(from)) {
    return;
  } else if (auto message = DecodePeerMessage(bytes)) {
    OnPeerMessage(from, *std::move(message));
  } else {
    OnRaftMessage(from, bytes);
  }
}

void Server::OnRequest(NodeId client, Request request) {
  Outcome outcome = Validate(request.call);
  Shard* own = shard(request.partition);
  if (outcome == Outcome::kOk && own != nullptr) {
    return own->desk().OnRequest(client, std::move(request));
  }
  if (outcome == Outcome::kOk) {
    outcome = ContinuesScan(request) ? Outcome::kInterrupted : Outcome::kNotLocal;
  }
  transport_.Send(client, kReplyLabel, Encode(Reply{request.id, outcome}));
}

void Server::OnRaftMessage(NodeId from, std::string_view bytes) {
  const std::optional<raft::Message> message = raft::Decode(bytes);
  if (!message) return;
  if (Shard* own = shard(message->group)) {
    own->Receive(from, *message);
  } else if (message->group == placement::kDriverGroup && driver_) {
    driver_->replica().Receive(from, *message);
  }
}

void Server::OnPeerMessage(NodeId from, PeerMessage message) {
  if (const auto* bundle = std::get_if<Bundle>(&message)) {
    transport_.Coalesce(raft::AppendReply::Label(), [&] {
      for (const std::string& bytes : bundle->messages) OnRaftMessage(from, bytes);
    });
  } else if (const auto* request = std::get_if<ExportRequest>(&message)) {
    if (Shard* source = shard(request->source)) source->OnExportRequest(from, *request);
  } else if (auto* rows = std::get_if<Export>(&message)) {
    if (Shard* heir = shard(rows->heir)) heir->steward().OnExport(std::move(*rows));
  }
}

void Server::OnMapQuery(NodeId from, uint64_t version) {
  if (version < map_.version) {
    placement::Send(transport_, from, map_);
  } else if (version > NewestVersion() && !IsClient(from)) {
    kMapSought.Hit();
    placement::Send(transport_, from, placement::MapQuery{map_.version});
  }
}

void Server::OnPlacementMessage(NodeId from, placement::Message message) {
  using namespace placement;
  if (const auto* query = std::get_if<MapQuery>(&message)) {
    OnMapQuery(from, query->version);
  } else if (const auto* request = std::get_if<OrderRequest>(&message)) {
    driver_ ? driver_->OnOrder(from, *request)
            : Send(transport_, from, OrderReply{request->id, Ruling::kNotLeader});
  } else if (IsClient(from)) {
    return;
  } else if (auto* heartbeat = std::get_if<Heartbeat>(&message)) {
    if (driver_) driver_->OnHeartbeat(from, std::move(*heartbeat));
  } else if (auto* relay = std::get_if<Relay>(&message)) {
    const bool is_server = relay->store != NodeId::kNone && !IsClient(relay->store);
    if (driver_ && is_server) driver_->Hear(relay->store, std::move(relay->heartbeat));
  } else if (const auto* transfer = std::get_if<Transfer>(&message)) {
    if (Shard* own = shard(transfer->partition)) own->HandOver(transfer->to);
  } else if (auto* map = std::get_if<Map>(&message)) {
    if (map->version <= NewestVersion()) return;
    next_map_ = std::move(*map);
    SaveMap();
  }
}

}  // namespace faultline::graph
