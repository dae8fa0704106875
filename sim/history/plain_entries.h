#pragma once

#include <array>
#include <string_view>

#include "sim/history/datum.h"
#include "sim/history/fields.h"

namespace faultline::sim {

enum class Syntax { kEdn, kJson };

// Nearly every entry is a small map of words, simple strings and vectors. This reads such an entry
// several times faster than the full parsers do, and leaves them all else, errors included.
template <Syntax Form>
class PlainEntries {
 public:
  explicit PlainEntries(std::string_view text);

  // If a plain entry begins at `place`, fills in `fields` and moves past it. They last until the
  // next call.
  [[gnu::flatten]] bool Read(Place& place, Fields& fields);

 private:
  // The last closing brace that has room behind it for a wide load. Every scan but that
  // of a string stops at a brace, and so need not look for the end of the text.
  const char* fence_;
  std::array<Datum, 64> data_;
};

}  // namespace faultline::sim
