#include "sim/check/linearizability.h"

#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "sim/check/order.h"
#include "tests/sim/check/random_history.h"

namespace faultline::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr auto kYes = Verdict::Outcome::kLinearizable;
constexpr auto kNo = Verdict::Outcome::kNotLinearizable;

// Each operation ends before the next begins, unless it is started with Begin.
class Linearizability : public testing::Test {
 protected:
  OperationId Begin(KvModel::Input input) { return history_.Invoke(0, key_, {}, input); }
  void Put(std::string_view value) { history_.Complete(Begin({KvFunction::kPut, value}), {}, {}); }
  void Append(std::string_view value) {
    history_.Complete(Begin({KvFunction::kAppend, value}), {}, {});
  }
  void Get(std::string_view value) { history_.Complete(Begin({KvFunction::kGet}), {}, {value}); }
  void Cas(std::string_view expected, std::string_view value, bool swapped) {
    history_.Complete(Begin({KvFunction::kCas, value, expected}), {}, {.swapped = swapped});
  }
  Verdict Check() const {
    Verdict verdict = CheckLinearizable(history_);
    EXPECT_EQ(CheckLinearizable(history_, {.always_searches = true}).outcome, verdict.outcome);
    return verdict;
  }

  History<KvModel> history_;
  uint32_t key_ = 0;
};

TEST_F(Linearizability, AnEmptyHistoryPasses) { EXPECT_EQ(Check().outcome, kYes); }

TEST_F(Linearizability, AStaleReadNamesTheWriteThatItMissed) {
  Put("0;");
  Put("1;");
  Get("1;");
  Put("2;");
  Get("1;");
  Put("3;");
  const Verdict verdict = Check();
  EXPECT_EQ(verdict.outcome, kNo);
  EXPECT_THAT(verdict.witness, ElementsAre(1, 3, 4));
  EXPECT_THAT(verdict.reason, HasSubstr(R"(get(k0) -> "1;" missed put(k0, "2;") -> ok)"));
}

TEST_F(Linearizability, ALostSuffixNamesTheFirstAppendLost) {
  Append("0;");
  Append("1;");
  Append("2;");
  Get("0;");
  EXPECT_THAT(Check().witness, ElementsAre(0, 1, 3));
}

TEST_F(Linearizability, AnAppendAppliedTwiceIsNamed) {
  Append("0;");
  Get("0;0;");
  EXPECT_THAT(Check().reason, HasSubstr(R"(append(k0, "0;") -> ok took effect twice)"));
}

TEST_F(Linearizability, AFailedWriteMustNotBeSeen) {
  history_.Fail(Begin({KvFunction::kPut, "0;"}), {});
  Get("0;");
  EXPECT_THAT(Check().reason, HasSubstr("no operation wrote"));
}

TEST_F(Linearizability, AReadCannotSeeTheFuture) {
  Get("0;");
  Put("0;");
  EXPECT_THAT(Check().reason, HasSubstr("began only after it had finished"));
}

TEST_F(Linearizability, TwoSwapsCannotReplaceOneValue) {
  Put("0;");
  Cas("0;", "1;", true);
  Cas("0;", "2;", true);
  const Verdict verdict = Check();
  EXPECT_THAT(verdict.witness, ElementsAre(1, 2));
  EXPECT_THAT(verdict.reason, HasSubstr("One of them was lost"));
}

TEST_F(Linearizability, AnAbandonedWriteMayTakeEffectLateButOnlyOnce) {
  history_.Abandon(Begin({KvFunction::kPut, "0;"}), {});
  Put("1;");
  Get("1;");
  Get("0;");
  EXPECT_EQ(Check().outcome, kYes);
  Put("2;");
  Get("0;");
  EXPECT_EQ(Check().outcome, kNo);
}

TEST_F(Linearizability, EqualAbandonedWritesAreCounted) {
  for (int copy = 0; copy < 3; ++copy) {
    Begin({KvFunction::kPut, "a"});
  }
  for (int seen = 1; seen <= 4; ++seen) {
    Put("b");
    Get("a");
    EXPECT_EQ(Check().outcome, seen <= 3 ? kYes : kNo);
  }
}

TEST_F(Linearizability, AMismatchSaysThatTheValueDiffered) {
  Put("0;");
  const OperationId unanswered = Begin({KvFunction::kAppend, "1;"});
  Cas("0;", "2;", false);
  EXPECT_EQ(Check().outcome, kYes);
  history_.Fail(unanswered, {});
  EXPECT_EQ(Check().outcome, kNo);
}

TEST_F(Linearizability, AValueMaySplitIntoAppendsInSeveralWays) {
  Begin({KvFunction::kAppend, "ab"});
  Begin({KvFunction::kAppend, "a"});
  Append("bc");
  Get("abc");
  EXPECT_EQ(Check().outcome, kYes);
}

TEST_F(Linearizability, AMismatchAloneCanFixTheOrderOfAppends) {
  const OperationId first = Begin({KvFunction::kAppend, "a"});
  const OperationId second = Begin({KvFunction::kAppend, "b"});
  history_.Complete(first, {}, {});
  history_.Complete(second, {}, {});
  Cas("ab", "c", false);
  EXPECT_EQ(Check().outcome, kYes);
}

TEST_F(Linearizability, OfTwoEqualAppendsOnlyOneMayHideBehindAPut) {
  const OperationId put = Begin({KvFunction::kPut, "p"});
  const OperationId hidden = Begin({KvFunction::kAppend, "a"});
  history_.Complete(put, {}, {});
  const OperationId seen = Begin({KvFunction::kAppend, "a"});
  Get("pa");
  history_.Complete(hidden, {}, {});
  history_.Complete(seen, {}, {});
  Get("pa");
  EXPECT_EQ(Check().outcome, kYes);
}

TEST_F(Linearizability, KeysAreIndependent) {
  Put("0;");
  key_ = 70'000;
  Get("");
  EXPECT_EQ(Check().outcome, kYes);
  Get("0;");
  EXPECT_EQ(Check().key, 70'000);
}

TEST_F(Linearizability, ALimitGivesUndecidedAndNeverAGuess) {
  Begin({KvFunction::kPut, "0;"});
  Get("0;");
  for (CheckLimits limits : {CheckLimits{.steps = 0, .steps_per_operation = 0},
                             CheckLimits{.should_stop = [] { return true; }}}) {
    limits.always_searches = true;
    const Verdict verdict = CheckLinearizable(history_, limits);
    EXPECT_EQ(verdict.outcome, Verdict::Outcome::kUndecided);
    EXPECT_THAT(verdict.witness, IsEmpty());
  }
}

TEST_F(Linearizability, AnOperationEndsOnce) {
  Put("0;");
  EXPECT_THROW(history_.Abandon(0, {}), AssertionError);
}

TEST_F(Linearizability, TheVerifierRefusesEveryKindOfWrongOrder) {
  history_.Fail(Begin({KvFunction::kPut, "a"}), {});
  Begin({KvFunction::kPut, "a"});
  Put("a");
  Put("a");
  Get("a");
  Begin({KvFunction::kGet});
  const auto verify = [&](const std::vector<OperationId>& order) {
    return VerifyOrder(history_, order);
  };
  EXPECT_TRUE(verify({2, 3, 4}));
  EXPECT_TRUE(verify({2, 3, 1, 4}));
  EXPECT_FALSE(verify({3, 2, 4}));
  EXPECT_FALSE(verify({2, 4}));
  EXPECT_FALSE(verify({2, 3, 3, 4}));
  EXPECT_FALSE(verify({0, 2, 3, 4}));
  EXPECT_FALSE(verify({2, 3, 4, 6}));
  Get("b");
  EXPECT_FALSE(verify({2, 3, 4, 6}));
}

// Steps, unlike times, are the same on every machine.
void ExpectQuickVerdict(const Workload& workload, uint64_t steps_per_operation) {
  Random random(workload.clients);
  const History<KvModel> history = RandomHistory(workload, random);
  const Verdict verdict =
      CheckLinearizable(history, {.wants_order = true, .always_searches = true});
  EXPECT_LE(verdict.steps, steps_per_operation * workload.operations);
  if (workload.bug == Workload::Bug::kNone) {
    EXPECT_TRUE(VerifyOrder(history, verdict.order)) << verdict.reason;
  } else {
    EXPECT_EQ(verdict.outcome, kNo);
    EXPECT_LE(verdict.witness.size(), 6);
  }
}

TEST(LinearizabilityAtScale, FewClientsOnManyKeysSeldomNeedTheSearch) {
  for (const uint32_t abandoned : {0, 2}) {
    Random random(1);
    const History<KvModel> history = RandomHistory(
        {.operations = 3000, .clients = 5, .keys = 20, .abandon = Probability::Percent(abandoned)},
        random);
    const Verdict verdict = CheckLinearizable(history, {.wants_order = true});
    EXPECT_TRUE(VerifyOrder(history, verdict.order));
    EXPECT_LT(5 * verdict.steps, CheckLinearizable(history, {.always_searches = true}).steps);
  }
}

TEST(LinearizabilityAtScale, UniqueValuesNeedNextToNoSearch) {
  for (const uint32_t clients : {2, 8, 300}) {
    for (const auto& mix : {std::array<uint32_t, 4>{4, 2, 2, 2}, {1, 0, 1, 0}, {1, 1, 0, 4}}) {
      for (const auto bug :
           {Workload::Bug::kNone, Workload::Bug::kRollback, Workload::Bug::kFailedButApplied}) {
        ExpectQuickVerdict({.operations = 2000,
                            .clients = clients,
                            .keys = 2,
                            .mix = mix,
                            .abandon = Probability::Percent(5),
                            .outage = {Probability::kScale / 500},
                            .bug = bug,
                            .bug_chance = Probability::Percent(10)},
                           5);
      }
    }
  }
}

TEST(LinearizabilityAtScale, RepeatedValuesAndAbandonedWritesStayLinear) {
  for (const uint32_t operations : {500, 5000}) {
    Workload workload = {.operations = operations,
                         .clients = 20,
                         .words = {"0;", "1;", "2;", "3;", "4;"},
                         .abandon = Probability::Percent(5)};
    workload.mix = {1, 1, 0, 1};
    ExpectQuickVerdict(workload, 10);
    workload.mix = {1, 1, 1, 0};
    ExpectQuickVerdict(workload, 100);
    // The hardest mix: each abandoned cas gives appends one more string worth building.
    workload.mix = {1, 1, 1, 1};
    ExpectQuickVerdict(workload, 300);
  }
}

TEST(LinearizabilityAtScale, ALateFaultIsRefutedWithoutSearchingItsPast) {
  Random random(1);
  History<KvModel> history = RandomHistory({.operations = 5000,
                                            .clients = 20,
                                            .mix = {1, 1, 0, 1},
                                            .words = {"0;", "1;", "2;", "3;", "4;"},
                                            .abandon = Probability::Percent(5)},
                                           random);
  const uint64_t steps_when_good = CheckLinearizable(history, {.always_searches = true}).steps;
  for (const std::string_view value : {"old", "old", "new"}) {
    history.Complete(history.Invoke(0, 0, {}, {KvFunction::kPut, value}), {}, {});
  }
  history.Complete(history.Invoke(0, 0, {}, {KvFunction::kGet}), {}, {"old"});
  const Verdict verdict = CheckLinearizable(history);
  EXPECT_THAT(verdict.witness, ElementsAre(5002, 5003, 5004));
  EXPECT_LE(verdict.steps, steps_when_good + 10'000);
}

TEST(LinearizabilityAtScale, TheVerdictDoesNotDependOnTheJobs) {
  for (const auto bug : {Workload::Bug::kNone, Workload::Bug::kStaleRead}) {
    Random random(2);
    const History<KvModel> history = RandomHistory(
        {.operations = 3000, .clients = 30, .keys = 12, .bug = bug, .bug_chance = {5'000'000}},
        random);
    const Verdict alone = CheckLinearizable(history, {.wants_order = true});
    const Verdict together = CheckLinearizable(history, {.jobs = 4, .wants_order = true});
    EXPECT_EQ(alone.outcome, bug == Workload::Bug::kNone ? kYes : kNo);
    EXPECT_EQ(together.witness, alone.witness);
    EXPECT_EQ(together.order, alone.order);
    EXPECT_EQ(together.steps, alone.steps);
  }
}

}  // namespace
}  // namespace faultline::sim
