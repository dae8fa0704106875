#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "sim/check/decision.h"
#include "sim/check/edn_writer.h"
#include "sim/check/linearizability.h"
#include "sim/check/order.h"
#include "sim/check/relaxation.h"
#include "tests/sim/check/brute_force.h"
#include "tests/sim/check/random_history.h"

namespace faultline::sim {
namespace {

// Each case of a property checks this many histories, so that the default 100 cases check 4,000.
constexpr int kHistoriesPerCase = 40;

// The same model, but checked as a user's would be, with no knowledge of what it does.
struct DisguisedKvModel : KvModel {};

History<DisguisedKvModel> Disguise(const History<KvModel>& history) {
  History<DisguisedKvModel> copy;
  for (const OperationId id : OperationsByPosition(history)) {
    const Operation<KvModel>& operation = history[id];
    if (id == copy.size()) {
      copy.Invoke(operation.process, operation.key, {}, operation.input);
    } else if (operation.outcome == OperationOutcome::kCompleted) {
      copy.Complete(id, {}, operation.output);
    } else if (operation.outcome == OperationOutcome::kFailed) {
      copy.Fail(id, {});
    } else {
      copy.Abandon(id, {});
    }
  }
  return copy;
}

// Makes a failure show its history.
template <typename Property>
void ForSmallHistories(Property property) {
  Random random(
      *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>())));
  for (int count = 0; count < kHistoriesPerCase; ++count) {
    const Workload workload = SmallWorkload(random);
    const History<KvModel> history = RandomHistory(workload, random);
    try {
      property(history, random);
    } catch (...) {
      WriteEdn(history, RC_LOG());
      throw;
    }
  }
}

template <typename Model>
Verdict CheckAgainst(const History<Model>& history, bool is_linearizable,
                     bool always_searches = true) {
  Verdict verdict =
      CheckLinearizable(history, {.wants_order = true, .always_searches = always_searches});
  RC_ASSERT(verdict.outcome != Verdict::Outcome::kUndecided);
  RC_ASSERT((verdict.outcome == Verdict::Outcome::kLinearizable) == is_linearizable);
  RC_ASSERT(!is_linearizable || VerifyOrder(history, verdict.order));
  RC_ASSERT(verdict.witness.empty() == is_linearizable);
  return verdict;
}

RC_GTEST_PROP(Agreement, VerdictsOrdersAndWitnessesAgreeWithBruteForce, ()) {
  ForSmallHistories([](const History<KvModel>& history, Random& /*random*/) {
    BruteForce brute_force(history);
    const bool is_linearizable = brute_force.IsLinearizable();
    const Verdict verdict = CheckAgainst(history, is_linearizable);
    RC_ASSERT(is_linearizable || !brute_force.CanOrder(verdict.witness));
    CheckAgainst(history, is_linearizable, /*always_searches=*/false);
    CheckAgainst(Disguise(history), is_linearizable);
  });
}

RC_GTEST_PROP(Agreement, RelaxingNeverLosesASolution, ()) {
  ForSmallHistories([](const History<KvModel>& history, Random& random) {
    std::vector<OperationId> ids;
    for (OperationId id = 0; id < history.size(); ++id) {
      if (history[id].outcome != OperationOutcome::kFailed) {
        ids.push_back(id);
      }
    }
    const check::Problem problem = check::MakeKvProblem(history, ids, nullptr);
    std::vector<OperationId> suspects;
    for (const check::Action& action : problem.actions) {
      if (action.required && (action.id + 1 == history.size() || !random.OneIn(3))) {
        suspects.push_back(action.id);
      }
    }
    const check::Decision decision = check::Decide(check::Relax(problem, suspects), {1'000'000});
    RC_ASSERT(decision.outcome == Verdict::Outcome::kLinearizable ||
              !BruteForce(history).CanOrder(suspects));
  });
}

// Too long for brute force, but a correct store made them, and the verifier checks each order.
RC_GTEST_PROP(Agreement, LongerHistoriesOfACorrectStorePass, (uint64_t seed)) {
  Random random(seed);
  for (int count = 0; count < kHistoriesPerCase / 4; ++count) {
    Workload workload = SmallWorkload(random);
    workload.operations *= 5;
    workload.clients += 2;
    workload.bug = Workload::Bug::kNone;
    const History<KvModel> history = RandomHistory(workload, random);
    for (const bool always_searches : {true, false}) CheckAgainst(history, true, always_searches);
  }
}

TEST(Agreement, SmallHistoriesReachEveryWayOfDeciding) {
  const std::vector<std::string> phrases = {"no operation wrote",   "began only after",
                                            "took effect twice, ",  "took effect twice: ",
                                            "same value",           "missed",
                                            "contradicts",          "No order",
                                            "cannot have differed", "nothing could have written"};
  std::map<std::string, int> counts;
  Random random(1);
  for (int count = 0; count < 100 * kHistoriesPerCase; ++count) {
    const Workload workload = SmallWorkload(random);
    const History<KvModel> history = RandomHistory(workload, random);
    const Verdict verdict = CheckLinearizable(history, {.always_searches = true});
    if (verdict.outcome == Verdict::Outcome::kLinearizable) {
      ++counts[verdict.steps == 0 ? "replayed" : "searched"];
      counts["reordered"] += verdict.steps > 0 && CheckLinearizable(history).steps == 0 ? 1 : 0;
    }
    for (const std::string& phrase : phrases) {
      counts[phrase] += verdict.reason.contains(phrase) ? 1 : 0;
    }
  }
  EXPECT_GT(counts["replayed"], 500);
  EXPECT_GT(counts["searched"], 500);
  EXPECT_GT(counts["reordered"], 400);
  for (const std::string& phrase : phrases) {
    EXPECT_GT(counts[phrase], 0) << phrase;
  }
}

}  // namespace
}  // namespace faultline::sim
