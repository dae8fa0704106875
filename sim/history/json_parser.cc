#include "sim/history/json_parser.h"

#include <algorithm>
#include <istream>
#include <streambuf>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace faultline::sim {
namespace {

// Lets the library read the text in place, and tells how far it has come.
class TextBuffer : public std::streambuf {
 public:
  TextBuffer(Place start, const char* end) : start_(start) {
    char* begin = const_cast<char*>(start.at);
    setg(begin, begin, const_cast<char*>(end));
  }

  Place place() const {
    return {gptr(), start_.line + static_cast<uint32_t>(std::count(eback(), gptr(), '\n'))};
  }

 private:
  Place start_;
};

class DatumBuilder final : public nlohmann::json::json_sax_t {
 public:
  DatumBuilder(const TextBuffer& buffer, ByteArena& arena, std::vector<Datum>& data)
      : buffer_(buffer), arena_(arena), data_(data) {}

  bool null() override { return Add(Datum::Kind::kNil, ""); }
  bool boolean(bool value) override { return Add(Datum::Kind::kAtom, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return AddNumber(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return AddNumber(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override { return AddNumber(text); }
  bool string(std::string& text) override { return Add(Datum::Kind::kString, text); }
  bool key(std::string& text) override { return string(text); }
  bool binary(binary_t& /*bytes*/) override { return null(); }

  bool start_object(size_t /*size*/) override { return Open(Datum::Kind::kMap); }
  bool end_object() override { return Close(); }

  bool start_array(size_t /*size*/) override { return Open(Datum::Kind::kSequence); }
  bool end_array() override { return Close(); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // The library's own position starts again with each value, and its quotation is unbounded.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.contains(" - ") ? cause.find(" - ") + 3 : 0);
    throw BadHistory(buffer_.place().line,
                     fmt::format("bad JSON: {}", Excerpt(cause.substr(0, cause.find("; last")))));
  }

 private:
  bool AddNumber(const std::string& text) { return Add(Datum::Kind::kAtom, text); }

  bool Add(Datum::Kind kind, std::string_view text) {
    Open(kind);
    data_.back().text = arena_.Keep(text);
    return Close();
  }

  bool Open(Datum::Kind kind) {
    if (open_.size() > kMaxNesting) {
      throw BadHistory(buffer_.place().line,
                       fmt::format("values nest more than {} deep", kMaxNesting));
    }
    if (!open_.empty()) ++data_[open_.back()].members;
    open_.push_back(data_.size());
    data_.push_back({.kind = kind});
    return true;
  }

  bool Close() {
    data_[open_.back()].extent = static_cast<uint32_t>(data_.size() - open_.back());
    open_.pop_back();
    return true;
  }

  const TextBuffer& buffer_;
  ByteArena& arena_;
  std::vector<Datum>& data_;
  std::vector<size_t> open_;
};

}  // namespace

void JsonParser::Parse(std::vector<Datum>& data) {
  TextBuffer buffer(place_, end_);
  std::istream stream(&buffer);
  DatumBuilder builder(buffer, arena_, data);
  nlohmann::json::sax_parse(stream, &builder, nlohmann::json::input_format_t::json,
                            /*strict=*/false);
  place_ = buffer.place();
}

}  // namespace faultline::sim
