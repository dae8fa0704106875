#include <map>
#include <set>

#include <gmock/gmock.h>

#include "sim/run/simulation.h"
#include "tests/sim/toy_run.h"

namespace faultline::sim {
namespace {

using namespace std::chrono_literals;

std::string SwarmOf(const std::string& faults) {
  return "swarm = true\nduration = '4s'\nswarm_faults = '" + faults + "'";
}

TEST(Swarm, SeedsPassAndTheirSavedFilesRunTheSame) {
  for (const char* faults : {"aimed", "uniform"}) {
    const Scenario swarm = ToyScenario(SwarmOf(faults));
    Counts total;
    for (uint64_t seed = 1; seed <= 300; ++seed) {
      std::string saved;
      const auto save = [&](const Simulation& run) { saved = FormatScenario(run.Decided()); };
      const RunResult original = RunSeed(Toys(), swarm, seed, {.after = save});
      ASSERT_TRUE(original.failures.empty()) << seed << ": " << original.failures[0].message;

      const Scenario file = Toys().Parse(saved, "saved.toml");
      const RunResult again = RunSeed(Toys(), file, *file.seed());
      ASSERT_EQ(again.counts.digest, original.counts.digest) << saved;
      ASSERT_EQ(again.counts.tables.size(), file.faults.size()) << saved;
      total += original.counts;
    }
    // The toy allows no damage, which leaves out three kinds.
    EXPECT_EQ(total.faults.size(), swarm.system->faults.size() - 3) << faults;
  }
}

TEST(Swarm, ARationLimitsTheKindsTimeAndNumberOfFaults) {
  const Scenario swarm = ToyScenario(SwarmOf("aimed"));
  const FaultKind* power_loss = swarm.system->FindFault("power-loss");
  int ended_early = 0;
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    const Ration ration{
        .kinds = {power_loss}, .from = 1s, .most = 2, .grace = 10ms, .tactics_seed = seed};
    std::vector<FaultTable> fired;
    const RunResult run =
        RunSeed(Toys(), swarm, seed,
                {.before = [&](Simulation& each) { each.LimitFaults(ration); },
                 .after = [&](const Simulation& each) { fired = each.Decided().faults; }});
    ASSERT_LE(fired.size(), 2);
    for (const FaultTable& fault : fired) {
      EXPECT_EQ(fault.kind, power_loss);
      EXPECT_GE(fault.values.Time("at"), 1s);
    }
    if (run.fault_phase == 4s) continue;
    ++ended_early;
    EXPECT_EQ(fired.size(), 2);
  }
  EXPECT_GT(ended_early, 10);
}

TEST(Swarm, DrawsSlowReadersOnlyWhereItDrawsReaders) {
  const auto total = [](const std::string& text) {
    const Scenario scenario = ToyScenario("swarm = true\n" + text);
    int64_t readers = 0;
    for (uint64_t seed = 1; seed <= 20; ++seed)
      readers += DrawSettings(scenario, seed).Integer("workload.slow_readers");
    return readers;
  };
  EXPECT_GT(total(""), 0);
  EXPECT_EQ(total("workload.readers = 0"), 0);
}

TEST(Swarm, SparesWhatTheSystemKeepsFromIt) {
  SystemSpec spec = Toys().FindSystem("toy", "");
  spec.fault("power-loss").swarm_weight = 0;
  spec.fault("crash").swarm_targets = {"n2"};
  spec.fault_key("partition", "shape").swarm = {"one-way"};
  Catalog catalog;
  catalog.Add(std::move(spec));
  const Scenario swarm = catalog.Parse("system = 'toy'\n" + SwarmOf("aimed"), "test.toml");
  std::set<std::string> seen;
  const auto look = [&](const Simulation& run) {
    for (const FaultTable& fault : run.Decided().faults) {
      const std::string& kind = fault.kind->name;
      if (kind == "power-loss") seen.insert(kind);
      if (kind == "crash") seen.insert(fault.values.Words("target").back());
      if (kind == "partition") seen.insert(fault.values.Word("shape"));
    }
  };
  for (uint64_t seed = 1; seed <= 50; ++seed) RunSeed(catalog, swarm, seed, {.after = look});
  EXPECT_THAT(seen, testing::ElementsAre("n2", "one-way"));
}

TEST(Swarm, CanDrawTheKeysAlone) {
  EXPECT_THAT(ToyRun(SwarmOf("none")).result.counts.faults, testing::IsEmpty());
}

TEST(Swarm, OnlyAimedFaultsFollowADiskCallAtOnce) {
  const auto count = [](const std::string& faults) {
    int close = 0;
    for (uint64_t seed = 1; seed <= 100; ++seed) {
      const ToyRun run(SwarmOf(faults), seed);
      const std::vector<Duration> calls = run.Times(TraceKind::kDisk);
      for (const Duration at : run.Times(TraceKind::kFault)) {
        close += std::ranges::binary_search(calls, at - 1ns) ? 1 : 0;
      }
    }
    return close;
  };
  EXPECT_GT(count("aimed"), 5);
  EXPECT_EQ(count("uniform"), 0);
}

TEST(Swarm, AFileCanAimAtADiskCall) {
  const ToyRun run(R"(duration = "1s"
    fault = [{ kind = "crash", at = "200ms", on = "disk.sync", for = "1ms" }])");
  ASSERT_EQ(run.Times(TraceKind::kFault).size(), 1);
  EXPECT_THAT(run.Times(TraceKind::kDisk, "sync"),
              testing::Contains(run.Times(TraceKind::kFault)[0] - 1ns));
}

TEST(Swarm, StragglersSlowTheClients) {
  const auto operations = [](const std::string& chance) {
    return ToyRun("duration = '2s'\nnetwork.straggle = " + chance).result.counts.acknowledged_ops;
  };
  EXPECT_LT(2 * operations("0.5"), operations("0"));
}

TEST(Swarm, ReadersOnlyRead) {
  const ToyRun run("duration = '1s'\nworkload = { clients = 1, readers = 2, mix.put = 1 }");
  std::map<NodeId, std::set<std::string>> calls;
  for (const ToyRun::Line& call : run.Find(TraceKind::kInvoke)) {
    if (call.at < 1s) calls[call.node].insert(call.text.substr(0, 3));
  }
  using Calls = std::set<std::string>;
  EXPECT_THAT(calls, testing::ElementsAre(testing::Pair(ClientId(1), Calls{"put"}),
                                          testing::Pair(ClientId(2), Calls{"get"}),
                                          testing::Pair(ClientId(3), Calls{"get"})));
}

TEST(Swarm, EachKeyIsReadBackAsOftenAsAsked) {
  const ToyRun run("duration = '1s'\nworkload = { keys = 2, final_reads = 3, mix.put = 1 }");
  std::map<std::string, int> reads;
  for (const ToyRun::Line& call : run.Find(TraceKind::kInvoke)) {
    if (call.text.starts_with("get")) ++reads[call.text];
  }
  // The third key is that of the write which proves recovery.
  EXPECT_EQ(reads, (std::map<std::string, int>{{"get(k0)", 3}, {"get(k1)", 3}, {"get(k2)", 3}}));
}

TEST(Swarm, NothingIsWrittenInReadOnlySeconds) {
  const ToyRun run("duration = '5s'\nworkload.read_only = 1");
  std::set<int64_t> reading;
  std::set<int64_t> writing;
  for (const ToyRun::Line& call : run.Find(TraceKind::kInvoke)) {
    if (call.at < 5s) (call.text.starts_with("get") ? reading : writing).insert(call.at / 1s);
  }
  EXPECT_THAT(reading, testing::ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(writing, testing::ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace faultline::sim
