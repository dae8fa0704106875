// Each invariant, broken by a replica that is played by hand.
#include "scenarios/paxos/checker.h"

#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace faultline::paxos_binding {
namespace {

constexpr EntityId kEntity = 7;

class PaxosChecker : public testing::Test {
 protected:
  static paxos::Record Accepted(paxos::Ballot ballot, std::string_view value) {
    return {Entry(1), {0, ballot, ballot, {ballot}}, paxos::kOrigin, false, value};
  }

  void Store(Acceptor node, const paxos::Record& record) {
    checker.OnStored(node, {kEntity, record});
  }

  void ChooseFirst(std::vector<entity::RequestId> executed = {}) {
    checker.OnProposed(kEntity, Entry(1), 4, "a", executed);
    Store(0, Accepted(4, "a"));
    Store(1, Accepted(4, "a"));
    ASSERT_EQ(Broken(), "");
  }

  std::string Broken() const { return kernel.failures().empty() ? "" : kernel.failures()[0].check; }

  sim::Kernel kernel{1};
  Checker checker{kernel, 3};
};

TEST_F(PaxosChecker, TwoValuesAtOneEntry) {
  ChooseFirst();
  paxos::Record other = Accepted(6, "b");
  other.chosen = true;
  Store(2, other);
  EXPECT_EQ(Broken(), "agreement");
}

TEST_F(PaxosChecker, AValueThatNobodyProposed) {
  Store(0, Accepted(4, "a"));
  Store(1, Accepted(4, "a"));
  EXPECT_EQ(Broken(), "validity");
}

TEST_F(PaxosChecker, AChoiceThatNobodyAccepted) {
  checker.OnSent(0, {.entity = kEntity, .entry = Entry(2), .chosen = Entry(1), .chosen_id = {4}});
  EXPECT_EQ(Broken(), "chosen-unaccepted");
}

TEST_F(PaxosChecker, ALostVoteCountsOnlyUntilItsReplicaIsRebuilt) {
  for (const bool rebuilt : {false, true}) {
    const EntityId entity = kEntity + (rebuilt ? 1 : 0);
    checker.OnRebuilt(0);
    checker.OnProposed(entity, Entry(1), 4, "a", {});
    checker.OnStored(0, {entity, Accepted(4, "a")});
    checker.OnOpened(0, {}, true);
    if (rebuilt) checker.OnRebuilt(0);
    checker.OnSent(1, {.entity = entity, .entry = Entry(2), .chosen = Entry(1), .chosen_id = {4}});
    EXPECT_EQ(Broken(), rebuilt ? "chosen-unaccepted" : "");
  }
}

TEST_F(PaxosChecker, TwoValuesUnderOneBallot) {
  Store(0, Accepted(4, "a"));
  Store(1, Accepted(4, "b"));
  EXPECT_EQ(Broken(), "one-value-per-ballot");
}

TEST_F(PaxosChecker, AReservedBallotWithoutTheRight) {
  Store(0, Accepted(1, "a"));
  EXPECT_EQ(Broken(), "");
  Store(1, Accepted(2, "b"));
  EXPECT_EQ(Broken(), "preauthorisation");
}

TEST_F(PaxosChecker, AnAcceptThatDoesNotRaiseThePromise) {
  paxos::Record record = Accepted(5, "a");
  record.vote.promised = 4;
  Store(0, record);
  EXPECT_EQ(Broken(), "ballot-order");
}

TEST_F(PaxosChecker, AVoteThatGoesBack) {
  Store(0, Accepted(5, "a"));
  Store(0, Accepted(4, "b"));
  EXPECT_EQ(Broken(), "vote-regressed");
}

TEST_F(PaxosChecker, AChosenEntryThatOpensAgain) {
  ChooseFirst();
  Store(0, {.entry = Entry(2), .previous_id = {4}});
  Store(0, Accepted(5, "a"));
  EXPECT_EQ(Broken(), "chosen-reverted");
}

TEST_F(PaxosChecker, APromiseSentAheadOfTheDisk) {
  checker.OnSent(0, {.entity = kEntity, .entry = Entry(1), .vote = {.promised = 5}});
  EXPECT_EQ(Broken(), "sent-before-stored");
}

TEST_F(PaxosChecker, AVoteWhereALostOneMayHaveBeen) {
  ChooseFirst();
  checker.OnOpened(1, {}, true);
  checker.OnRebuilt(1);
  Store(1, {.entry = Entry(1), .vote = {.promised = 6}});
  EXPECT_EQ(Broken(), "vote-after-loss");
}

TEST_F(PaxosChecker, ARequestThatRunsTwice) {
  const std::vector<entity::RequestId> request = {{9, 100}};
  ChooseFirst(request);
  checker.OnProposed(kEntity, Entry(2), 1, "b", request);
  for (const Acceptor node : {0, 1}) Store(node, {Entry(2), {0, 1, 1, {1}}, {4}, false, "b"});
  EXPECT_EQ(Broken(), "at-most-once");
}

// A proposal built on a choice that a power loss undid holds the same two requests in the other
// order, and so has the bytes of the live one.
TEST_F(PaxosChecker, ADeadProposalWithTheSameBytesIsNoRepeat) {
  const std::vector<entity::RequestId> first = {{9, 100}};
  const std::vector<entity::RequestId> second = {{8, 100}};
  checker.OnProposed(kEntity, Entry(2), 1, "b", first);
  ChooseFirst(first);
  checker.OnProposed(kEntity, Entry(2), 1, "b", second);
  for (const Acceptor node : {0, 1}) Store(node, {Entry(2), {0, 1, 1, {1}}, {4}, false, "b"});
  EXPECT_EQ(Broken(), "");
}

// A delete hides the updates before it, so batches of different requests can have the same bytes.
TEST_F(PaxosChecker, AValueCarriesTheRequestsOfTheBallotThatCreatedIt) {
  const auto propose = [&](paxos::Ballot ballot, uint64_t client) {
    checker.OnProposed(kEntity, Entry(1), ballot, "a", std::vector<entity::RequestId>{{client, 1}});
  };
  propose(1, 10);
  propose(4, 11);
  propose(5, 12);
  propose(10, 13);
  // The second was outbid, and tried again with ballot 7.
  for (const Acceptor node : {0, 1}) Store(node, Accepted(7, "a"));
  EXPECT_EQ(Broken(), "");
  EXPECT_EQ(checker.executed(), (std::vector<entity::RequestId>{{11, 1}}));
}

TEST_F(PaxosChecker, AnEntryAppliedTwice) {
  checker.OnRows(0, kEntity, Entry(1), {4}, 1, false);
  checker.OnRows(0, kEntity, Entry(1), {4}, 1, false);
  EXPECT_EQ(Broken(), "apply-order");
}

}  // namespace
}  // namespace faultline::paxos_binding
