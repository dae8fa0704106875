#include "storage/entity/replica.h"

#include <algorithm>
#include <limits>

#include "core/env/instrumentation.h"

namespace faultline::entity {
namespace {

const Probe kOpened("entity.opened", "A replica opened its stores.");
const Probe kClientRefused("entity.client-refused", "A full queue or cache turned a client away.");
const Probe kMessageDropped("entity.message-dropped",
                            "A full queue or cache made a replica drop a peer's message.");
const Probe kOldGeneration("entity.old-generation",
                           "A Paxos message was dropped, as its sender has since lost its votes.");

struct Opened {
  plog::Standing standing;
  bool whole_values = false;
  std::vector<plog::Position> positions;
};

}  // namespace

Replica::Replica(Env& env, Options options, StoreOpener opener, Service& service, Monitor* monitor)
    : node_(env, std::move(options), monitor),
      cache_(node_, service,
             [this](Entity& entity, Acceptor to, Entry first) {
               catch_up_.SendStored(entity, to, first);
             }),
      catch_up_(node_, cache_),
      transfers_(node_, cache_),
      census_(node_, cache_) {
  const std::vector<NodeId>& acceptors = node_.options.acceptors;
  const auto self = std::ranges::find(acceptors, env.self());
  FAULTLINE_ASSERT(self != acceptors.end() && acceptors.size() <= paxos::kMaxAcceptors);
  FAULTLINE_ASSERT(node_.options.cached_entities >= 2);
  node_.seat.self = static_cast<Acceptor>(self - acceptors.begin());
  node_.seat.acceptors = static_cast<uint32_t>(acceptors.size());
  node_.journal.header().sender = static_cast<uint8_t>(node_.seat.self);
  node_.journal.header().acceptors = static_cast<uint8_t>(acceptors.size());

  const size_t to_list = monitor != nullptr ? std::numeric_limits<size_t>::max() : 0;
  node_.journal.Run(
      [&env, opener = std::move(opener), to_list](plog::Stores& stores) -> absl::StatusOr<Opened> {
        FAULTLINE_ASSIGN_OR_RETURN(stores, opener(env.files()));
        return Opened{stores.plog->standing(), !stores.database,
                      stores.plog->Positions(0, to_list)};
      },
      [this](const Opened& opened) {
        kOpened.Hit();
        open_ = true;
        node_.seat.whole_values = opened.whole_values;
        if (node_.monitor != nullptr) {
          node_.monitor->OnOpened(opened.positions, opened.standing.learn_only);
        }
        census_.Start(opened.standing);
        Upkeep();
      });
  node_.journal.Flush();
}

void Replica::Upkeep() {
  cache_.StoreChosen();
  node_.journal.HurryCommits();
  catch_up_.Upkeep();
  transfers_.Upkeep();
  census_.Upkeep();
  node_.journal.Flush();
  node_.env.clock().After(node_.options.upkeep, [this] { Upkeep(); });
}

void Replica::OnMessage(NodeId from, std::string_view bytes) {
  if (const std::optional<Request> request = DecodeRequest(bytes)) {
    OnRequest(from, *request);
    node_.journal.FlushUnhurried();
  } else if (open_) {
    OnPacket(from, bytes);
    node_.journal.Flush();
  }
}

void Replica::OnRequest(NodeId client, const Request& request) {
  const auto refuse = [&](Code code) { node_.journal.Now().Add(client, Reply{request.id, code}); };
  if (request.body.size() > kMaxValueBytes) return refuse(Code::kTooLarge);
  if (!open_) return refuse(Code::kBusy);
  if (node_.seat.learn_only) return refuse(Code::kLearnOnly);
  Entity* entity = node_.journal.full() ? nullptr : cache_.FetchForClient(request.entity);
  if (entity != nullptr) return entity->OnRequest(client, request);
  kClientRefused.Hit();
  refuse(Code::kBusy);
}

void Replica::OnPacket(NodeId from, std::string_view bytes) {
  Reader in(bytes);
  PacketHeader header;
  if (!in.Get(header) || header.kind != Kind::kPacket || header.acceptors != node_.seat.acceptors ||
      header.sender >= header.acceptors || header.sender == node_.seat.self ||
      node_.options.acceptors[header.sender] != from) {
    return;
  }
  if (node_.journal.full()) return kMessageDropped.Hit();
  const Acceptor peer = header.sender;
  const bool is_current = census_.Admit(peer, header.generations);
  paxos::Message message;  // Cleared once for the packet, since decoding sets every field.
  const auto read_frame = [&](Frame frame) {
    switch (frame) {
      case Frame::kPaxos:
        return OnPaxos(peer, in, is_current, message);
      case Frame::kExpired:
        return transfers_.OnExpired(peer, in);
      case Frame::kPageRequest:
        return transfers_.OnPageRequest(peer, in);
      case Frame::kPage:
        return transfers_.OnPage(peer, in);
      case Frame::kCensusRequest:
        return census_.OnRequest(peer, in);
      case Frame::kCensus:
        return is_current && census_.OnAnswer(peer, in);
    }
    return false;
  };
  Frame frame{};
  while (in.Get(frame) && read_frame(frame)) {
  }
}

bool Replica::OnPaxos(Acceptor from, Reader& in, bool is_current, paxos::Message& message) {
  if (!Decode(in, message) || !plog::IsWriteBatch(message.value.value_or(""))) return false;
  if (!is_current) {
    kOldGeneration.Hit();
  } else if (Entity* entity = cache_.Fetch(message.entity)) {
    entity->OnMessage(from, message);
  } else {
    kMessageDropped.Hit();
  }
  return true;
}

std::vector<std::string> Replica::Describe() {
  if (!open_) return {"is opening its stores"};
  std::vector<std::string> lines = cache_.DescribeWaiting();
  lines.insert(lines.begin(), fmt::format("is {} in generation {}, with {} entities in memory",
                                          node_.seat.learn_only ? "learn-only" : "a voter",
                                          node_.seat.generation, cache_.size()));
  return lines;
}

std::optional<std::string> Replica::Describe(EntityId id) {
  const Entity* entity = open_ ? cache_.Fetch(id) : nullptr;
  node_.journal.Flush();
  if (entity == nullptr || entity->loading()) return std::nullopt;
  return entity->Describe();
}

bool Replica::Evict(EntityId id) {
  if (!cache_.Evict(id)) return false;
  node_.journal.Flush();
  return true;
}

bool Replica::Copy(EntityId id, NodeId peer, Transfers::OnEnd on_end) {
  const std::vector<NodeId>& acceptors = node_.options.acceptors;
  const auto from = static_cast<Acceptor>(std::ranges::find(acceptors, peer) - acceptors.begin());
  if (!open_ || node_.seat.whole_values || from == acceptors.size() || from == node_.seat.self ||
      !transfers_.Begin(id, from, std::move(on_end))) {
    return false;
  }
  node_.journal.Flush();
  return true;
}

}  // namespace faultline::entity
