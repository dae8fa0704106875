#include "sim/history/plain_entries.h"

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/env/random.h"
#include "sim/history/edn_parser.h"
#include "sim/history/json_parser.h"

namespace faultline::sim {
namespace {

constexpr std::array<std::string_view, 2> kEdnEntries = {
    R"({:process 0, :type :invoke, :f :append, :key "61", :value "a longer value}", :index 7})",
    "{:time -10 :process :nemesis\r\n\t:value [3 [nil +1N] []], :error x :types 1 }"};
constexpr std::array<std::string_view, 2> kJsonEntries = {
    R"({"process":0,"type":"invoke","f":"append","key":"61","value":"a longer value}","index":7})",
    "{ \"time\": -10,\r\n\t\"value\": [3, [null, 1], []], \"error\": \"\", \"types\": 0 }"};

std::string Show(const Fields& fields, Place end) {
  std::string shown = fmt::format("ends at {} on line {}", fmt::ptr(end.at), end.line);
  for (const auto& [name, field] : kFieldNames) {
    const Datum* const value = fields.*field;
    shown += fmt::format("\n{}{}:", name, value == &kAbsentField ? " is absent" : "");
    for (const Datum* datum = value; datum != value->next(); ++datum) {
      shown += fmt::format(" ({} {} {} {})", static_cast<int>(datum->kind), datum->members,
                           datum->extent, datum->text);
    }
  }
  return shown;
}

// Whether the entry is plain. If so, the full parser must make the same of it.
template <Syntax Form, typename Parser>
bool IsPlainAndAgrees(std::string_view entry) {
  const std::string text = std::string(entry) + "\n{}\n{}\n{}\n{}\n{}";
  PlainEntries<Form> plain(text);
  Place place = {text.data(), 1};
  Fields fields;
  if (!plain.Read(place, fields)) return false;
  ByteArena arena;
  std::vector<Datum> data;
  Parser parser(text, arena);
  parser.Parse(data);
  RC_ASSERT(Show(fields, place) == Show(FieldsOf(data.front(), 1), parser.place()));
  return true;
}

template <Syntax Form, typename Parser>
void CheckDamagedEntries(const std::array<std::string_view, 2>& entries, uint64_t seed) {
  constexpr std::string_view kBytes = " \t\r\n\v,:;#_\"\\[](){}-.0ef\x7f\x80\xff";
  Random random(seed);
  for (const std::string_view entry : entries) {
    RC_ASSERT((IsPlainAndAgrees<Form, Parser>(entry)));
    for (int count = 0; count < 20; ++count) {
      std::string damaged(entry);
      const size_t at = random.Below(entry.size());
      const size_t lost = random.Below(3);
      const size_t added = random.Below(2);
      IsPlainAndAgrees<Form, Parser>(damaged.replace(at, lost, added, random.Pick(kBytes)));
    }
  }
}

RC_GTEST_PROP(PlainEntries, AgreeWithTheFullParsers, (uint64_t seed)) {
  CheckDamagedEntries<Syntax::kEdn, EdnParser>(kEdnEntries, seed);
  CheckDamagedEntries<Syntax::kJson, JsonParser>(kJsonEntries, seed);
}

TEST(PlainEntries, LeaveRepeatedFieldsAndLargeValuesToTheFullParsers) {
  std::string large = "{:value [";
  for (int count = 0; count < 100; ++count) large += "1 ";
  for (const std::string& entry :
       std::array<std::string, 3>{"{:f 1 :f 1}", "{:value [[[1]]]}", large + "]}"}) {
    EXPECT_FALSE((IsPlainAndAgrees<Syntax::kEdn, EdnParser>(entry))) << entry;
  }
}

// Each copy has a block of its own, so that the address sanitizer sees any read past its end.
TEST(PlainEntries, ReadNothingPastTheEndOfAnyPrefix) {
  const std::string whole = std::string(kEdnEntries[0]) + "        ";
  for (size_t size = 1; size <= whole.size(); ++size) {
    const std::vector<char> text(whole.data(), whole.data() + size);
    Place place = {text.data(), 1};
    Fields fields;
    EXPECT_EQ(PlainEntries<Syntax::kEdn>({text.data(), size}).Read(place, fields),
              size == whole.size());
  }
}

}  // namespace
}  // namespace faultline::sim
