#include "sim/network/fabric.h"

#include <algorithm>

#include <fmt/core.h>

namespace faultline::sim {

void Fabric::Attach(Port& port) {
  std::vector<Port*>& ports = ports_[IsClient(port.lane.id)];
  FAULTLINE_ASSERT(NumberOf(port.lane.id) == ports.size() + 1);
  ports.push_back(&port);
}

Link* Fabric::NewLink(Port& from, NodeId to) {
  const std::vector<Port*>& ports = ports_[IsClient(to)];
  const size_t index = NumberOf(to) - size_t{1};
  if (index >= ports.size()) return nullptr;
  auto& links = from.links[IsClient(to)];
  links.resize(std::max(links.size(), index + 1));
  const uint64_t ends =
      uint64_t{static_cast<uint32_t>(from.lane.id)} << 32 | static_cast<uint32_t>(to);
  links[index] = std::make_unique<Link>(Link{*ports[index], kernel_.Stream("link", ends)});
  return links[index].get();
}

inline Fabric::Packet& Fabric::NewPacket() {
  if (spare_packets_.empty()) [[unlikely]]
    return packets_.emplace_back();
  Packet& packet = *spare_packets_.back();
  spare_packets_.pop_back();
  packet.is_duplicate = packet.is_late = false;
  packet.payload.Clear();
  return packet;
}

[[gnu::always_inline]] inline void Fabric::Launch(Packet& packet, Duration extra_delay) {
  constexpr int64_t kMostDoublings = 7;
  Random& random = packet.link->random;
  Duration latency = std::max(options_.latency.Draw(random), kMinLatency);
  if (random.Chance(options_.straggle)) latency *= 1 << random.Between(1, kMostDoublings);
  kernel_.After(latency + extra_delay, nullptr, [this, &packet] { Arrive(packet); });
}

void Fabric::Send(Port& from, NodeId to, std::string_view label, std::string_view bytes) {
  const auto& links = from.links[IsClient(to)];
  const size_t index = NumberOf(to) - size_t{1};
  Packet& packet = NewPacket();
  packet.envelope = {from.lane.id, to, label};
  packet.link = index < links.size() && links[index] ? links[index].get() : NewLink(from, to);
  packet.number = ++sent_;
  packet.payload.PutRaw(bytes);
  kernel_.Absorb(uint64_t{bytes.size()} << 32 | static_cast<uint32_t>(to));
  if (kernel_.tracing()) [[unlikely]]
    TraceSend(packet);
  if (packet.link == nullptr) [[unlikely]]
    return Lose(packet, "there is no such node");

  if (spy_) spy_(packet.envelope, Passage::kSent);
  if (packet.link->random.Chance(options_.loss)) return Lose(packet, "random loss");
  Launch(packet);
  if (packet.link->random.Chance(options_.duplicate)) Duplicate(packet, {});
}

void Fabric::Duplicate(const Packet& packet, Duration extra_delay) {
  Packet& copy = NewPacket();
  copy = packet;
  copy.is_duplicate = true;
  copy.is_late |= extra_delay != Duration::zero();
  Launch(copy, extra_delay);
}

inline void Fabric::Deliver(Packet& packet) {
  Process* process = packet.link->to.process;
  if (process == nullptr) return Lose(packet, "the node is down");
  if (kernel_.tracing()) [[unlikely]]
    TraceReceive(packet);
  kernel_.HandOver(packet.envelope.to);
  process->OnMessage(packet.envelope.from, packet.payload.bytes());
  spare_packets_.push_back(&packet);
}

inline void Fabric::Arrive(Packet& packet) {
  if (spy_) spy_(packet.envelope, packet.is_late ? Passage::kArrivesLate : Passage::kArrives);
  if (!filters_.empty() && Intercept(packet)) return;
  Lane& lane = packet.link->to.lane;
  if (lane.pauses == 0) [[likely]]
    return Deliver(packet);
  lane.deferred.emplace_back([this, &packet] { Deliver(packet); });
}

bool Fabric::Intercept(Packet& packet) {
  using Action = MessageFilter::Action;
  if (IsHealed(packet.envelope)) return false;
  for (auto next = filters_.begin(); next != filters_.end();) {
    const auto current = next++;
    auto& [filter, held] = current->second;
    if (filter.action == Action::kDuplicate && packet.is_duplicate) continue;
    if (!filter.matches(packet.envelope)) continue;
    if (--filter.limit == 0) spent_filters_.insert(filters_.extract(current));

    if (filter.action == Action::kDuplicate) {
      Duplicate(packet, filter.delay);
      continue;
    }
    packet.is_late = true;
    filter.action == Action::kHold ? held.push_back(&packet) : Lose(packet, filter.name);
    return true;
  }
  return false;
}

[[gnu::cold]] void Fabric::TraceSend(const Packet& packet) const {
  const auto& [from, to, label] = packet.envelope;
  kernel_.Trace({TraceKind::kSend, from, label,
                 fmt::format("to {}, {} bytes", to, packet.payload.size()), packet.number});
}

[[gnu::cold]] void Fabric::TraceReceive(const Packet& packet) const {
  const auto& [from, to, label] = packet.envelope;
  kernel_.Trace({TraceKind::kReceive, to, label,
                 fmt::format("from {}{}", from, packet.is_duplicate ? ", a duplicate" : ""),
                 packet.number});
}

void Fabric::Lose(Packet& packet, std::string_view cause) {
  if (kernel_.tracing()) [[unlikely]] {
    kernel_.Trace({TraceKind::kLost, packet.envelope.to, packet.envelope.label,
                   fmt::format("from {}: {}", packet.envelope.from, cause), packet.number});
  }
  spare_packets_.push_back(&packet);
}

Fabric::FilterId Fabric::AddFilter(MessageFilter filter) {
  filters_.emplace(++last_filter_, ActiveFilter{std::move(filter)});
  return last_filter_;
}

void Fabric::RemoveFilter(FilterId id) {
  const auto active = (filters_.contains(id) ? filters_ : spent_filters_).extract(id);
  FAULTLINE_ASSERT(!active.empty());
  for (Packet* packet : active.mapped().held) Launch(*packet);
}

bool Fabric::IsHealed(const Envelope& envelope) const {
  if (!healed_) return false;
  // A server outside the quorum may go on leading it, and cannot tell that clients are cut off.
  if (IsClient(envelope.from) || IsClient(envelope.to)) return true;
  return std::ranges::contains(*healed_, envelope.from) &&
         std::ranges::contains(*healed_, envelope.to);
}

void Fabric::Heal(std::vector<NodeId> servers) {
  options_.loss = options_.duplicate = options_.straggle = {};
  healed_ = std::move(servers);
  for (auto* filters : {&filters_, &spent_filters_}) {
    for (auto& [id, active] : *filters) {
      for (Packet* packet : std::exchange(active.held, {})) {
        IsHealed(packet->envelope) ? Launch(*packet) : active.held.push_back(packet);
      }
    }
  }
}

}  // namespace faultline::sim
