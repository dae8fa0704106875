#pragma once

#include <string_view>
#include <vector>

#include "sim/check/byte_arena.h"
#include "sim/history/datum.h"

namespace faultline::sim {

// Reads JSON one value at a time. Values hold views of the arena. Throws BadHistory.
class JsonParser {
 public:
  JsonParser(std::string_view text, ByteArena& arena)
      : place_{text.data(), 1}, end_(text.data() + text.size()), arena_(arena) {}

  // Skips blanks. False at the end of the text.
  bool HasMore() {
    for (; place_.at != end_; ++place_.at) {
      const char byte = *place_.at;
      if (byte != ' ' && (byte < '\t' || byte > '\r')) return true;
      place_.line += byte == '\n' ? 1 : 0;
    }
    return false;
  }

  // Skips this byte and the blanks around it, if it comes next.
  bool Take(char byte) {
    if (!HasMore() || *place_.at != byte) return false;
    ++place_.at;
    HasMore();
    return true;
  }

  // Adds the next value to `data`.
  void Parse(std::vector<Datum>& data);

  Place place() const { return place_; }
  void MoveTo(Place place) { place_ = place; }

 private:
  Place place_;
  const char* end_;
  ByteArena& arena_;
};

}  // namespace faultline::sim
