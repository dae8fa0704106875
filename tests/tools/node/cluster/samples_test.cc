// Nodes of this build start on the stores that release 0.1.0 left. The samples never change: a new
// format gets a new folder beside them.
#include <filesystem>

#include "tests/tools/node/cluster/real_cluster.h"

namespace faultline::node {
namespace {

class StoresOfFormat1 : public RealCluster {
 protected:
  void StartOnSample(const std::string& system, uint32_t nodes, const std::string& more = "") {
    cluster_.emplace(BuiltInSystems(),
                     LocalOptions{kNodeProgram, directory_.path(), system, nodes, more});
    std::filesystem::copy(FAULTLINE_SOURCE_DIR "/tests/tools/node/cluster/format-1/" + system,
                          directory_.path(), std::filesystem::copy_options::recursive);
    cluster_->Start();
  }

  // It had been rebuilt once, which only its peers remember, and has been marked learn-only again.
  void ExpectThatN3Rebuilds() { WaitForStatus(ServerId(3), "is a voter in generation 2"); }

  const std::string large_ = std::string(1500, 'x');
};

// The log goes on from a snapshot, with writes and a change of members.
TEST_F(StoresOfFormat1, RaftKv) {
  StartOnSample("raft-kv", 2, "cluster.nodes = 1\n");
  EXPECT_EQ(Ask("call", "get early"), "0 in the snapshot\n");
  EXPECT_EQ(Ask("call", "get list"), "0 1,2,3,4,5,6,7,8,9,10,11,12,\n");
  EXPECT_EQ(Ask("call", "cas late 'in the log' new"), "0 ok\n");
  WaitForStatus(ServerId(1), "learners n2");
}

// Card 1 is an image and later batches in the database, and card 2 a value apart from its record.
TEST_F(StoresOfFormat1, PaxosCards) {
  StartOnSample("paxos-cards", 3);
  EXPECT_EQ(Ask("call", "select 1"), "0 user 7 \"Ada\", balance 310\n");
  EXPECT_EQ(Ask("call", "update 2 -51"), "1 not-enough\n");
  EXPECT_EQ(Ask("call", "update 2 -50"), "0 ok\n");
  EXPECT_EQ(Ask("call", "select 201"), "1 not-exist\n");
  ExpectThatN3Rebuilds();
}

TEST_F(StoresOfFormat1, PaxosKv) {
  StartOnSample("paxos-kv", 3);
  EXPECT_EQ(Ask("call", "get list"), "0 1,2,3,\n");

  // Its writes were not counted.
  EXPECT_EQ(Ask("call", "get-versioned list"), "0 0 1,2,3,\n");
  EXPECT_EQ(Ask("call", "put-if-version list 0 new"), "0 ok\n");
  EXPECT_EQ(Ask("call", "put-if-version list 0 newer"), "1 mismatch\n");
  EXPECT_EQ(Ask("call", "get-versioned list"), "0 1 new\n");
  EXPECT_EQ(Ask("call", "cas large " + large_ + " small"), "0 ok\n");
  ExpectThatN3Rebuilds();
}

}  // namespace
}  // namespace faultline::node
