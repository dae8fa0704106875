#include <pugixml.hpp>

#include "tests/cli/cli_test.h"

namespace faultline {
namespace {

TEST_F(Cli, TheSummaryCountsWhatTheRunsDid) {
  const Json summary = Summary("faultline-toy run forgetful --seeds 1..100 --set options.bug=none");
  EXPECT_EQ(summary["format"], 1);
  EXPECT_EQ(summary["complete"], true);
  EXPECT_EQ(summary["runs"], 100);
  EXPECT_EQ(summary["passed"], 100);
  EXPECT_GT(summary["acknowledged_ops"], summary["acknowledged_writes"]);
  EXPECT_GE(summary["faults"]["power-loss"], 200);
  EXPECT_GE(summary["probes"]["toy.recovered"], 300);
  EXPECT_EQ(summary["reruns"], 3);
  EXPECT_EQ(summary["scenarios"][0]["judged"], true);
  EXPECT_EQ(summary["scenarios"][0]["digest"], summary["digest"]);
}

TEST_F(Cli, TheDigestDependsOnTheSeedsAndNotOnJobsOrFileName) {
  folder.Write("copy.toml", "system = 'toy'\nduration = '200ms'");
  const Json digest = Summary("faultline-toy run calm --jobs 1")["digest"];
  EXPECT_EQ(Summary("faultline-toy run copy.toml --jobs 2")["digest"], digest);
  EXPECT_NE(Summary("faultline-toy run calm --seeds 2..201")["digest"], digest);
}

TEST_F(Cli, ThePrintedCommandFailsInTheSameWay) {
  const Json failure = Summary(
      "faultline run flush-without-fsync --seeds 7..9 --set cluster.nodes=5", 1)["failures"][0];
  EXPECT_EQ(failure["kind"], "durability");
  EXPECT_EQ(Summary(failure["replay"], 1)["failures"][0], failure);
}

TEST_F(Cli, FailuresWithOneCauseShareOneScreen) {
  const std::string report = Run("faultline run flush-without-fsync --seeds 1..5", 1);
  EXPECT_THAT(report, HasSubstr("acknowledged writes are lost"));
  EXPECT_THAT(report, HasSubstr("power-loss n1 n2 n3"));
  EXPECT_THAT(report, HasSubstr("The same check failed on 4 other seeds"));
  EXPECT_LE(std::ranges::count(report, '\n'), 40);
}

TEST_F(Cli, BadInputExitsWithTwoAndSaysWhy) {
  folder.Write("bad.toml", "system = 'toy'\n\n[cluster]\nnodes = 0\n");
  folder.Write("good.toml", "system = 'toy'");
  for (const auto& [arguments, cause] :
       {std::pair{"run bad.toml", "bad.toml:4: cluster.nodes must be from 1"},
        {"run absent.toml", "absent.toml: no such file"},
        {"run clam", "did you mean \"calm\""},
        {"run /dev/zero", "larger than 16 MiB"},
        {"run calm --seeds 9..1", "runs backwards"},
        {"run calm --shard 4/3", "K must be from 1 to 3"},
        {"run calm --budget 10", R"(a time with its unit, such as "250ms", not "10")"},
        {"rnu calm", R"(unknown command "rnu"; did you mean "run"?)"},
        {"run calm --fail-fsat", R"(did you mean "--fail-fast"?)"},
        {"run calm --html=x.html", "--html is only for `replay`, `check`"},
        {"run calm --seed 1 --seeds 1..2", "excludes"},
        {"shrink calm", "--output is required"},
        {"list fault", R"(did you mean "faults"?)"},
        {"run calm --jobs 0", "--jobs"},
        {"run calm --json absent/summary.json", "cannot write it"},
        {"replay good.toml --save good.toml", "this file is being read"},
        {"replay calm --save x --history ./x", "two outputs"},
        {"replay calm --trace-json /dev/full", "/dev/full: cannot write it"},
        {"check good.toml --model kv --html x --order ./x", "two outputs"},
        {"replay calm --trace-kind dsk", "did you mean \"disk\""},
        {"replay calm --export .", "new or empty folder"},
        {"shrink calm --seed 1 -o small.toml", "nothing to shrink"},
        {"merge good.toml", "not a summary"},
        {"new good.toml --system toy", "already exists"},
        {"", "Examples:"}}) {
    EXPECT_THAT(Run(std::string("faultline-toy ") + arguments, 2), HasSubstr(cause));
  }
  EXPECT_EQ(Read("good.toml"), "system = 'toy'");
}

TEST_F(Cli, CheckWritesToStandardOutputAsOtherCommandsDo) {
  folder.Write("history", "0 :invoke :write 1\n0 :ok :write 1\n");
  EXPECT_THAT(
      Run("faultline-toy check history --model cas-register --order - >order && test ! -e -"),
      testing::EndsWith("\nlinearizable\n"));
  EXPECT_EQ(Read("order"), "{:format 1}\n{:operation 0, :line 1, :text \"write(1)\"}\n");
}

TEST_F(Cli, SeedsIsACountAndSeedIsOne) {
  EXPECT_EQ(Summary("faultline-toy run calm --seeds 7")["digest"],
            Summary("faultline-toy run calm --seeds 1..7")["digest"]);
  const Json summary = Summary("faultline-toy run calm --seed 7");
  EXPECT_EQ(summary["runs"], 1);
  EXPECT_EQ(summary["first_seed"], 7);
}

TEST_F(Cli, ASystemsNameSelectsItsScenarios) {
  const std::string report = Run("faultline run paxos-kv --seed 1");
  EXPECT_THAT(report, HasSubstr(" kv-swarm "));
  EXPECT_THAT(report, Not(HasSubstr(" cards-swarm ")));
  EXPECT_THAT(Run("faultline run raft-kv/swarm", 2), HasSubstr(R"(mean "raft_kv/swarm")"));
}

TEST_F(Cli, FilesOfOneNameAreToldApart) {
  Run("mkdir a b && echo \"system = 'toy'\" | tee a/same.toml b/same.toml b/other.toml");
  const Json scenarios = Summary("faultline-toy run a b --seed 1")["scenarios"];
  EXPECT_EQ(scenarios[0]["scenario"], "a/same");
  EXPECT_EQ(scenarios[1]["scenario"], "other");
  EXPECT_EQ(scenarios[2]["scenario"], "b/same");
}

TEST_F(Cli, AVacuousScenarioFailsOnceItCanBeJudged) {
  for (const auto& [setting, cause] :
       {std::pair{R"('fault=[{kind="crash", at="1h"}]')", "never took effect"},
        {"expect.reach=toy.never", "no run reached toy.never"},
        {"network.loss=1", "acknowledged no write"}}) {
    const std::string command = std::string("faultline-toy run calm --set ") + setting;
    const Json failure = Summary(command, 1)["failures"][0];
    EXPECT_EQ(failure["kind"], "vacuous");
    EXPECT_THAT(failure["message"], HasSubstr(cause));
    EXPECT_THAT(Run(command + " --seeds 1..99"), HasSubstr("Not judged"));
  }
  Run("faultline-toy run calm --set expect.reach=toy.never --set seed=3", 1);
}

TEST_F(Cli, AnExpectedFailureMustHappenAndBeTheOnlyKind) {
  const std::string command = "faultline-toy run calm --seeds 1..5 --set expect.fail=crash";
  EXPECT_THAT(
      Run(command + " --set options.bug=halt"),
      AllOf(HasSubstr("5 failed, as expected"), HasSubstr("0 passed, 0 failed, 5 met the bug")));
  EXPECT_THAT(Run(command, 1), HasSubstr("no seed failed as crash"));
  Run(command + " --set options.bug=lagging", 1);
  EXPECT_THAT(Run("faultline-toy run calm --set expect.fail=crash --set options.bug=halt --set "
                  "expect.reach=toy.never",
                  1),
              HasSubstr("no run reached"));
}

TEST_F(Cli, ADeathCostsOneSeedAndReplaysAlike) {
  for (const std::string bug : {"segfault", "exit", "killed"}) {
    const Json summary = Summary(
        "faultline-toy run calm --seeds 1..20 --set options.bug_after=1..80 --set options.bug=" +
            bug,
        1);
    EXPECT_EQ(summary["runs"], 20);
    EXPECT_GT(summary["passed"], 0);
    for (const Json& failure : summary["failures"]) EXPECT_EQ(failure["kind"], "crash");
    if (bug == "killed") continue;
    EXPECT_EQ(Summary(summary["failures"][0]["replay"], 1)["failures"][0], summary["failures"][0]);
  }
}

TEST_F(Cli, AnEndlessLoopCostsOneSeed) {
  folder.Write("loop.toml", "system = 'toy'\nseed = 1\noptions.bug = 'endless-loop'");
  const Json summary = Summary("faultline-toy run loop.toml calm --jobs 1", 1);
  EXPECT_EQ(summary["passed"], 200);
  EXPECT_EQ(summary["failures"][0]["kind"], "hang");
}

TEST_F(Cli, NondeterminismIsCaughtAndLocated) {
  // The bug strikes at the first reply, which follows the first write's sync.
  const std::string trace =
      Run("faultline-toy replay calm --seed 50 --trace-kind send | grep -m1 reply");
  const std::string place = "first differ at event " + std::to_string(std::stoi(trace)) + ".";
  for (const std::string bug : {"real-clock", "hash-order", "static-state"}) {
    const Json failure = Summary(
                             "faultline-toy run calm --seeds 48..50 --jobs 1 --set "
                             "options.bug_after=1 --set options.bug=" +
                                 bug,
                             1)["failures"]
                             .back();
    EXPECT_EQ(failure["kind"], "nondeterminism") << bug;
    EXPECT_THAT(Run(failure["replay"], 1), HasSubstr(place)) << bug;
  }
  Run("faultline-toy replay calm --twice");
}

TEST_F(Cli, FailFastStopsEarly) {
  const Json summary = Summary("faultline-toy run forgetful --seeds 1..100000 --fail-fast", 1);
  EXPECT_LT(summary["runs"], 100'000);
  EXPECT_EQ(summary["complete"], false);
}

TEST_F(Cli, ABudgetRunsFreshSeedsFromARecordedStart) {
  const Json first = Summary("faultline-toy run calm --budget 50ms");
  EXPECT_EQ(first["complete"], true);
  EXPECT_NE(Summary("faultline-toy run calm --budget 50ms")["first_seed"], first["first_seed"]);
  const std::string seeds = first["first_seed"].dump() + ".." + first["last_seed"].dump();
  EXPECT_EQ(Summary("faultline-toy run calm --seeds " + seeds)["digest"], first["digest"]);
}

TEST_F(Cli, AnInterruptedSweepStillWritesItsSummary) {
  folder.Write("first.toml", "system = 'toy'\nseed = 1");
  Run(R"(faultline-toy run first.toml calm --budget 1h --json summary.json >log &
         until grep -q ^ok log; do sleep 0.01; done
         kill -INT $!; wait $!)",
      130);
  const Json summary = Json::parse(Read("summary.json"));
  EXPECT_EQ(summary["complete"], false);
  EXPECT_EQ(summary["scenarios"][0]["passed"], 1);
}

TEST_F(Cli, ShardsUnderGnuParallelMergeIntoOneRun) {
  const std::string sweep = " calm forgetful --seeds 5..124 --set expect.reach=toy.never";
  Run("FAULTLINE=faultline-toy parallel --will-cite '" FAULTLINE_SOURCE_DIR
      "/ci/shard' {}/3 sweep" +
      sweep + " ::: 1 2 3");
  Json merged = Summary("faultline-toy merge sweep/*/summary.json", 1);
  Json whole = Summary("faultline-toy run" + sweep, 1);
  for (const auto* field : {"runs", "passed", "failed", "events", "simulated_seconds",
                            "acknowledged_ops", "faults", "probes", "digest", "failures"}) {
    EXPECT_EQ(merged[field], whole[field]) << field;
  }
  EXPECT_EQ(merged["failures"][0]["kind"], "vacuous");
}

TEST_F(Cli, MergeRefusesWhatIsNotOneWholeSweep) {
  Run(R"(faultline-toy run calm --shard 1/2 --json 1.json && faultline-toy run calm --shard 2/2 --json 2.json &&
         faultline-toy run calm --shard 2/2 --seeds 1..50 --json other-seeds.json &&
         sed 's/"build": "/&x/' 2.json >other-build.json)");
  EXPECT_THAT(Run("faultline-toy merge 1.json", 2), HasSubstr("shard 2/2 is missing"));
  EXPECT_THAT(Run("faultline-toy merge 1.json 1.json", 2), HasSubstr("given already"));
  EXPECT_THAT(Run("faultline-toy merge 1.json other-seeds.json", 2), HasSubstr("seeds differ"));
  EXPECT_THAT(Run("faultline-toy merge 1.json other-build.json", 2), HasSubstr("from build x"));
  Run(R"(sed 's/"shard": 2/"shard": 3/' 2.json >3.json)");
  EXPECT_THAT(Run("faultline-toy merge 1.json 3.json", 2), HasSubstr("there is no shard 3/2"));
  Run("faultline-toy merge 2.json 1.json");
}

TEST_F(Cli, HostileTextStaysText) {
  const std::string name = R"(<script>'"]]>$(touch hit)&)";
  folder.Write(name + ".toml",
               "system = 'toy'\nseed = 1\nstep = [{do = 'get', returns = ']]><script>'}]");
  const Json failure = Summary(
      R"(faultline-toy run . --set "options.note='; touch hit" --junit junit.xml --out out)",
      1)["failures"][0];
  EXPECT_EQ(Summary(failure["replay"], 1)["failures"][0], failure);
  Run("test ! -e hit && ! grep -F '<script>' out/index.html");

  pugi::xml_document xml;
  ASSERT_TRUE(xml.load_string(Read("junit.xml").c_str()));
  const pugi::xml_node test = xml.select_node("//testcase").node();
  EXPECT_EQ(test.attribute("name").value(), name);
  EXPECT_THAT(test.child("failure").text().get(), HasSubstr("]]><script>"));
  EXPECT_EQ(test.parent().attribute("failures").as_int(), 1);
}

TEST_F(Cli, TheOutFolderHoldsAllThatAFailureNeeds) {
  Run("faultline run flush-without-fsync --seeds 1..3 --out out", 1);
  const std::string saved = "out/flush-without-fsync-durability-1/";
  for (const std::string file :
       {"run.toml", "shrunk.toml", "timeline.html", "history.edn", "build.txt"}) {
    EXPECT_THAT(Read("out/index.html"), HasSubstr(saved.substr(4) + file));
  }
  EXPECT_EQ(Read(saved + "build.txt"), Run("faultline --version"));
  Run("faultline run " + saved + "run.toml", 1);
  Run("faultline run " + saved + "shrunk.toml", 1);
  Run("faultline check --model kv " + saved + "history.edn", 1);

  folder.Write(saved + "shrunk.toml", "edited");
  Run("faultline run flush-without-fsync --seeds 1 --out out", 1);
  EXPECT_EQ(Read(saved + "shrunk.toml"), "edited");
}

TEST_F(Cli, ANewScenarioRunsAndEveryTopicIsListed) {
  for (const std::string system : {"raft-kv", "logdb"}) {
    Run("rm -f mine.toml && faultline new mine.toml --system " + system);
    Run("faultline run mine.toml --seeds 1..3");
    // The defaults that it shows in comments are valid too.
    Run(R"(sed -Ei '/^# swarm/!s/^# ([a-z_.]+ = )/\1/' mine.toml && faultline run mine.toml --seeds 1..3)");
  }
  for (const auto& [topic, entry] : {std::pair{"systems", "raft-kv"},
                                     {"scenarios", "leader-power-loss"},
                                     {"faults", "transfer-leader"},
                                     {"probes", "logdb.index-rebuilt"},
                                     {"options", "options.raft.read"},
                                     {"steps", "undo"},
                                     {"workloads", "logdb-append"}}) {
    EXPECT_THAT(Run(std::string("faultline list ") + topic), HasSubstr(entry));
  }
}

}  // namespace
}  // namespace faultline
