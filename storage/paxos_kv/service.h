// Strings that start empty, each an entity of its own. It is meant for stores with whole values,
// where the newest chosen entry is the data and nothing is written twice.
//
// A key's version counts its writes. Keys with one hash share the count.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/env/codec.h"
#include "core/env/hash.h"
#include "storage/entity/service.h"

namespace faultline::paxos_kv {

inline constexpr entity::Code kMismatch = entity::Code::kFirstOfService;
inline constexpr entity::Code kVersionOut{1001};

enum class Function : uint8_t { kGet, kPut, kAppend, kCas, kGetVersioned, kPutIfVersion };

struct Command {
  bool operator==(const Command&) const = default;

  // Keys with one hash share an entity, and are still told apart.
  entity::EntityId entity() const { return Hash(key); }

  Function function = Function::kGet;
  std::string_view key;  // Never empty.
  std::string_view value;
  std::string_view expected;  // Of a cas.
  uint64_t version = 0;       // That kPutIfVersion expects.
};

// The reply to kGetVersioned.
struct Versioned {
  uint64_t version = 0;
  std::string_view value;
};

void Encode(const Command& command, Writer& out);
std::optional<Command> DecodeCommand(std::string_view bytes);
std::optional<Versioned> DecodeVersioned(std::string_view bytes);

class Service final : public entity::Service {
 public:
  bool IsRead(std::string_view request) const override;
  entity::Code Execute(std::string_view request, entity::Overlay& rows, Writer& result) override;

 private:
  entity::Code Write(const Command& command, entity::Overlay& rows);

  Writer row_;  // Empty between calls.
};

}  // namespace faultline::paxos_kv
