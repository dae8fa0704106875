#include <gmock/gmock.h>

#include "tests/core/raft/group.h"

namespace faultline::raft {
namespace {

using namespace std::chrono_literals;

void Rot(TestNode& node, const std::vector<uint64_t>& indexes) {
  for (const uint64_t index : indexes) {
    TestNode::StoredEntry& entry = node.disk.entries.at(index);
    entry = {entry.term, entry.kind, "", true};
  }
  node.Restart();
}

void RotSnapshot(TestNode& node) { node.disk.snapshot_files.at(node.disk.snapshot.id).clear(); }

// Node 1 leads, and entries 2 to 4 are "a", "b" and "c".
void Fill(Group& group) {
  group.Campaign(1);
  for (const char* command : {"a", "b", "c"}) group.Propose(1, command);
  group.Heartbeat(1);
}

TEST(Repair, AFollowerNeitherAppliesNorAcknowledgesPastDamageUntilItIsMended) {
  Group group(3);
  Fill(group);
  Rot(group[2], {3});
  group.Isolate({3});
  group.Propose(1, "d");
  EXPECT_EQ(group[2].applied, "a");
  EXPECT_EQ(group[1].applied, "abc");
  group.Heartbeat(2);
  EXPECT_EQ(group[2].disk.entries[3].payload, "b");
  EXPECT_EQ(group[1].applied, "abcd");
}

TEST(Repair, OneIntactCopyOfEachEntryIsEnough) {
  Group group(3);
  Fill(group);
  Rot(group[1], {1, 2, 3});
  Rot(group[2], {1, 2, 4});
  Rot(group[3], {3, 4});
  group.Campaign(1);
  group.Run(1s);
  for (const int node : {1, 2, 3}) EXPECT_EQ(group[node].applied, "abc");
}

TEST(Repair, ANodeVotesByTheLogThatItHeldAndWaitsWhileItCannotTell) {
  Group group(3);
  group.Isolate({3});
  Fill(group);
  Rot(group[2], {2, 3, 4});
  group.Isolate({1});
  for (int attempt = 0; attempt < 3; ++attempt) group.Campaign(3);
  EXPECT_EQ(group[3]->role(), Role::kPreCandidate);
  group.Campaign(2);
  ASSERT_EQ(group[2]->role(), Role::kLeader);
  group.Run(1s);
  EXPECT_EQ(group.Propose(2, "x"), Admission::kBusy);
  EXPECT_EQ(group.Read(2, 7), Admission::kBusy);
  EXPECT_EQ(group[2].Terms(), "1111");
  group.Isolate({});
  group.Run(1s);
  EXPECT_EQ(group[3].applied, "abc");
}

TEST(Repair, ALeaderDiscardsWhatAMajorityNeverHeld) {
  Group group(3);
  Fill(group);
  group.Isolate({1});
  group.Propose(1, "x");
  Rot(group[1], {5});
  group.Isolate({});
  group.Campaign(1);
  ASSERT_EQ(group[1]->role(), Role::kLeader);
  group.Heartbeat(1);
  EXPECT_EQ(group[1].disk.entries.size(), 4);
  group.Campaign(1);
  EXPECT_EQ(group[1].Terms(), "11113");
}

TEST(Repair, ADamagedCopyIsNoDenial) {
  Group group(3);
  group.Isolate({3});
  Fill(group);
  for (const int node : {1, 2}) Rot(group[node], {3});
  group.Isolate({});
  group.Run(4s);
  EXPECT_GT(group.CountSent("repair-denial", 1), 0);
  for (const int node : {1, 2}) EXPECT_EQ(group[node].Terms(), "1111");
}

TEST(Repair, ANodeDoesNotCampaignWhileItCannotReadTheMembers) {
  Group group(3);
  group.Campaign(1);
  group.Change(1, Members({1, 2, 3}, {}));
  Rot(group[2], {2});
  group.Isolate({2});
  group.Campaign(2);
  EXPECT_EQ(group[2]->role(), Role::kFollower);
  group.Isolate({1});
  group.Heartbeat(2);
  group.Campaign(2);
  EXPECT_EQ(group[2]->role(), Role::kLeader);
}

TEST(Repair, ALeaderThatMendsAConfigurationReplicatesToItsMembers) {
  Group group(3, {}, /*spares=*/1);
  Fill(group);
  group.Change(1, Members({1, 2, 3, 4}));
  // Entries 5 and 6 add node 4. Node 2 can read neither, but a candidate that it blocks moves it.
  group.Isolate({3});
  group.Propose(1, "d");
  Rot(group[2], {5, 6});
  group.Isolate({1, 4});
  group.hold = [](const Letter& letter) { return letter.label == "repair-request"; };
  group.Campaign(3);
  group.Campaign(2);
  ASSERT_EQ(group[2]->role(), Role::kLeader);
  ASSERT_EQ(group[2]->ProgressOf(ServerId(4)), nullptr);

  group.hold = nullptr;
  group.Isolate({1});
  group.Heartbeat(2);
  ASSERT_THAT(group[2].state().log.damaged(), testing::IsEmpty());
  ASSERT_NE(group[2]->ProgressOf(ServerId(4)), nullptr);
  EXPECT_EQ(group.Propose(2, "e"), Admission::kAccepted);
  group.Heartbeat(2);
  EXPECT_EQ(group[4].applied, "abcde");
}

TEST(Repair, ASnapshotStandsInForAnEntryThatPeersHaveCompacted) {
  Group group(2, {.snapshot_every = 3});
  group[2].apply_stalled = true;
  Fill(group);
  Rot(group[2], {2});
  group[2].apply_stalled = false;
  group.Run(200ms);
  EXPECT_EQ(group[2].applied, "abc");
  EXPECT_EQ(group[2].Terms(), "1") << "the entry after the snapshot stays";
}

TEST(Repair, ALeaderWithADamagedSnapshotHasAFollowerTakeOne) {
  Group group(2, {.snapshot_every = 4});
  group[2].apply_stalled = true;
  Fill(group);
  RotSnapshot(group[1]);
  group.options.snapshot_every = 100;
  for (const int node : {1, 2}) group[node].Restart();
  group[2].apply_stalled = false;
  group.Campaign(1);
  ASSERT_EQ(group[1]->role(), Role::kLeader);
  EXPECT_EQ(group[1].applied, "");
  group.Run(300ms);
  EXPECT_EQ(group[1].applied, "abc");
}

TEST(Repair, ARequestForASnapshotSaysWhatIsCommitted) {
  Group group(2, {.snapshot_every = 4});
  group[2].apply_stalled = true;
  Fill(group);
  RotSnapshot(group[1]);
  for (const int node : {1, 2}) group[node].Restart();
  group[2].apply_stalled = false;
  group.hold = [](const Letter& letter) { return letter.label == "pre-vote"; };
  group.Run(300ms);
  EXPECT_EQ(group[1].applied, "abc");
}

TEST(Repair, ASnapshotThatRotsUnderARunningNodeIsTakenAgain) {
  Group group(3, {.snapshot_every = 3});
  group.Isolate({3});
  Fill(group);
  RotSnapshot(group[1]);
  group.Isolate({});
  group.Run(300ms);
  EXPECT_EQ(group[3].applied, "abc");
}

}  // namespace
}  // namespace faultline::raft
