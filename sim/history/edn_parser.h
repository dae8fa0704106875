#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/check/byte_arena.h"
#include "sim/history/datum.h"

namespace faultline::sim {

inline bool EndsWord(char byte) {
  static constexpr std::array<bool, 256> kEndsWord = [] {
    std::array<bool, 256> ends_word{};
    for (size_t blank = 0; blank <= ' '; ++blank) ends_word[blank] = true;
    for (const char mark : std::string_view(",;\"\\()[]{}")) ends_word[mark] = true;
    return ends_word;
  }();
  return kEndsWord[static_cast<unsigned char>(byte)];
}

inline Datum::Kind KindOfWord(std::string_view word) {
  return IsWord(word, "nil") ? Datum::Kind::kNil : Datum::Kind::kAtom;
}

// Reads EDN one value at a time, and also what Clojure prints beyond it, such as #object[...],
// ratios and regular expressions. Values hold views of the text and of the arena.
class EdnParser {
 public:
  EdnParser(std::string_view text, ByteArena& arena, uint32_t first_line = 1)
      : at_(text.data()), end_(text.data() + text.size()), arena_(arena), line_(first_line) {}

  // Skips blanks, comments and discarded values. False at the end of the text.
  bool HasMore() { return SkipToValue(0); }

  // These three look at or take what HasMore found. Parse adds it to `data`.
  char Peek() const { return *at_; }
  void SkipByte() { ++at_; }
  void Parse(std::vector<Datum>& data);

  Place place() const { return {at_, line_}; }
  void MoveTo(Place place) {
    at_ = place.at;
    line_ = place.line;
  }

 private:
  bool SkipToValue(int depth);
  void SkipComment();
  void ParseValue(std::vector<Datum>& data, int depth);
  void ParseCollection(std::vector<Datum>& data, Datum::Kind kind, char closer, int depth);
  void ParseDispatch(std::vector<Datum>& data, int depth);
  void ParseOperand(std::vector<Datum>& data, std::string_view tag, int depth);
  std::string_view ParseWord();
  std::string_view ParseRawString(bool& has_escapes);
  std::string_view Unescape(std::string_view raw);
  char32_t TakeCodeUnit(std::string_view& raw) const;
  [[noreturn]] void Fail(const std::string& cause) const;

  const char* at_;
  const char* end_;
  ByteArena& arena_;
  uint32_t line_;
};

}  // namespace faultline::sim
