#include "sim/page/sweep/sweep_page.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/sim/page/browser.h"

namespace faultline::sim {
namespace {

RunResult FailedSeed(uint64_t seed, FailureKind kind, const std::string& check) {
  return {.seed = seed, .failures = {{kind, check, "it broke"}}};
}

TEST(SweepPage, ShowsVerdictsFailuresAndCoverageAsText) {
  const std::string odd = R"(<script>"a" & 'b']]>)";
  ScenarioSummary demo{"demo", "demo"};
  demo.demands.fail = "durability";
  demo.Add(FailedSeed(1, FailureKind::kDurability, "write-lost"));
  ScenarioSummary red{odd, odd};
  red.Add({.seed = 1,
           .counts = {.acknowledged_writes = 1200, .faults = {{odd, 3}}, .probes = {{"hit", 2}}}});
  red.Add(FailedSeed(2, FailureKind::kInvariant, odd));
  red.Add(FailedSeed(3, FailureKind::kInvariant, odd));
  red.Add(FailedSeed(4, FailureKind::kLiveness, "stuck"));
  red.Add({.seed = 5, .undecided = odd});
  const ProgramIdentity program{"faultline", odd};
  const std::vector<SavedFailure> saved = {
      {0, 1, {{"page", "demo/1.html"}}},
      {1, 3, {{odd, odd + " #1?.html"}, {"file", "javascript:x"}}}};
  const std::vector<std::string> probes = {"hit", odd};

  using nlohmann::json;
  const json seen = Browse(SweepPage(program, {{demo, red}}, saved, probes), "index.js");
  EXPECT_EQ(seen.at("headline"), json({"Faultline sweep: Failed"}));
  EXPECT_EQ(seen.at("scripts"), 2) << "the page has none, and the test adds two";
  EXPECT_EQ(seen.at("scenarios"),
            json({"demo|failed as expected|1|0|1|0|0|0", odd + "|failed|5|1|3|1|1,200|3"}));
  EXPECT_EQ(seen.at("cards"), json({odd + ", seed 3", odd + ", seed 4", odd + ", seed 5",
                                    "demo, seed 1 (expected)"}));
  EXPECT_EQ(seen.at("commands").at(0), ReplayCommand(program, red, 3));
  EXPECT_EQ(seen.at("links"),
            json({odd + "|" + odd + " #1?.html", "file|javascript:x", "page|demo/1.html"}));
  EXPECT_EQ(seen.at("faults"), json({odd + "|3"}));
  EXPECT_EQ(seen.at("reached"), json({"hit|2"}));
  EXPECT_EQ(seen.at("missed"), json({odd + "|0"}));
}

TEST(SweepPage, ReplaysNondeterminismTwice) {
  ScenarioSummary scenario{"flaky", "flaky"};
  scenario.Add(FailedSeed(7, FailureKind::kNondeterminism, "rerun"));
  EXPECT_NE(SweepPage({"faultline"}, {{scenario}}, {}, {}).find("replay flaky --seed 7 --twice"),
            std::string::npos);
}

}  // namespace
}  // namespace faultline::sim
