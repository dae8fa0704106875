#include "sim/history/plain_entries.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "sim/history/edn_parser.h"

namespace faultline::sim {
namespace {

constexpr size_t kRoomBehindFence = 8;
// Longer integers may be out of the JSON parser's range.
constexpr ptrdiff_t kMostDigits = 19;

constexpr uint64_t InEachByte(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

// How many of these eight bytes come before a quote, a backslash, or anything but printable ASCII.
int CountOrdinaryBytes(const char* at) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, at, sizeof bytes);
  // Each term sets the top bit of the first byte of its kind, and of no ordinary one before that.
  const uint64_t special = bytes | (bytes - InEachByte(' ')) |
                           ((bytes ^ InEachByte('"')) - InEachByte(1)) |
                           ((bytes ^ InEachByte('\\')) - InEachByte(1));
  return std::countr_zero(special & InEachByte(0x80)) / 8;
}

// Each function returns false at the first thing that is not plain.
template <Syntax Form>
class Scanner {
 public:
  Scanner(Place place, const char* fence, std::span<Datum> data)
      : at_(place.at), line_(place.line), fence_(fence), next_(data.data()), last_(&data.back()) {}

  Place place() const { return {at_, line_}; }

  bool TakeEntry(Fields& fields) {
    if (!Take('{')) return false;
    SkipBlanks();
    do {
      const Datum** field = nullptr;
      if (!TakeName(fields, field)) return false;
      if (field != nullptr && std::exchange(*field, next_) != &kAbsentField) return false;
      if (!TakeValue</*Depth=*/2>()) return false;
    } while (TakeSeparator('}'));
    return Take('}');
  }

 private:
  static constexpr bool kIsJson = Form == Syntax::kJson;

  bool Take(char byte) {
    if (*at_ != byte) return false;
    ++at_;
    return true;
  }

  bool Sees(std::string_view text) const { return IsWord({at_, text.size()}, text); }

  void SkipBlanks() {
    for (; static_cast<unsigned char>(*at_) <= ' '; ++at_) {
      if (*at_ == ' ') [[likely]]
        continue;
      if (*at_ == '\n') {
        ++line_;
      } else if (*at_ != '\t' && !Sees("\r\n")) {
        return;
      }
    }
  }

  // Whether another member follows.
  bool TakeSeparator(char closer) {
    SkipBlanks();
    const bool has_comma = Take(',');
    SkipBlanks();
    return kIsJson ? has_comma : *at_ != closer;
  }

  // Points `field` at the field with this name, if there is one.
  bool TakeName(Fields& fields, const Datum**& field) {
    constexpr char kEnd = kIsJson ? '"' : ' ';
    if (!Take(kIsJson ? '"' : ':')) return false;
#pragma GCC unroll 8
    for (const auto& [name, member] : kFieldNames) {
      if (Sees(name) && at_[name.size()] == kEnd) {
        at_ += name.size();
        field = &(fields.*member);
        break;
      }
    }
    if (field == nullptr) {
      if constexpr (kIsJson) {
        SkipString();
      } else {
        SkipWord();
      }
    }
    if (at_ >= fence_ || !Take(kEnd) || (kIsJson && !Take(':'))) return false;
    SkipBlanks();
    return true;
  }

  template <int Depth>
  bool TakeValue() {
    if (next_ > last_) return false;
    Datum& datum = *next_++;
    datum.members = 0;
    datum.extent = 1;
    if (Take('"')) return TakeString(datum);
    if constexpr (Depth > 0) {
      if (Take('[')) return TakeVector<Depth>(datum);
    }
    return kIsJson ? TakeJsonWord(datum) : TakeEdnWord(datum);
  }

  template <int Depth>
  bool TakeVector(Datum& vector) {
    vector = {.kind = Datum::Kind::kSequence};
    SkipBlanks();
    if (Take(']')) return true;
    do {
      ++vector.members;
      if (!TakeValue<Depth - 1>()) return false;
    } while (TakeSeparator(']'));
    vector.extent = static_cast<uint32_t>(next_ - &vector);
    return Take(']');
  }

  bool TakeString(Datum& datum) {
    const char* const start = at_;
    SkipString();
    datum.kind = Datum::Kind::kString;
    datum.text = {start, at_};
    return at_ < fence_ && Take('"');
  }

  bool TakeEdnWord(Datum& datum) {
    const bool is_keyword = Take(':');
    const char* const start = at_;
    SkipWord();
    datum.text = {start, at_};
    datum.kind = is_keyword ? Datum::Kind::kKeyword : KindOfWord(datum.text);
    return at_ != start && *start != '#';
  }

  bool TakeJsonWord(Datum& datum) {
    if (Sees("null")) {
      at_ += 4;
      datum = {};
      return true;
    }
    const char* const start = at_;
    Take('-');
    const char* const digits = at_;
    while (*at_ >= '0' && *at_ <= '9') ++at_;
    datum.kind = Datum::Kind::kAtom;
    datum.text = {start, at_};
    return at_ != digits && at_ - digits <= kMostDigits && (*digits != '0' || at_ - start == 1);
  }

  void SkipString() {
    for (int count = 8; count == 8 && at_ < fence_; at_ += count) count = CountOrdinaryBytes(at_);
  }

  void SkipWord() {
    while (!EndsWord(*at_)) ++at_;
  }

  const char* at_;
  uint32_t line_;
  const char* const fence_;
  Datum* next_;
  const Datum* const last_;
};

}  // namespace

template <Syntax Form>
PlainEntries<Form>::PlainEntries(std::string_view text) : fence_(text.data()) {
  if (text.size() <= kRoomBehindFence) return;
  const size_t brace = text.rfind('}', text.size() - kRoomBehindFence - 1);
  if (brace != std::string_view::npos) fence_ += brace;
}

template <Syntax Form>
bool PlainEntries<Form>::Read(Place& place, Fields& fields) {
  constexpr ptrdiff_t kReadAhead = 2048;
  if (fence_ - place.at > kReadAhead) __builtin_prefetch(place.at + kReadAhead);
  Scanner<Form> scanner(place, fence_, data_);
  if (place.at >= fence_ || !scanner.TakeEntry(fields)) return false;
  place = scanner.place();
  return true;
}

template class PlainEntries<Syntax::kEdn>;
template class PlainEntries<Syntax::kJson>;

}  // namespace faultline::sim
