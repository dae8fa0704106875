#include "sim/history/datum.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "sim/check/kv_model.h"

namespace faultline::sim {
namespace {

// +7 and 7N are 7.
std::string_view CanonicalAtom(std::string_view text) {
  const std::string_view digits =
      text.substr(text.starts_with('+') || text.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits.front() < '0' || digits.front() > '9') {
    return text;
  }
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  text.remove_suffix(text.ends_with('N') ? 1 : 0);
  return text == "-0" ? "0" : text;
}

[[gnu::noinline]] std::string Spell(const Datum& datum) {
  std::vector<std::string> members;
  for (const Datum* member = datum.first(); member != datum.next(); member = member->next()) {
    members.push_back(Spell(*member));
    if (datum.kind == Datum::Kind::kMap) {
      member = member->next();
      members.back() += ' ' + Spell(*member);
    }
  }
  switch (datum.kind) {
    case Datum::Kind::kNil:
      return "nil";
    case Datum::Kind::kString:
      return QuoteValue(datum.text);
    case Datum::Kind::kKeyword:
      return fmt::format(":{}", datum.text);
    case Datum::Kind::kAtom:
      return std::string(CanonicalAtom(datum.text));
    case Datum::Kind::kSequence:
      return fmt::format("[{}]", fmt::join(members, " "));
    case Datum::Kind::kTagged:
      return fmt::format("#{} {}", datum.text, members.front());
    default:
      std::ranges::sort(members);
      return fmt::format("{}{{{}}}", datum.kind == Datum::Kind::kSet ? "#" : "",
                         fmt::join(members, " "));
  }
}

}  // namespace

std::string_view CanonicalText(const Datum& datum, ByteArena& arena) {
  if (datum.kind == Datum::Kind::kNil) {
    return "nil";
  }
  return datum.kind == Datum::Kind::kAtom ? CanonicalAtom(datum.text) : arena.Keep(Spell(datum));
}

[[gnu::noinline]] std::string Excerpt(std::string_view text) {
  constexpr size_t kLongest = 60;
  std::string excerpt(text.substr(0, kLongest));
  std::ranges::replace_if(
      excerpt, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return text.size() > kLongest ? excerpt + "..." : excerpt;
}

std::string Excerpt(const Datum& datum) { return Excerpt(Spell(datum)); }

}  // namespace faultline::sim
