#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "sim/check/byte_arena.h"
#include "sim/history/fields.h"

namespace faultline::sim {

// One entry of a history: a client begins an operation, or learns how it ended. Its fields last
// until the next event.
struct Event : Fields {
  enum class Kind { kInvoke, kOk, kFail, kInfo };

  uint32_t line = 0;
  Kind kind = Kind::kInvoke;
};

// Returns false to stop the reading.
using EventSink = std::function<bool(const Event&)>;

// Tells EDN, JSON and log lines apart by how the text begins. Leaves out the nemesis's entries.
// Texts are views of `text` or of the arena. Throws BadHistory.
void ReadEvents(std::string_view text, ByteArena& arena, const EventSink& sink);

}  // namespace faultline::sim
