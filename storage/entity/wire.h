// What clients and replicas send each other. Every message starts with its version and its kind.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "core/env/codec.h"
#include "core/paxos/types.h"
#include "storage/plog/interfaces.h"

namespace faultline::entity {

using paxos::Acceptor;
using paxos::EntityId;
using paxos::Entry;

enum class Kind : uint16_t { kRequest = 0x0101, kReply = 0x0102, kPacket = 0x0103 };

// Unique to a request, and the same in each of its retries.
struct RequestId {
  auto operator<=>(const RequestId&) const = default;

  uint64_t client = 0;

  // Grows with each request of the client. It follows the wall clock, but nothing safe rests on it.
  uint64_t stamp = 0;
};

struct Request {
  bool operator==(const Request&) const = default;

  RequestId id;
  EntityId entity = 0;
  std::string_view body;
};

// How a request ended. Those from kFirstOfService on are a service's own, and as final as kOk.
enum class Code : uint32_t {
  kOk = 0,

  // Final, and without effect.
  kTooLarge = 1,
  kMalformed = 2,

  // The entity no longer remembers whether it ran the request, and never will run it.
  kForgotten = 3,

  // This attempt says nothing of the outcome. Ask again, with the same id.
  kBusy = 4,
  kLearnOnly = 5,
  kTimedOut = 6,

  kFirstOfService = 1000,
};

constexpr bool CallsForRetry(Code code) { return code >= Code::kBusy && code <= Code::kTimedOut; }

struct Reply {
  bool operator==(const Reply&) const = default;

  RequestId id;
  Code code = Code::kOk;
  std::string_view body;  // Only of a read.
};

// Appends the encoding of `message` as one byte string, without making a copy of it first.
template <typename Message>
void EncodeAsString(const Message& message, Writer& out) {
  out.Put(uint32_t{0});
  const size_t start = out.size();
  Encode(message, out);
  FAULTLINE_ASSERT(std::in_range<uint32_t>(out.size() - start));
  out.Patch(start - sizeof(uint32_t), static_cast<uint32_t>(out.size() - start));
}

// Of a request whose body is a service's command.
template <typename Command>
void EncodeRequest(const RequestId& id, const Command& command, Writer& out) {
  out.Put(Kind::kRequest, id, command.entity());
  EncodeAsString(command, out);
}

void Encode(const Reply& reply, Writer& out);
std::optional<Request> DecodeRequest(std::string_view bytes);
std::optional<Reply> DecodeReply(std::string_view bytes);

// Between replicas, a packet is this header and then frames, each behind its kind.
struct PacketHeader {
  Kind kind = Kind::kPacket;

  // The size of the sender's list of acceptors, and its place there. A replica whose own list says
  // otherwise drops the packet.
  uint8_t acceptors = 0;
  uint8_t sender = 0;

  plog::Generations generations{};
};

enum class Frame : uint8_t { kPaxos, kExpired, kPageRequest, kPage, kCensusRequest, kCensus };

inline constexpr std::string_view kRequestLabel = "request";
inline constexpr std::string_view kReplyLabel = "reply";
inline constexpr std::string_view kTransferLabel = "transfer";
inline constexpr std::string_view kCensusLabel = "census";

// A packet whose frames have different labels.
inline constexpr std::string_view kMixedLabel = "mixed";

}  // namespace faultline::entity
