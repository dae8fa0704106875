#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "sim/check/byte_arena.h"

namespace faultline::sim {

// How deep collections and tags may nest.
inline constexpr int kMaxNesting = 200;

// Thrown by everything in this folder that reads a history, and caught by RunCheck.
class BadHistory : public std::runtime_error {
 public:
  // Line 0 stands for the whole file.
  BadHistory(uint32_t line, const std::string& cause) : std::runtime_error(cause), line_(line) {}

  uint32_t line() const { return line_; }

 private:
  uint32_t line_;
};

// How far a reader has come in a text.
struct Place {
  const char* at;
  uint32_t line;
};

// The same as ==, which g++ turns into a call even when the word is a short literal.
inline bool IsWord(std::string_view text, std::string_view word) {
  return text.size() == word.size() && std::memcmp(text.data(), word.data(), word.size()) == 0;
}

// An EDN or JSON value. It lies in an array, followed by its members and theirs, depth first.
struct Datum {
  enum class Kind : uint8_t {
    kNil,
    kString,
    kKeyword,
    kAtom,      // A number, boolean, character or symbol, as it was written.
    kSequence,  // A list or a vector.
    kSet,
    kMap,     // Its members are keys and values in turn.
    kTagged,  // Its one member follows the tag.
  };

  const Datum* first() const { return this + 1; }
  const Datum* next() const { return this + extent; }

  bool IsPair() const { return kind == Kind::kSequence && members == 2; }
  // JSON has strings where EDN has keywords.
  bool IsName() const { return kind == Kind::kKeyword || kind == Kind::kString; }
  bool Is(std::string_view name) const { return IsWord(text, name) && IsName(); }

  Kind kind = Kind::kNil;
  uint32_t members = 0;
  uint32_t extent = 1;    // Itself, and all that it holds.
  std::string_view text;  // Without quotes, escapes, or the colon or hash in front.
};

// EDN text that is the same for equal values. It lasts as long as the arena and the datum's text.
std::string_view CanonicalText(const Datum& datum, ByteArena& arena);

// Short enough for a message, and free of control characters.
std::string Excerpt(std::string_view text);
std::string Excerpt(const Datum& datum);

}  // namespace faultline::sim
