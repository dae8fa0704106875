#include "sim/shrink/shrink.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "tests/sim/toy_run.h"

namespace faultline::sim {
namespace {

// An edit keeps the times of the faults that it leaves, so only a retake can have moved them.
TEST(Shrink, DrawsFewerFaultsAnewAndWritesThemOut) {
  const Scenario swarm = ToyScenario("swarm = true\nduration = '4s'\noptions.bug = 'no-sync'");
  int retaken = 0;
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    std::vector<Shrunk> forms;
    Shrink(Toys(), swarm, seed,
           {.on_smaller = [&](const Shrunk& form) { forms.push_back(form); },
            .keep_going = [&](uint64_t /*runs*/) { return forms.size() < 2; }});
    if (forms.size() < 2 || forms[1].scenario.faults.empty()) continue;
    const auto time_of = [](const FaultTable& fault) { return fault.values.Time("at"); };
    const Duration last = time_of(forms[1].scenario.faults.back());
    if (std::ranges::contains(forms[0].scenario.faults, last, time_of)) continue;

    ++retaken;
    EXPECT_LT(forms[1].size.faults, forms[0].size.faults);
    const Scenario file = Toys().Parse(FormatScenario(forms[1].scenario), "small.toml");
    const RunResult again = RunSeed(Toys(), file, file.seed().value());
    EXPECT_EQ(again.counts.digest, forms[1].run.counts.digest);
    ASSERT_FALSE(again.failures.empty());
    EXPECT_EQ(again.failures.front().check, forms[0].run.failures.front().check);
  }
  EXPECT_GE(retaken, 3);
}

}  // namespace
}  // namespace faultline::sim
