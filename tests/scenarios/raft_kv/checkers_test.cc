// Each checker is fed the events of a broken Raft.
#include <deque>

#include <gmock/gmock.h>

#include "scenarios/raft_kv/damage_budget.h"
#include "scenarios/raft_kv/group_checker.h"
#include "storage/logdb/log_db.h"
#include "tests/support/status.h"

namespace faultline::scenarios {
namespace {

using raft::LogIndex;
using raft::Role;
using raft::Term;

const raft::Configuration kThreeVoters{{ServerId(1), ServerId(2), ServerId(3)}};

class RaftCheckers : public testing::Test {
 protected:
  struct Node {
    Node(GroupChecker& group, NodeId id) : watch(group, id, [this] { return digest; }) {}

    // One digit for the term of each entry.
    void Start(std::string_view terms = "") {
      log = raft::Log();
      for (const char term : terms) log.Append({Term(term - '0')});
      log.MarkStored();
      watch.OnStart({}, log);
      watch.OnConfiguration(kThreeVoters, {});
    }
    void Append(uint64_t term, std::string_view payload = "",
                raft::EntryKind kind = raft::EntryKind::kCommand) {
      log.Append({Term(term), kind, payload});
      watch.OnAppend(log, log.last_index());
    }
    void Sync() {
      log.BeginWrite();
      watch.OnWriteStarted(log);
      log.EndWrite();
      watch.OnWritten(log);
    }
    void Lead(uint64_t term) { watch.OnRole(Role::kLeader, Term(term), NodeId::kNone); }
    void Commit() { watch.OnCommit(log, log.last_index()); }

    raft::Log log;
    uint64_t digest = 0;
    GroupChecker::Watch watch;
  };

  RaftCheckers() {
    for (const NodeId id : kThreeVoters.voters) nodes_.emplace_back(group_, id).Start();
  }

  Node& node(int number) { return nodes_[number - 1]; }

  // Node 1 leads the term, and commits entries with node 2.
  void CommitOnTwo(uint64_t term, int entries) {
    node(1).Lead(term);
    for (const int number : {1, 2}) {
      for (int count = 0; count < entries; ++count) node(number).Append(term);
      node(number).Sync();
    }
    node(1).Commit();
    ASSERT_EQ(Verdict(), "");
  }

  std::string Verdict() const {
    if (kernel_.failures().empty()) return "";
    const sim::Failure& failure = kernel_.failures().front();
    return fmt::format("{}: {}", sim::NameOf(failure.kind), failure.message);
  }

  sim::Kernel kernel_{1};
  // As though a client had been told of entry 2.
  GroupChecker group_{kernel_, kThreeVoters, [](LogIndex kept) {
                        return std::vector<std::string>(kept < LogIndex(2) ? 1 : 0, "a put");
                      }};
  std::deque<Node> nodes_;
};

TEST_F(RaftCheckers, AnEntryTakenForDurableThoughNoWriteHeldIt) {
  node(1).Append(1);
  node(1).watch.OnWriteStarted(node(1).log);
  node(1).Append(1);
  node(1).log.BeginWrite();
  node(1).log.EndWrite();
  node(1).watch.OnWritten(node(1).log);
  EXPECT_THAT(Verdict(), testing::HasSubstr("n1 takes entry 2 of term 1 for durable"));
}

TEST_F(RaftCheckers, ADenialOfACommittedEntryByANodeThatStoredIt) {
  CommitOnTwo(1, 2);
  node(3).watch.OnDenial({LogIndex(2), Term(1)});
  node(2).watch.OnDenial({LogIndex(2), Term(2)});
  EXPECT_EQ(Verdict(), "");
  node(2).watch.OnDenial({LogIndex(2), Term(1)});
  EXPECT_EQ(Verdict(), "durability: n2 denies committed entry 2, which it has stored");
}

TEST_F(RaftCheckers, ASnapshotOfMembersThatWereNotCommitted) {
  CommitOnTwo(1, 2);
  raft::SnapshotInfo snapshot{.last = {LogIndex(2), Term(1)}, .configuration = kThreeVoters};
  node(1).watch.OnSnapshot(snapshot, node(1).log);
  EXPECT_EQ(Verdict(), "");
  snapshot.configuration.voters.pop_back();
  node(1).watch.OnSnapshot(snapshot, node(1).log);
  EXPECT_THAT(Verdict(), testing::HasSubstr("names the members n1 n2, where n1 n2 n3 were"));
}

TEST_F(RaftCheckers, TwoLeadersInATerm) {
  node(1).Lead(4);
  node(2).Lead(4);
  EXPECT_EQ(Verdict(), "invariant: term 4 has two leaders: n1, and now n2");
}

TEST_F(RaftCheckers, TwoVotesInATermAcrossARestart) {
  for (int copy = 0; copy < 2; ++copy) node(3).watch.OnVoteSent({Term(4), ServerId(1)});
  EXPECT_EQ(Verdict(), "");
  node(3).Start();
  node(3).watch.OnVoteSent({Term(4), ServerId(2)});
  EXPECT_EQ(Verdict(), "invariant: n3 voted twice in term 4: for n1, and now for n2");
}

TEST_F(RaftCheckers, ALeaseThatOutlivesItsLeadersTerm) {
  node(1).Lead(1);
  node(1).watch.OnLeaseRead();
  node(2).Lead(2);
  EXPECT_EQ(Verdict(), "");
  node(1).watch.OnLeaseRead();
  EXPECT_EQ(Verdict(),
            "invariant: n1 serves a read on its lease of term 1, though n2 has won term 2");
}

TEST_F(RaftCheckers, AChangeOfMembersBeforeTheLastIsCommitted) {
  CommitOnTwo(1, 1);
  node(1).Append(1, "joint", raft::EntryKind::kConfiguration);
  EXPECT_EQ(Verdict(), "");
  node(1).Append(1, "final", raft::EntryKind::kConfiguration);
  EXPECT_THAT(Verdict(),
              testing::EndsWith("entry 3, made before the change before it was committed"));
}

TEST_F(RaftCheckers, AChangeOfMembersBeforeTheLeaderHasCommitted) {
  CommitOnTwo(1, 1);
  node(2).Append(2, "joint", raft::EntryKind::kConfiguration);
  EXPECT_THAT(Verdict(), testing::EndsWith("made before any entry of its term was committed"));
}

TEST_F(RaftCheckers, AnOlderEntryCommittedByCountingCopies) {
  for (const int number : {1, 2}) node(number).Start("1");
  node(1).Lead(3);
  node(1).Commit();
  EXPECT_THAT(
      Verdict(),
      testing::StartsWith("durability: n1 commits entry 1 of term 1, which can still be replaced"));
}

TEST_F(RaftCheckers, OneIndexAndTermWithTwoPayloads) {
  node(1).Append(1, "a");
  node(2).Append(1, "b");
  EXPECT_THAT(Verdict(),
              testing::StartsWith("invariant: n2 holds an entry 1 of term 1 that differs"));
}

TEST_F(RaftCheckers, EqualEntriesAfterUnequalOnes) {
  node(1).Start("13");
  node(2).Start("23");
  EXPECT_THAT(Verdict(),
              testing::StartsWith("invariant: n2 holds an entry 2 of term 3 that differs"));
}

TEST_F(RaftCheckers, ARepairWithTheWrongPayload) {
  node(1).Append(1, "a");
  node(2).log.AppendDamaged(Term(1), raft::EntryKind::kCommand);
  node(2).watch.OnStart({}, node(2).log);
  EXPECT_EQ(Verdict(), "");
  node(2).log.Mend(LogIndex(1), "b");
  node(2).watch.OnMend(node(2).log, LogIndex(1));
  EXPECT_THAT(Verdict(), testing::HasSubstr("differs"));
}

TEST_F(RaftCheckers, UnequalStatesAtOneIndex) {
  node(3).digest = 1;
  for (const int number : {1, 2, 3}) node(number).watch.OnApplied(LogIndex(7));
  EXPECT_EQ(Verdict(), "invariant: having applied entry 7, n3 holds another state than n1 did");
}

TEST_F(RaftCheckers, ALeaderThatCountsItsOwnUnsyncedEntry) {
  node(1).Lead(1);
  for (const int number : {1, 2}) node(number).Append(1);
  node(2).Sync();
  node(1).Commit();
  EXPECT_EQ(Verdict(), "durability: n1 commits entry 1, which no majority has on disk");
}

TEST_F(RaftCheckers, AMajorityThatRestartsWithoutACommittedEntry) {
  CommitOnTwo(1, 3);
  node(3).Start();
  node(1).Start("111");
  EXPECT_EQ(Verdict(), "");
  node(2).Start("1");
  EXPECT_EQ(Verdict(),
            "durability: acknowledged writes are lost: after a restart, a majority (n2 n3) lacks "
            "committed entries 2 to 3");
  EXPECT_THAT(kernel_.failures().front().details, testing::ElementsAre("a put"));
}

TEST_F(RaftCheckers, ALeaderWithoutACommittedEntryButNotOneElectedLate) {
  CommitOnTwo(1, 2);
  CommitOnTwo(3, 1);
  node(3).Start("11");
  node(3).Lead(2);
  EXPECT_EQ(Verdict(), "");
  node(3).Append(2);
  node(3).Lead(4);
  EXPECT_EQ(Verdict(),
            "durability: committed entries are lost: n3 leads term 4 without committed entry 3");
}

TEST_F(RaftCheckers, TwoEntriesCommittedAtOneIndex) {
  node(3).Lead(2);
  CommitOnTwo(1, 1);
  node(3).Append(2);
  node(3).Commit();
  EXPECT_THAT(Verdict(), testing::EndsWith(
                             "n3 commits an entry 1 of term 2, where one of term 1 was committed"));
}

// Every node has the same files: four entries, of which nodes 1 and 2 have committed three.
class RaftBudget : public RaftCheckers {
 protected:
  static constexpr uint64_t kRecordBytes = 100;

  RaftBudget() {
    CommitOnTwo(1, 3);
    const std::unique_ptr<FileSystem> files = disk_.Mount();
    const std::string payload(kRecordBytes - 32, 'x');
    const std::vector<logdb::Entry> entries(4, {1, payload});
    EXPECT_OK(Must(logdb::LogDb::Open(*files, "log"))->Append(1, entries));
  }

  bool Hit(DamageBudget& budget, int number, std::string_view suffix, uint64_t offset = 0) {
    const std::vector<std::string> paths = disk_.Paths();
    const auto path =
        std::ranges::find_if(paths, [&](const auto& name) { return name.ends_with(suffix); });
    return budget.Allow(ServerId(number), disk_,
                        {path != paths.end() ? *path : "raft/snapshots/1.snap", offset, 1});
  }
  bool HitEntry(DamageBudget& budget, int number, uint64_t index) {
    return Hit(budget, number, ".log", 64 + (index - 1) * kRecordBytes);
  }

  sim::Disk disk_;
};

TEST_F(RaftBudget, NoneAllowsBothCopiesOfAVoteOrOfAnIdentifier) {
  for (const char* mode : {"minority", "one-copy", "unlimited"}) {
    DamageBudget budget(mode, group_, kThreeVoters.voters);
    EXPECT_TRUE(Hit(budget, 1, "-a.mak"));
    EXPECT_FALSE(Hit(budget, 1, "-b.mak"));
    EXPECT_TRUE(HitEntry(budget, 1, 1));
    EXPECT_FALSE(Hit(budget, 1, ".idx"));
  }
}

TEST_F(RaftBudget, AMinorityStaysOneAndIsLeftOutOfTheQuorum) {
  DamageBudget budget("minority", group_, kThreeVoters.voters);
  EXPECT_TRUE(Hit(budget, 1, ".snap"));
  EXPECT_FALSE(Hit(budget, 2, ".snap"));
  EXPECT_FALSE(budget.PermitsMembers({{ServerId(1), ServerId(2)}}));
  EXPECT_THAT(budget.RecoverableQuorum(kThreeVoters.voters),
              testing::ElementsAre(ServerId(2), ServerId(3)));
}

TEST_F(RaftBudget, OneCopyOfEachCommittedEntryIsKept) {
  DamageBudget budget("one-copy", group_, kThreeVoters.voters);
  EXPECT_TRUE(HitEntry(budget, 1, 1));
  EXPECT_FALSE(HitEntry(budget, 2, 1)) << "node 3 does not have it";
  EXPECT_TRUE(HitEntry(budget, 2, 2));
  EXPECT_FALSE(HitEntry(budget, 1, 2));
  EXPECT_FALSE(HitEntry(budget, 1, 4)) << "it is not committed";
  EXPECT_FALSE(Hit(budget, 1, ".snap"));
  EXPECT_FALSE(budget.PermitsMembers({{ServerId(2), ServerId(3)}}));
  EXPECT_THAT(budget.RecoverableQuorum({ServerId(3), ServerId(2), ServerId(1)}),
              testing::ElementsAre(ServerId(1), ServerId(2)));
}

TEST_F(RaftBudget, TheQuorumServesAChangeThatIsNotYetCommitted) {
  raft::Configuration joint{{ServerId(4)}, kThreeVoters.voters};
  node(1).watch.OnConfiguration(joint, LogIndex(4));
  const DamageBudget budget("minority", group_, kThreeVoters.voters);
  EXPECT_THAT(budget.RecoverableQuorum(joint.Members()),
              testing::ElementsAre(ServerId(1), ServerId(2), ServerId(4)));
}

}  // namespace
}  // namespace faultline::scenarios
