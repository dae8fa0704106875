#include <fmt/core.h>

#include "tests/cli/cli_test.h"

namespace faultline {
namespace {

TEST_F(Cli, AFailedGoogleTestPrintsACommandThatReplaysItFromAnywhere) {
  folder.Write("it's mine.toml", "system = 'toy'\nduration = '200ms'");
  const std::string report = Run("faultline-toy-gtest", 1);
  EXPECT_THAT(report, HasSubstr("[       OK ] User.Passes"));
  EXPECT_THAT(report, HasSubstr("[  FAILED  ] User.Fails"));

  const size_t start = report.find('\n', report.find("Replay it:")) + 1;
  const std::string replay = report.substr(start, report.find('\n', start) - start);
  EXPECT_THAT(Run("cd / && " + replay, 1), testing::ContainsRegex("seed 4.*crash .signal-11"));
}

TEST_F(Cli, TheHelpOfAUsersProgramNamesOnlyWhatItHas) {
  EXPECT_THAT(Run("faultline-toy --help"), HasSubstr("faultline-toy new mine.toml --system toy\n"));
  EXPECT_THAT(Run("for command in run replay shrink enumerate list new; do faultline-toy $command "
                  "--help; done"),
              testing::Not(testing::ContainsRegex("flush-without|leader-power|raft-kv|logdb")));
  EXPECT_THAT(Run("faultline --help"), HasSubstr("faultline run flush-without-fsync"));
}

TEST_F(Cli, AUsersModelIsChecked) {
  const std::string command = "faultline-toy-gtest run counter/calm --seeds 1..3";
  const Json calm = Summary(command);
  EXPECT_GT(calm["acknowledged_writes"], 0);
  EXPECT_GT(calm["acknowledged_ops"], calm["acknowledged_writes"]);
  EXPECT_GT(Summary(command + " --set options.third_answer=2")["unanswered_ops"], 0);
  for (const char* bug : {" --set network.duplicate=0.2", " --set options.third_answer=1"}) {
    EXPECT_EQ(Summary(command + bug, 1)["failures"][0]["kind"], "linearizability");
  }
}

TEST_F(Cli, EverySeedThatStartsAThreadFailsThoughItJoinsItAtOnce) {
  const Json summary =
      Summary("faultline-toy run calm --seeds 1..5 -j1 --set options.bug=thread", 1);
  ASSERT_EQ(summary["failures"].size(), 5);
  for (const Json& failure : summary["failures"]) EXPECT_EQ(failure["check"], "thread");
  EXPECT_THAT(Run(summary["failures"][4]["replay"], 1), HasSubstr("the system started a thread"));
}

TEST_F(Cli, AnAllowedThreadPassesAndExcusesNoOtherSystem) {
  for (const char* system : {"threaded-toy", "toy"}) {
    folder.Write(fmt::format("{}.toml", system),
                 fmt::format("system = '{}'\nduration = '200ms'\noptions.bug = 'thread'", system));
  }
  const Json scenarios = Summary(
      "faultline-toy-gtest run threaded-toy.toml toy.toml --seeds 1..5 -j1", 1)["scenarios"];
  EXPECT_EQ(scenarios[0]["passed"], 5);
  // A worker that has had a thread runs one more seed before it is replaced.
  EXPECT_GE(scenarios[1]["failed"], 4);
  Run("faultline-toy-gtest run threaded-toy.toml toy/calm --seeds 1..5 -j1");
}

TEST_F(Cli, AThreadFromBeforeTheRunIsRefused) {
  EXPECT_THAT(Run("START_A_THREAD=1 faultline-toy-gtest run toy/calm", 2),
              HasSubstr("started a thread before any run"));
}

TEST_F(Cli, DiskFaultsOnASystemWithNoFilesAreVacuousInOneSeed) {
  const auto command = [](const char* kind) {
    return fmt::format(
        R"(faultline-toy-gtest run counter/calm --seeds 1 --set 'fault=[{{kind="{}", target="n2", at="50ms"}}]')",
        kind);
  };
  for (const char* kind : {"power-loss", "corrupt", "io-error", "evict-cache"}) {
    EXPECT_THAT(Run(command(kind), 1), HasSubstr("struck n2, which never called FileSystem"));
  }
  Run(command("crash"));
}

TEST_F(Cli, OneServerThatKeepsItsFilesElsewhereIsFoundAcrossShards) {
  const std::string command =
      R"(faultline-toy run calm --set 'fault=[{kind="power-loss", at="50ms", for="1ms"}]')";
  Run(command);
  for (const char* shard : {"1", "2"}) {
    Run(fmt::format("{0} --set options.bug=files-elsewhere --shard {1}/2 --json {1}.json", command,
                    shard));
  }
  EXPECT_THAT(Run("faultline-toy merge 1.json 2.json", 1), HasSubstr("struck n2 n3, which never"));
}

}  // namespace
}  // namespace faultline
