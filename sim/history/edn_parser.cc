#include "sim/history/edn_parser.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/core.h>

namespace faultline::sim {
namespace {

// Filling it in place is much faster than copying it in.
void AddLeaf(std::vector<Datum>& data, Datum::Kind kind, std::string_view text) {
  Datum& datum = data.emplace_back();
  datum.kind = kind;
  datum.text = text;
}

// A lone surrogate is encoded like any other code point, so different strings stay different.
void AppendUtf8(char32_t code, std::string& text) {
  constexpr std::array<char32_t, 4> kLeads = {0x00, 0xc0, 0xe0, 0xf0};
  const int trailing = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  text += static_cast<char>(kLeads[trailing] | code >> 6 * trailing);
  for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80 | (code >> shift & 0x3f));
  }
}

}  // namespace

bool EdnParser::SkipToValue(int depth) {
  while (at_ != end_) {
    const char byte = *at_;
    if (byte == ' ' || byte == ',') {
      ++at_;
    } else if (byte >= '\t' && byte <= '\r') {
      ++at_;
      line_ += byte == '\n' || (byte == '\r' && (at_ == end_ || *at_ != '\n')) ? 1 : 0;
    } else if (byte == ';') {
      SkipComment();
    } else if (byte == '#' && end_ - at_ > 1 && at_[1] == '_') {
      at_ += 2;
      std::vector<Datum> discarded;
      ParseOperand(discarded, "_", depth);
    } else {
      return true;
    }
  }
  return false;
}

void EdnParser::SkipComment() {
  while (at_ != end_ && *at_ != '\n' && *at_ != '\r') {
    ++at_;
  }
}

void EdnParser::Parse(std::vector<Datum>& data) { ParseValue(data, 0); }

void EdnParser::ParseValue(std::vector<Datum>& data, int depth) {
  const char* start = at_;
  switch (*at_++) {
    case ':':
      return AddLeaf(data, Datum::Kind::kKeyword, ParseWord());
    case '"': {
      bool has_escapes = false;
      const std::string_view raw = ParseRawString(has_escapes);
      AddLeaf(data, Datum::Kind::kString, has_escapes ? Unescape(raw) : raw);
      return;
    }
    case '(':
      return ParseCollection(data, Datum::Kind::kSequence, ')', depth);
    case '[':
      return ParseCollection(data, Datum::Kind::kSequence, ']', depth);
    case '{':
      return ParseCollection(data, Datum::Kind::kMap, '}', depth);
    case '#':
      return ParseDispatch(data, depth);
    case '\\':
      if (at_ == end_) {
        Fail("the file ends after a backslash");
      }
      ++at_;
      break;
    default:
      if (EndsWord(*start)) {
        Fail(*start > ' ' ? fmt::format("unexpected '{}'", *start)
                          : fmt::format("unexpected byte {:#04x}", *start));
      }
  }
  ParseWord();
  AddLeaf(data, KindOfWord({start, at_}), {start, at_});
}

void EdnParser::ParseCollection(std::vector<Datum>& data, Datum::Kind kind, char closer,
                                int depth) {
  if (depth >= kMaxNesting) {
    Fail(fmt::format("values nest more than {} deep", kMaxNesting));
  }
  const uint32_t opened_on = line_;
  const size_t index = data.size();
  data.emplace_back().kind = kind;
  uint32_t members = 0;
  for (; SkipToValue(depth + 1) && *at_ != closer; ++members) {
    ParseValue(data, depth + 1);
  }
  if (at_ == end_) {
    throw BadHistory(opened_on, fmt::format("a closing '{}' is missing", closer));
  }
  ++at_;
  if (kind == Datum::Kind::kMap && members % 2 != 0) {
    throw BadHistory(opened_on, "a map has a key without a value");
  }
  data[index].members = members;
  data[index].extent = static_cast<uint32_t>(data.size() - index);
}

// What follows a '#'.
void EdnParser::ParseDispatch(std::vector<Datum>& data, int depth) {
  const char* start = at_ - 1;
  const char byte = at_ == end_ ? ' ' : *at_;
  if (byte == '{') {
    ++at_;
    ParseCollection(data, Datum::Kind::kSet, '}', depth);
  } else if (byte == '"') {
    ++at_;
    bool has_escapes = false;
    ParseRawString(has_escapes);
    AddLeaf(data, Datum::Kind::kAtom, {start, at_});
  } else if (byte == '#' || byte == '\'') {
    ParseWord();
    AddLeaf(data, Datum::Kind::kAtom, {start, at_});
  } else if (const std::string_view tag = ParseWord(); !tag.empty()) {
    ParseOperand(data, tag, depth);
  } else {
    Fail("'#' is followed by no tag");
  }
}

void EdnParser::ParseOperand(std::vector<Datum>& data, std::string_view tag, int depth) {
  if (depth >= kMaxNesting) {
    Fail(fmt::format("tags nest more than {} deep", kMaxNesting));
  }
  const size_t index = data.size();
  data.push_back({.kind = Datum::Kind::kTagged, .members = 1, .text = tag});
  if (!SkipToValue(depth + 1)) {
    Fail(fmt::format("#{} is followed by no value", Excerpt(tag)));
  }
  ParseValue(data, depth + 1);
  data[index].extent = static_cast<uint32_t>(data.size() - index);
}

std::string_view EdnParser::ParseWord() {
  const char* end = std::find_if(at_, end_, [](char byte) { return EndsWord(byte); });
  return {std::exchange(at_, end), end};
}

std::string_view EdnParser::ParseRawString(bool& has_escapes) {
  const std::string_view rest(at_, end_);
  for (size_t quote = rest.find('"'); quote != std::string_view::npos;
       quote = rest.find('"', quote + 1)) {
    const std::string_view raw = rest.substr(0, quote);
    const size_t backslashes_before = quote - (raw.find_last_not_of('\\') + 1);
    if (backslashes_before % 2 == 0) {
      has_escapes = raw.contains('\\');
      for (size_t at = raw.find('\n'); at != std::string_view::npos; at = raw.find('\n', at + 1)) {
        ++line_;
      }
      at_ += quote + 1;
      return raw;
    }
  }
  Fail("a string has no closing quote");
}

std::string_view EdnParser::Unescape(std::string_view raw) {
  constexpr std::string_view kLetters = "tnrbf\"\\/";
  constexpr std::string_view kMeanings = "\t\n\r\b\f\"\\/";
  std::string text;
  while (!raw.empty()) {
    if (raw.front() != '\\') {
      text += raw.front();
      raw.remove_prefix(1);
    } else if (const size_t escape = kLetters.find(raw[1]); escape != std::string_view::npos) {
      text += kMeanings[escape];
      raw.remove_prefix(2);
    } else {
      char32_t code = TakeCodeUnit(raw);
      if (std::string_view rest = raw; (code & 0xfc00) == 0xd800 && raw.starts_with("\\u")) {
        if (const char32_t low = TakeCodeUnit(rest); (low & 0xfc00) == 0xdc00) {
          code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
          raw = rest;
        }
      }
      AppendUtf8(code, text);
    }
  }
  return arena_.Keep(text);
}

char32_t EdnParser::TakeCodeUnit(std::string_view& raw) const {
  constexpr size_t kLength = 6;
  uint32_t unit = 0;
  if (raw.size() < kLength || raw[1] != 'u' ||
      std::from_chars(raw.data() + 2, raw.data() + kLength, unit, 16).ptr != raw.data() + kLength) {
    Fail(fmt::format("a string has an unknown escape: {}", Excerpt(raw.substr(0, kLength))));
  }
  raw.remove_prefix(kLength);
  return unit;
}

void EdnParser::Fail(const std::string& cause) const { throw BadHistory(line_, cause); }

}  // namespace faultline::sim
