#include <gmock/gmock.h>

#include "tests/core/raft/group.h"

namespace faultline::raft {
namespace {

using namespace std::chrono_literals;

TEST(Election, TheWinnerCommitsAnEntryOfItsOwnTerm) {
  Group group(3);
  group.Campaign(1);
  EXPECT_EQ(group[1]->role(), Role::kLeader);
  EXPECT_EQ(group[1].state().commit, LogIndex(1));
  for (const int node : {1, 2, 3}) {
    EXPECT_EQ(group[node]->leader(), ServerId(1));
    EXPECT_EQ(group[node].disk.vote, (Vote{Term(1), ServerId(1)}));
    EXPECT_EQ(group[node].Terms(), "1");
  }
}

TEST(Election, ASoleVoterLeadsOnlyOnceItsVoteIsDurable) {
  Group group(1);
  group[1].disk_stalled = true;
  group.Run(2s);
  EXPECT_EQ(group[1]->role(), Role::kCandidate);
  EXPECT_EQ(group[1].state().term(), Term(1));
  group[1].FinishWrite();
  EXPECT_EQ(group[1]->role(), Role::kLeader);
}

TEST(Election, NeitherARequestNorAVoteLeavesBeforeItIsDurable) {
  Group group(2);
  group[1].disk_stalled = group[2].disk_stalled = true;
  group.Campaign(1);
  EXPECT_EQ(group.CountSent("vote", 2), 0);
  group[1].disk_stalled = false;
  group.Settle();
  EXPECT_EQ(group.CountSent("vote", 2), 1);
  EXPECT_EQ(group.CountSent("vote-reply", 1), 0);
  group[2].disk_stalled = false;
  group.Settle();
  EXPECT_EQ(group[1]->role(), Role::kLeader);
}

TEST(Election, AVoteOutlastsARestartAndTheWinnersFirstHeartbeat) {
  Group group(3);
  group.hold = [](const Letter& letter) {
    return letter.label == "vote" || letter.label == "append";
  };
  group.now += 1s;
  group[1]->Tick(group.now);
  group[3]->Tick(group.now);
  group.Settle();
  const auto request = [&](int from) {
    return *std::ranges::find_if(
        group.held, [&](const Letter& letter) { return letter.from == from && letter.to == 2; });
  };
  group.Deliver(request(1));
  group.Settle();
  group[2].Restart();
  group.hold = [](const Letter& letter) { return letter.label == "append"; };
  group.Heartbeat(1);
  ASSERT_EQ(group[2]->leader(), ServerId(1));
  group.Deliver(request(3));
  group.Settle();
  EXPECT_EQ(group[2].disk.vote, (Vote{Term(1), ServerId(1)}));
}

TEST(Election, APollByANodeThatIsBehindRaisesNoTerm) {
  Group group(3);
  group.Campaign(1);
  group.Isolate({3});
  group.Propose(1, "a");
  group.Isolate({1});
  group.Campaign(3);
  EXPECT_EQ(group[3]->role(), Role::kPreCandidate);
  EXPECT_EQ(group[2].state().term(), Term(1));
  EXPECT_EQ(group[3].state().term(), Term(1));
  group.Campaign(2);
  EXPECT_EQ(group[2]->role(), Role::kLeader);
  EXPECT_EQ(group[3].Terms(), "112");
}

TEST(Election, ANodeThatCannotHearDoesNotDisturbAHealthyLeader) {
  Group group(3);
  group.Campaign(1);
  group.hold = [](const Letter& letter) { return letter.to == 3 && letter.label == "heartbeat"; };
  group.Run(3s);
  EXPECT_GT(group.CountSent("pre-vote", 2), 4);
  EXPECT_EQ(group[1]->role(), Role::kLeader);
  EXPECT_EQ(group[3].state().term(), Term(1));
}

TEST(Election, ALoyalFollowerIgnoresARealVoteRequestToo) {
  Group group(3);
  group.Campaign(1);
  const Message request{.term = Term(9),
                        .body = VoteRequest{Campaign::kElection, {LogIndex(9), Term(8)}}};
  group[2]->Receive(ServerId(3), request, group.now + 299ms);
  EXPECT_EQ(group[2].state().term(), Term(1));
  group[2]->Receive(ServerId(3), request, group.now + 300ms);
  EXPECT_EQ(group[2].state().vote, (Vote{Term(9), ServerId(3)}));
}

// The old leader's lease still runs, however this node came to hear of the new term.
TEST(Election, LoyaltyOutlastsARiseOfTheTerm) {
  Group group(3);
  group.Campaign(1);
  group[2]->Receive(ServerId(3), {.term = Term(9), .body = VoteReply{.poll = true}}, group.now);
  const Message request{.term = Term(9),
                        .body = VoteRequest{Campaign::kElection, {LogIndex(9), Term(8)}}};
  group[2]->Receive(ServerId(3), request, group.now + 299ms);
  EXPECT_EQ(group[2].state().vote, (Vote{Term(9), NodeId::kNone}));
  group[2]->Receive(ServerId(3), request, group.now + 300ms);
  EXPECT_EQ(group[2].state().vote, (Vote{Term(9), ServerId(3)}));
}

TEST(Election, ARestartedNodeIsLoyalForATimeout) {
  Group group(3);
  group.Campaign(1);
  group.Isolate({1});
  group.now += 1s;
  group[2].Restart();
  group.Tick(3, 299ms);
  EXPECT_EQ(group[3]->role(), Role::kPreCandidate);
  group.Campaign(3);
  EXPECT_EQ(group[3]->role(), Role::kLeader);
}

TEST(Election, ALeaderThatHearsNoQuorumResigns) {
  Group group(3);
  group.Campaign(1);
  group.hold = [](const Letter& letter) { return letter.to == 1; };
  group.Propose(1, "a", 7);
  group.Tick(1, 599ms);
  EXPECT_EQ(group[1]->role(), Role::kLeader);
  group.Tick(1, 1ms);
  EXPECT_EQ(group[1]->role(), Role::kFollower);
  EXPECT_EQ(group[1].state().vote, (Vote{Term(1), ServerId(1)}));
  EXPECT_THAT(group[1].abandoned, testing::ElementsAre(7));
}

TEST(Election, ALeaderWhoseEntriesAreLostResignsThoughHeartbeatsPass) {
  Group group(3);
  group.Campaign(1);
  group.hold = [](const Letter& letter) { return letter.from == 1 && letter.label == "append"; };
  group.Propose(1, "a", 7);
  group.Run(2600ms);
  EXPECT_THAT(group[1].abandoned, testing::ElementsAre(7));
}

TEST(Election, AStuckLeaderLetsOthersGoFirstUntilItHasAppliedAnEntry) {
  Group group(3);
  group.Campaign(1);
  group.hold = [](const Letter& letter) { return letter.from == 1 && letter.label == "append"; };
  group.Propose(1, "a");
  while (group[1]->role() == Role::kLeader) group.Heartbeat(1);
  group.Tick(1, 899ms);
  EXPECT_EQ(group[1].state().term(), Term(1));

  group.Campaign(2);
  ASSERT_EQ(group[2]->role(), Role::kLeader);
  group.Heartbeat(2);
  group.Isolate({2});
  group.Campaign(1);
  EXPECT_EQ(group[1]->role(), Role::kLeader);
}

TEST(Election, ALeaderWhoseDiskHangsCommitsThroughOthersAndThenResigns) {
  Group group(3);
  group.Campaign(1);
  group[1].disk_stalled = true;
  group.Propose(1, "a");
  group.Propose(1, "b");
  group.Run(200ms);
  EXPECT_EQ(group[1].applied, "ab");
  group.Run(1100ms);
  EXPECT_NE(group[1]->role(), Role::kLeader);
}

TEST(Election, AnOlderPollIsAnsweredSoThatItsSenderLearnsTheTerm) {
  Group group(3);
  group[1].disk.vote = {Term(5)};
  group[2].disk.vote = {Term(1)};
  group[2].disk.entries[1] = {Term(1)};
  for (const int node : {1, 2}) group[node].Restart();
  group.Isolate({3});
  group.Campaign(2);
  EXPECT_EQ(group[2].state().term(), Term(5));
  group.Campaign(2);
  EXPECT_EQ(group[2]->role(), Role::kLeader);
}

TEST(Election, ADeposedLeaderLearnsItFromTheAnswerToItsHeartbeat) {
  Group group(3);
  group.Campaign(1);
  group.Isolate({1});
  group.Campaign(2);
  group.Isolate({});
  group.Read(1, 7);
  EXPECT_EQ(group[1]->role(), Role::kFollower);
  EXPECT_EQ(group[1].state().term(), Term(2));
}

TEST(Transfer, WaitsForTheTargetAndOverridesLoyalty) {
  Group group(3);
  group.Campaign(1);
  group.Isolate({3});
  group.Propose(1, "a");
  EXPECT_EQ(group.Transfer(1, 3), Admission::kAccepted);
  EXPECT_EQ(group.Propose(1, "b"), Admission::kBusy);
  EXPECT_EQ(group.CountSent("timeout-now", 3), 0);
  group.Isolate({});
  group.Heartbeat(1);
  EXPECT_EQ(group[3]->role(), Role::kLeader);
  EXPECT_EQ(group[1].Terms(), "112");
}

TEST(Transfer, TimesOutAndDoesNotOutliveItsTerm) {
  Group group(3);
  group.Campaign(1);
  group.Isolate({3});
  group.Transfer(1, 3);
  group.Run(400ms);
  EXPECT_EQ(group.Propose(1, "a"), Admission::kAccepted);

  group.Transfer(1, 3);
  group.Campaign(1);
  ASSERT_EQ(group[1]->role(), Role::kFollower);
  group.Campaign(1);
  EXPECT_EQ(group.Propose(1, "b"), Admission::kAccepted);
}

TEST(Transfer, OnlyToAnotherVoter) {
  Group group(3, {.founders = Members({1, 2}, {3})});
  group.Campaign(1);
  for (const int target : {1, 3, 4}) EXPECT_EQ(group.Transfer(1, target), Admission::kInvalid);
  EXPECT_EQ(group.Transfer(2, 1), Admission::kNotLeader);
}

}  // namespace
}  // namespace faultline::raft
