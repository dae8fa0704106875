#include "storage/entity/outbox.h"

#include <algorithm>
#include <bit>

#include "core/env/recycle.h"

namespace faultline::entity {

Writer& Outbox::Add(Acceptor to, Frame frame, std::string_view label) {
  Packet& packet = packets_[to];
  if (packet.bytes.size() == 0) {
    packet.bytes.Put(PacketHeader{});
    packet.label = label;
    peers_ |= 1U << to;
  } else if (packet.label.data() != label.data() && packet.label != label) {
    packet.label = kMixedLabel;
  }
  packet.bytes.Put(frame);
  return packet.bytes;
}

[[gnu::flatten]] void Outbox::Add(Acceptor to, const paxos::Message& message) {
  paxos::Encode(message, Add(to, Frame::kPaxos, paxos::LabelOf(message)));
  messages_.emplace_back(message).value.reset();
}

void Outbox::Add(NodeId client, const Reply& reply) {
  replies_.Put(client);
  EncodeAsString(reply, replies_);
}

bool Outbox::asks() const {
  return std::ranges::any_of(
      messages_, [](const paxos::Message& message) { return message.Has(paxos::Message::kAsks); });
}

void Outbox::Send(const PacketHeader& header, std::span<const NodeId> acceptors, Network& network,
                  Monitor* monitor) {
  if (monitor != nullptr) {
    for (const paxos::Message& message : messages_) monitor->OnSent(message);
  }
  messages_.clear();
  for (; peers_ != 0; peers_ &= peers_ - 1) {
    const int peer = std::countr_zero(peers_);
    Packet& packet = packets_[peer];
    packet.bytes.Patch(0, header);
    network.Send(acceptors[peer], packet.label, packet.bytes.bytes());
    Recycle(packet.bytes);
  }
  Reader in(replies_.bytes());
  NodeId client{};
  for (std::string_view reply; in.Get(client, reply);) network.Send(client, kReplyLabel, reply);
  Recycle(replies_);
}

}  // namespace faultline::entity
