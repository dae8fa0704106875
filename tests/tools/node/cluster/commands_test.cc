// The program as its users, its operators and its worst callers meet it.

#include "core/raft/message.h"
#include "storage/kv/protocol.h"
#include "tests/storage/posix/env/raw_client.h"
#include "tests/tools/node/cluster/real_cluster.h"

namespace faultline::node {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST_F(RealCluster, EachOfManyShortLivedClientsWritesExactlyOnce) {
  Start("raft-kv");
  const CommandResult appends = Shell(
      "seq 24 | xargs -P 8 -I % faultline-node call --timeout 100s cluster.toml append list '% '"
      ">/dev/null && faultline-node call --timeout 100s cluster.toml get list | xargs -n 1 | sort "
      "-n");
  EXPECT_EQ(appends.out, Shell("seq 24").out) << appends.err;

  EXPECT_EQ(Ask("call", "put status '[1,2]'"), "0 ok\n");
  EXPECT_EQ(Ask("call", "cas status '' --x"), "1 mismatch\n");
  EXPECT_EQ(Ask("call", "cas status '[1,2]' --x"), "0 ok\n");
  EXPECT_EQ(Ask("call", "get status"), "0 --x\n");
  EXPECT_THAT(Ask("call", "gte k"), HasSubstr("2 faultline-node: unknown operation \"gte\"; did"));
  EXPECT_THAT(Ask("call", "put k"), HasSubstr("write it as put KEY VALUE"));
}

TEST_F(RealCluster, AnOperatorReplacesARaftNode) {
  Start("raft-kv", 4, "cluster.nodes = 3\n");
  EXPECT_EQ(Ask("call", "put k v"), "0 ok\n");
  EXPECT_EQ(Ask("admin", "add-learner n4"), "0 members n1 n2 n3, learners n4\n");
  EXPECT_EQ(Ask("admin", "transfer-leader n4"), "1 n4 is not a voter\n");
  EXPECT_EQ(Ask("admin", "add-voter n4"), "0 members n1 n2 n3 n4\n");
  EXPECT_EQ(Ask("admin", "transfer-leader n1"), "0 n1 leads\n");
  EXPECT_EQ(Ask("admin", "remove n1"), "0 members n2 n3 n4\n");
  EXPECT_THAT(Ask("admin", "remove n5"), HasSubstr("there is no node \"n5\""));
  Kill(ServerId(1));
  Kill(ServerId(2));
  EXPECT_EQ(Ask("call", "get k"), "0 v\n");
  EXPECT_THAT(Ask("status", ""), AllOf(StartsWith("3 n1 at 127.0.0.1:"), HasSubstr("refused"),
                                       HasSubstr("\n  commit: ")));
}

TEST_F(RealCluster, AChangeOfMembersThatWouldHaltTheClusterIsRefused) {
  Start("raft-kv");
  EXPECT_EQ(Ask("admin", "transfer-leader n1"), "0 n1 leads\n");
  Kill(ServerId(3));
  EXPECT_THAT(Ask("admin", "remove n2"), AllOf(StartsWith("1 "), HasSubstr("n3 is silent")));
  EXPECT_EQ(Ask("call", "put k v"), "0 ok\n");
  EXPECT_EQ(Ask("admin", "remove n3"), "0 members n1 n2\n");
}

struct LossCase {
  std::string system;
  std::string write;
  std::string store;
};

void PrintTo(const LossCase& loss, std::ostream* out) { *out << loss.system; }

class AfterALoss : public RealCluster, public testing::WithParamInterface<LossCase> {};

TEST_P(AfterALoss, ANodeCannotReturnAsThoughItHadNeverVoted) {
  Start(GetParam().system);
  EXPECT_EQ(Ask("call", GetParam().write), "0 ok\n");
  WaitUntil("the store is listed", [&] {
    return ReadWholeFile(directory_.Path("n2/identity")).contains(GetParam().store);
  });
  for (const NodeId server : config().servers) Kill(server);
  cluster_->Start();
  Kill(ServerId(2));

  const CommandResult serve = Shell("rm -r n2/" + GetParam().store +
                                    " && timeout 100 faultline-node serve cluster.toml n2");
  EXPECT_EQ(serve.exit_status, 2);
  EXPECT_THAT(serve.err, HasSubstr("which is gone"));
  WaitUntil("a peer shows history", [&] { return Ask("status", "").contains("history: some"); });
  const CommandResult init = Shell("rm -r n2 && faultline-node init cluster.toml n2 --new-cluster");
  EXPECT_EQ(init.exit_status, 2);
  EXPECT_THAT(init.err, HasSubstr("the cluster has history"));

  Kill(ServerId(1));
  Kill(ServerId(3));
  const CommandResult unwitnessed = Shell("faultline-node init cluster.toml n2");
  EXPECT_EQ(unwitnessed.exit_status, 2);
  EXPECT_THAT(unwitnessed.err,
              AllOf(HasSubstr("may have history"), HasSubstr("n3 cannot be reached")));
  EXPECT_EQ(Shell("faultline-node init cluster.toml n2 --never-ran").exit_status, 0);
}

TEST_P(AfterALoss, AFounderThatWaitsForItsPeersHasNoHistory) {
  cluster_.emplace(BuiltInSystems(),
                   LocalOptions{kNodeProgram, directory_.path(), GetParam().system});
  const Child first({kNodeProgram, "serve", config().file, "n1"}, cluster_->LogOf(ServerId(1)));
  WaitUntil("n1 has opened its stores",
            [&] { return ReadWholeFile(directory_.Path("n1/identity")).contains("\nstore"); });
  WaitUntil("init succeeds", [&] {
    return Shell("rm -rf n2 && faultline-node init cluster.toml n2 --new-cluster").exit_status == 0;
  });
  WaitForStatus(ServerId(1), "history: none");
}

INSTANTIATE_TEST_SUITE_P(Systems, AfterALoss,
                         testing::Values(LossCase{"raft-kv", "put k v", "raft/log"},
                                         LossCase{"paxos-kv", "put k v", "plog"},
                                         LossCase{"graph-store", "put-vertex a b", "partition-1"}));

TEST_F(RealCluster, APaxosNodeThatLostItsDiskRebuildsBeforeItVotes) {
  Start("paxos-cards");
  EXPECT_EQ(Ask("call", "insert 7 3 'Card holder' 100"), "0 ok\n");
  EXPECT_EQ(Ask("call", "update 7 -101"), "1 not-enough\n");
  EXPECT_EQ(Ask("call", "update 7 +5"), "0 ok\n");
  EXPECT_THAT(Ask("call", "update 7 1.5"), StartsWith("2 AMOUNT: it must be a whole number"));

  Kill(ServerId(2));
  const CommandResult refused = Shell("rm -r n2 && faultline-node serve cluster.toml n2");
  EXPECT_EQ(refused.exit_status, 2);
  EXPECT_THAT(refused.err, HasSubstr("init --lost"));
  EXPECT_EQ(Shell("faultline-node init cluster.toml n2 --lost").exit_status, 0);
  cluster_->Start();
  WaitForStatus(ServerId(2), "is a voter in generation 1");
  Kill(ServerId(1));
  EXPECT_EQ(Ask("call", "select 7"), "0 user 3 \"Card holder\", balance 105\n");
}

TEST_F(RealCluster, AnOperatorEvictsAndCopiesAPaxosEntity) {
  Start("paxos-cards");
  EXPECT_EQ(Ask("call", "insert 200 3 Ada 100"), "0 ok\n");
  WaitUntil("n2 has learnt it", [&] {
    return Ask("admin", "describe n2 200").starts_with("0 entity 0 is chosen through 1");
  });
  EXPECT_EQ(Ask("admin", "evict n1 200"), "0 entity 0 is not in memory\n");
  EXPECT_EQ(Ask("admin", "copy n1 200 n2"), "0 entity 0 is copied\n");
  EXPECT_EQ(Ask("admin", "copy n1 7 n2"), "1 n2 has an older entity 7, or none\n");
  EXPECT_THAT(Ask("admin", "copy n1 200 n1"), StartsWith("2 PEER: it must be another node"));
  EXPECT_EQ(Ask("call", "select 200"), "0 user 3 \"Ada\", balance 100\n");
}

TEST_F(RealCluster, AnEchoNeedsNoQuorum) {
  Start("paxos-kv");
  const std::string echo =
      "faultline-node echo cluster.toml --bytes 1000 --set workload.operations=20 ";
  Kill(ServerId(2));
  Kill(ServerId(3));
  const CommandResult alone = Shell(echo + "--set workload.clients=1 --set workload.timeout=100s");
  EXPECT_EQ(alone.exit_status, 0);
  EXPECT_THAT(alone.out, testing::ContainsRegex("echoes +20 "));
  Kill(ServerId(1));
  EXPECT_EQ(Shell(echo + "--set workload.timeout=10ms").exit_status, 3);
}

TEST_F(RealCluster, AGraphKeepsItsElementsThroughASplitARetirementAMergeAndARestart) {
  Start("graph-store", 4);
  EXPECT_EQ(Ask("call", "put-vertex a person age=31 note=x=y"), "0 ok\n");
  EXPECT_EQ(Ask("call", "put-vertex b city"), "0 ok\n");
  EXPECT_EQ(Ask("call", "put-edge a in b since=2020"), "0 ok\n");
  EXPECT_EQ(Ask("call", "put-edge a near b"), "0 ok\n");
  EXPECT_EQ(Ask("call", "delete-edge a near b"), "0 ok\n");
  EXPECT_THAT(Ask("call", "put-vertex c city big"), HasSubstr("2 big: write a property as"));

  EXPECT_EQ(Ask("admin", "split 100"), "0 accepted\n");
  WaitForStatus(ServerId(4), "is up");
  // It is invalid until all four stores are up.
  WaitUntil("n1 may retire", [&] { return Ask("admin", "retire n1") == "0 accepted\n"; });
  WaitForStatus(ServerId(1), "is tombstone");
  WaitForStatus(ServerId(4), "partition 3, codes ");
  EXPECT_EQ(Ask("admin", "merge 32768"), "0 accepted\n");
  WaitForStatus(ServerId(4), "partition 3, codes [100, 65535)");
  WaitUntil("the source's rows are gone", [&] {
    return Shell("ls -d n?/partition-2/data-* n?/partition-2/snapshots").out.empty();
  });
  for (const NodeId server : config().servers) Kill(server);
  cluster_->Start();
  Kill(ServerId(1));

  const std::string edge = "0 \"a\" \"in\" \"b\" \"since\"=\"2020\"\n";
  for (const char* words : {"get-edge a in b", "out-edges a", "in-edges b"}) {
    EXPECT_EQ(Ask("call", words), edge) << words;
  }
  EXPECT_EQ(Ask("call", "delete-vertex b"), "0 ok\n");
  EXPECT_EQ(Ask("call", "get-vertex b"), "1 not-exist\n");
  EXPECT_EQ(Ask("call", "vertices"), R"(0 "a" "person" "age"="31" "note"="x=y")"
                                     "\n");
}

TEST_F(RealCluster, WithoutAQuorumTheOutcomeIsUnknown) {
  Start("paxos-kv");
  Kill(ServerId(1));
  Kill(ServerId(2));
  const CommandResult call = Shell("faultline-node call --timeout 200ms cluster.toml put k v");
  EXPECT_EQ(call.exit_status, 3);
  EXPECT_THAT(call.err, HasSubstr("no answer within 200ms"));
  const CommandResult stress = Shell(
      "faultline-node stress cluster.toml --set duration=50ms --set recovery.within=50ms --history "
      "'a b.edn'");
  EXPECT_THAT(stress.out, HasSubstr(" 'a b.edn'\n"));
  EXPECT_EQ(stress.exit_status, 3);
  EXPECT_THAT(stress.out, HasSubstr("liveness: "));
}

uint64_t PeakKibOf(pid_t process) {
  const std::string status = RunCommand(fmt::format("grep VmHWM /proc/{}/status", process)).out;
  return std::stoull(status.substr(status.find(':') + 1));
}

TEST_F(RealCluster, ANodeOutlivesGarbageADeafClientAndALyingPeer) {
  cluster_.emplace(BuiltInSystems(), LocalOptions{kNodeProgram, directory_.path(), "raft-kv", 2});
  cluster_->Start();
  const NodeId node = ServerId(1);
  const posix::NetworkOptions network = config().NetworkOf(node);
  const posix::Address& address = config().AddressOf(node);
  EXPECT_EQ(Ask("call", "put big $(printf %0100000d 0)"), "0 ok\n");
  EXPECT_EQ(Ask("admin", "transfer-leader n1"), "0 n1 leads\n");
  const uint64_t peak_before = PeakKibOf(cluster_->child(node).pid());

  // A gigabyte of answers, if all were kept.
  std::string gets = posix::GreetingAs(ClientId(1), network);
  for (uint64_t number = 0; number < 10'000; ++number) {
    Writer get;
    kv::Request{.client = ClientId(1), .number = number, .key = "big"}.Encode(get);
    gets += posix::Encoded(get.bytes());
  }
  posix::RawClient deaf(address, gets);
  WaitUntil("the gets are sent", [&] { return deaf.Push() || deaf.Dropped(); });
  posix::RawClient garbage(address, std::string(100, 'x'));
  WaitUntil("garbage is dropped", [&] { return garbage.Dropped(); });
  EXPECT_EQ(Ask("call", "put k v"), "0 ok\n");
  EXPECT_LT(PeakKibOf(cluster_->child(node).pid()), peak_before + (100 << 10));

  // It would replace a committed entry, with terms that go down.
  Writer lie;
  raft::Encode({.term = raft::Term(1000), .body = raft::Append{}}, lie);
  for (const uint64_t term : {1000, 1}) raft::Entries::Put(lie, {raft::Term(term)});
  const posix::RawClient liar(
      address, posix::GreetingAs(ServerId(2), network) + posix::Encoded(lie.bytes()));
  WaitForStatus(node, "failed assertions: 1");
  EXPECT_EQ(Ask("call", "get k"), "0 v\n");

  // A node that is reading its log ignores a lie, so it is told until it counts.
  WaitUntil("the liar is ignored", [&] {
    const posix::RawClient again(
        address, posix::GreetingAs(ServerId(2), network) + posix::Encoded(lie.bytes()));
    AskStatus(config(), std::chrono::seconds(1));
    return ReadWholeFile(cluster_->LogOf(node)).contains("ignores n2");
  });
  WaitForStatus(node, "failed assertions: 2");
  EXPECT_EQ(cluster_->child(node).Ended(), std::nullopt);
}

TEST_F(RealCluster, LocalStopsItsNodesAndKeepsTheirData) {
  // This holds the ports between the two runs.
  cluster_.emplace(BuiltInSystems(), LocalOptions{kNodeProgram, directory_.path(), "paxos-kv"});
  for (const std::string value : {"a", "aa"}) {
    const std::string log = directory_.Path(value + ".log");
    Child local({kNodeProgram, "local", "paxos-kv", directory_.path()}, log);
    WaitUntil("it is ready", [&] { return ReadWholeFile(log).contains("is ready"); });
    EXPECT_EQ(Ask("call", "append k a"), "0 ok\n");
    EXPECT_EQ(Ask("call", "get k"), "0 " + value + "\n");
    local.Signal(SIGTERM);
    EXPECT_EQ(local.Wait(), 0);
    EXPECT_THAT(ReadWholeFile(cluster_->LogOf(ServerId(3))), testing::EndsWith("n3 stopped\n"));
  }
  EXPECT_THAT(Shell("faultline-node local raft-kv .").err, HasSubstr("runs paxos-kv, not raft-kv"));
}

}  // namespace
}  // namespace faultline::node
