#include "storage/replica/replica.h"

#include <array>
#include <map>

#include <gmock/gmock.h>

#include "sim/cluster/cluster.h"
#include "tests/storage/replica/journal.h"

namespace faultline::replica {
namespace {

using namespace std::chrono_literals;

// Three nodes, each with a replica of two groups that share its timer and its one disk queue.
class TwoGroups : public testing::Test, private sim::Program {
 protected:
  static constexpr int kGroups = 2;

  struct Node final : Process {
    void OnMessage(NodeId from, std::string_view bytes) override {
      const raft::Message message = raft::Decode(bytes).value();
      const auto& journal = journals.at(static_cast<size_t>(message.group));
      if (journal) journal->replica().Receive(from, message);
    }
    void Tick(Clock& clock) {
      for (const auto& journal : journals) {
        if (journal) journal->replica().Tick();
      }
      clock.After(50ms, [this, &clock] { Tick(clock); });
    }
    std::array<std::unique_ptr<Journal>, kGroups> journals;
  };

  TwoGroups() {
    for (int node = 1; node <= 3; ++node) cluster_.AddServer(*this);
    Run(2s);
  }
  ~TwoGroups() override { cluster_.Shutdown(); }

  void Run(Duration duration) {
    struct Interval {};
    kernel_.Interject(kernel_.now() + duration, 0, [] { throw Interval(); });
    EXPECT_THROW(kernel_.Run(), Interval);
  }

  sim::Machine& machine(int node) { return cluster_.server(ServerId(node)); }
  Journal& journal(int node, int group) { return *nodes_.at(node)->journals.at(group); }
  const std::string& text(int node, int group) { return states_[{node, group}].text; }
  int Leader(int group) { return static_cast<int>(NumberOf(journal(1, group).replica().leader())); }

  void Propose(int group, std::string_view letters) {
    for (const char& letter : letters) {
      ASSERT_EQ(journal(Leader(group), group).replica().Propose({&letter, 1}, letter),
                raft::Admission::kAccepted);
      Run(30ms);
    }
    Run(200ms);
  }

  void CutAllPower() {
    for (int node = 1; node <= 3; ++node) {
      Random random(node);
      machine(node).CutPower(random);
      machine(node).Release();
    }
    Run(2s);
  }

  std::unique_ptr<Process> Boot(Env& env) override {
    const int number = static_cast<int>(NumberOf(env.self()));
    auto node = std::make_unique<Node>();
    DiskQueue& queue = env.NewDiskQueue();
    for (int group = 0; group < kGroups; ++group) {
      // Group 0 keeps its state in memory, and group 1 as though on disk.
      if (group == 0) states_[{number, group}] = {};
      const Options options{
          .raft = {.group = static_cast<raft::GroupId>(group),
                   .founders = {{ServerId(1), ServerId(2), ServerId(3)}},
                   .snapshot_every = 4},
          // The slash must not keep the directory's own name from being synced.
          .directory = fmt::format("group-{}/", number == swapped_ ? 1 - group : group),
          .snapshot_chunk_bytes = 2};
      node->journals[group] =
          std::make_unique<Journal>(env, queue, queue, options, states_[{number, group}]);
    }
    env.clock().After(number * 10ms, [raw = node.get(), &env] { raw->Tick(env.clock()); });
    nodes_[number] = node.get();
    return node;
  }

  int swapped_ = 0;  // The node that gives each group the other's directory.
  sim::Kernel kernel_{1};
  std::map<std::pair<int, int>, JournalState> states_;
  std::map<int, Node*> nodes_;
  sim::Cluster cluster_{kernel_, {}, {}};
};

TEST_F(TwoGroups, KeepSeparateLogsThroughAPowerLoss) {
  Propose(0, "abcdef");
  Propose(1, "uvwxyz");
  EXPECT_THAT(journal(Leader(1), 1).applied_tokens,
              testing::ElementsAre('u', 'v', 'w', 'x', 'y', 'z'));
  CutAllPower();
  for (int node = 1; node <= 3; ++node) {
    EXPECT_EQ(text(node, 0), "abcdef");
    EXPECT_EQ(text(node, 1), "uvwxyz") << "nothing is applied twice to a durable state";
    EXPECT_EQ(journal(node, 0).restores, 1);
    EXPECT_EQ(journal(node, 1).restores, 0);
  }
  EXPECT_THAT(kernel_.failures(), testing::IsEmpty());
}

TEST_F(TwoGroups, ADurableStateThatFellBehindItsSnapshotIsRestored) {
  Propose(1, "uvwxyz");
  states_[{2, 1}] = {"u", raft::LogIndex(2)};
  CutAllPower();
  EXPECT_EQ(text(2, 1), "uvwxyz");
  EXPECT_EQ(journal(2, 1).restores, 1);
}

TEST_F(TwoGroups, AReadWaitsForApply) {
  Propose(0, "ab");
  Journal& leader = journal(Leader(0), 0);
  EXPECT_EQ(leader.replica().Read(1), raft::Admission::kAccepted);
  Run(100ms);
  EXPECT_THAT(leader.reads, testing::ElementsAre("ab"));
}

TEST_F(TwoGroups, OnlyTheLatestSnapshotStaysAndADamagedOneIsFetched) {
  Propose(0, "abcdefghijklm");
  EXPECT_THAT(machine(2).disk().Paths(),
              testing::Contains(testing::StartsWith("group-0/snapshots/")).Times(1));
  Random random(1);
  ASSERT_TRUE(machine(2).disk().Corrupt("group-0/snapshots/*", sim::DamageKind::kBit, random));
  CutAllPower();
  EXPECT_EQ(text(2, 0), "abcdefghijklm");
}

TEST_F(TwoGroups, SwappedDirectoriesHaltTheNode) {
  swapped_ = 2;
  for (int node = 1; node <= 3; ++node) {
    Random random(node);
    machine(node).CutPower(random);
    machine(node).Release();
  }
  for (int step = 0; step < 2000 && machine(2).halt_reason().empty(); ++step) Run(1ms);
  EXPECT_THAT(machine(2).halt_reason(), testing::HasSubstr("belongs to n2 of group 1"));
}

TEST_F(TwoGroups, AFailedApplyHaltsTheNode) {
  const int leader = Leader(0);
  Propose(0, Journal::kPoison);
  EXPECT_EQ(machine(leader).halt_reason(), "cannot update the state machine: poisoned");
}

TEST_F(TwoGroups, AFailedSyncHaltsTheNode) {
  const int leader = Leader(0);
  machine(leader).disk().Begin({.kind = sim::DiskCondition::Kind::kSyncError, .count = 1});
  Propose(0, "a");
  EXPECT_THAT(machine(leader).halt_reason(), testing::StartsWith("cannot write the log: "));
}

TEST_F(TwoGroups, OneClosesInTheMiddleOfAWriteAndTheOtherGoesOn) {
  const int node = Leader(0);
  journal(node, 0).replica().Propose("a", 1);
  journal(node, 0).replica().Close([&] { nodes_[node]->journals[0].reset(); });
  EXPECT_EQ(journal(node, 0).replica().Propose("b", 2), raft::Admission::kNotLeader);
  Propose(1, "z");
  EXPECT_EQ(nodes_[node]->journals[0], nullptr);
  EXPECT_EQ(text(node, 1), "z");
}

}  // namespace
}  // namespace faultline::replica
