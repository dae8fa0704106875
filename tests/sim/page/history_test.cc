#include <numeric>
#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sim/history/check_command.h"
#include "sim/history/drawing.h"
#include "tests/sim/page/browser.h"
#include "tests/support/temporary_directory.h"

namespace faultline::sim {
namespace {

class HistoryPage : public testing::Test {
 protected:
  int Check(std::string_view history, std::string_view page = "page.html") {
    std::ostringstream out;
    return RunCheck({.path = directory_.Write("history.edn", history),
                     .model = "kv",
                     .html = directory_.Path(page)},
                    out, err_);
  }

  std::string Page() const { return ReadWholeFile(directory_.Path("page.html")); }

  TemporaryDirectory directory_;
  std::ostringstream err_;
};

// Two lines. Their times are nanoseconds.
std::string Called(int process, std::string_view function, std::string_view key,
                   std::string_view value, int64_t from = 0, int64_t to = 0) {
  const auto line = [&](std::string_view type, int64_t time) {
    return fmt::format(R"({{:process {}, :type :{}, :f :{}, :key "{}", :value "{}"{}}})"
                       "\n",
                       process, type, function, key, value,
                       time == 0 ? "" : fmt::format(", :time {}", time));
  };
  return line("invoke", from) + line("ok", to);
}

TEST_F(HistoryPage, OpensOnTheWitnessOfAHistoryWithoutTimes) {
  std::string history;
  for (int process = 100; process < 200; ++process) history += Called(process, "get", "a", "");
  history += Called(7, "put", "a", "</script>");
  for (int round = 0; round < 300; ++round) history += Called(1, "get", "other", "");
  history += Called(8, "get", "a", "");
  ASSERT_EQ(Check(history), 1) << err_.str();

  const nlohmann::json seen = Browse(Page(), "demo.js");
  EXPECT_THAT(
      seen.at("story").get<std::string>(),
      testing::HasSubstr("process 7 calls put(\"</script>\"), and it is acknowledged (line 201).\n"
                         "process 8 calls get(), and gets \"\" (line 803)."));
  EXPECT_EQ(seen.at("failingOutOfView"), 0);
  EXPECT_GT(seen.at("failingPixels"), 0);
  EXPECT_EQ(seen.at("timed"), false);
  EXPECT_EQ(seen.at("lanes").size(), 102) << "the other key's process is left out";
}

TEST_F(HistoryPage, UsesTimesOnlyIfTheyAgreeWithTheOrder) {
  ASSERT_EQ(Check(Called(1, "put", "a", "x", 10, 20) + Called(2, "get", "a", "", 30, 40)), 1);
  EXPECT_THAT(Page(), testing::HasSubstr(R"("timed":true)"));
  ASSERT_EQ(Check(Called(1, "put", "a", "x", 10, 35) + Called(2, "get", "a", "", 30, 40)), 1);
  EXPECT_THAT(Page(), testing::HasSubstr(R"("timed":false)"));
}

TEST_F(HistoryPage, DrawsAnAcceptedHistoryWithItsKeys) {
  ASSERT_EQ(Check(Called(1, "put", "a", "x") + Called(2, "get", "b", "")), 0);
  EXPECT_THAT(Page(), testing::AllOf(testing::HasSubstr("No check failed."),
                                     testing::HasSubstr(R"(line 3, on key \"b\")")));
}

TEST_F(HistoryPage, RefusesToOverwriteTheHistoryAndReportsAFailedWrite) {
  const std::string history = Called(1, "put", "a", "x");
  EXPECT_EQ(Check(history, "history.edn"), 2);
  EXPECT_EQ(ReadWholeFile(directory_.Path("history.edn")), history);
  EXPECT_EQ(Check(history, "absent/page.html"), 2);
  EXPECT_THAT(err_.str(), testing::ContainsRegex("is being read.*cannot write it"));
}

TEST(ChooseOperationsToDraw, KeepsTheWholeWitnessWithinTheLimit) {
  std::vector<OperationId> all(100'000);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(ChooseOperationsToDraw(all, {}).size(), kMostOperationsDrawn);

  const auto close = ChooseOperationsToDraw(all, std::vector<OperationId>{5'000, 5'001});
  EXPECT_EQ(close.front(), 5'000 - kOperationsAroundWitness);
  EXPECT_EQ(close.back(), 5'001 + kOperationsAroundWitness);

  const auto apart = ChooseOperationsToDraw(all, std::vector<OperationId>{3, 99'999});
  EXPECT_EQ(apart.size(), kMostOperationsDrawn + 1);
  EXPECT_EQ(apart.front(), 3);
  EXPECT_EQ(apart.back(), 99'999);
}

}  // namespace
}  // namespace faultline::sim
