#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "storage/placement/orders.h"
#include "storage/placement/patrol.h"

namespace faultline::placement {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

// The driver's decisions, with stores that do at once whatever the map says.
struct Planner {
  Planner(uint32_t stores, const Options& chosen) : options(chosen) {
    for (uint32_t number = 1; number <= stores; ++number) alive.push_back(ServerId(number));
    Pass(1s);
    Pass(1s);
  }

  void Pass(Duration time) {
    survey.now += time;
    for (const NodeId store : alive) {
      Heartbeat heartbeat{.version = map.version};
      for (const Partition& each : map.partitions) {
        if (!each.HostedBy(store)) continue;
        const raft::Term leads(store == each.voters.front() ? 1 : 0);
        heartbeat.shards.push_back({each.id, leads, each.epoch, false, each.revision, true});
      }
      survey.stores[store] = {survey.now, heartbeat};
    }
    Look();
  }
  void Look() {
    ++map.version;
    Patrol(map, survey, options);
  }
  void Settle() {
    for (int round = 0; round < 60; ++round) Pass(1s);
  }
  Ruling Give(const Order& order) {
    ++map.version;
    return Obey(order, map);
  }
  int64_t ShardsOn(uint32_t store) const {
    return std::ranges::count_if(
        map.partitions, [&](const Partition& each) { return each.HostedBy(ServerId(store)); });
  }

  Options options;
  std::vector<NodeId> alive;
  Survey survey;
  Map map;
};

TEST(Placement, GroupsTakeEqualRangesAndConsecutiveStores) {
  const Planner planner(4, {.partitions = 4});
  const std::vector<Partition>& partitions = planner.map.partitions;
  ASSERT_EQ(partitions.size(), 4);
  EXPECT_EQ(partitions[1].range, (CodeRange{16'384, 32'768}));
  EXPECT_EQ(partitions[3].range, (CodeRange{49'152, 65'535}));
  EXPECT_THAT(partitions[2].voters, ElementsAre(ServerId(1), ServerId(3), ServerId(4)));
  EXPECT_EQ(planner.map.health(), Health::kHealthy);
}

TEST(Placement, AllocationWaitsForEnoughStoresAndTwoReplicasBecomeOne) {
  EXPECT_EQ(Planner(2, {}).map.health(), Health::kNotReady);
  EXPECT_EQ(Planner(2, {.min_stores = 2}).map.partitions.at(0).voters.size(), 1);
}

RC_GTEST_PROP(Placement, AnyNumberOfPartitionsTilesTheCodes, ()) {
  const auto count = *rc::gen::resize(100, rc::gen::inRange<uint32_t>(1, kMaxPartitions + 1));
  const Planner planner(3, {.partitions = count});
  RC_ASSERT(planner.map.partitions.size() == count);
  Code covered = 0;
  for (const Partition& partition : planner.map.partitions) {
    RC_ASSERT(partition.range.first == covered && !partition.range.empty());
    covered = partition.range.end;
  }
  RC_ASSERT(covered == kCodes);
}

TEST(Placement, ASilentStoreGoesOfflineAndIsReplacedOnlyLater) {
  Planner planner(4, {.time_to_live = 3s, .replace_after = 10s});
  planner.alive.pop_back();
  planner.Pass(2s);
  EXPECT_EQ(planner.map.StateOf(ServerId(4)), StoreState::kUp);
  planner.Pass(1s);
  EXPECT_EQ(planner.map.StateOf(ServerId(4)), StoreState::kOffline);
  EXPECT_EQ(planner.map.health(), Health::kDegraded);
  planner.Pass(9s);
  EXPECT_EQ(planner.ShardsOn(1), 3);
  planner.Settle();
  EXPECT_EQ(planner.ShardsOn(4), 0);
  EXPECT_EQ(planner.map.health(), Health::kHealthy);
}

TEST(Placement, ALearnerVotesOnlyOnceItHasTheRevisionAndTheMap) {
  Planner planner(4, {.partitions = 1});
  const Order move{Order::Kind::kMove, 0, PartitionId{1}, ServerId(1), ServerId(4)};
  ASSERT_EQ(planner.Give(move), Ruling::kAccepted);
  const Partition& partition = planner.map.partitions[0];
  const uint64_t revision = partition.revision;
  EXPECT_EQ(planner.Give(move), Ruling::kAccepted);
  Heartbeat& learner = planner.survey.stores[ServerId(4)].heartbeat;
  for (const auto& [applied, stored] :
       {std::pair(revision - 1, revision), {revision, revision - 1}}) {
    learner = {0, stored, {{.partition = partition.id, .revision = applied}}};
    planner.Look();
    EXPECT_EQ(partition.joining, ServerId(4));
  }
  learner.version = revision;
  planner.Look();
  EXPECT_THAT(partition.voters, ElementsAre(ServerId(2), ServerId(3), ServerId(4)));
  planner.Look();
  EXPECT_TRUE(partition.HostedBy(ServerId(1)));
  planner.Pass(1s);
  EXPECT_FALSE(partition.HostedBy(ServerId(1)));
}

TEST(Placement, ARetiredStoreIsDrainedAndNeverReturns) {
  Planner planner(4, {});
  ASSERT_EQ(planner.Give({.kind = Order::Kind::kRetire, .store = ServerId(1)}), Ruling::kAccepted);
  EXPECT_EQ(planner.Give({.kind = Order::Kind::kRetire, .store = ServerId(2)}), Ruling::kInvalid);
  planner.Settle();
  EXPECT_EQ(planner.map.StateOf(ServerId(1)), StoreState::kTombstone);
  EXPECT_EQ(planner.ShardsOn(1), 0);
  EXPECT_EQ(planner.Give({.kind = Order::Kind::kActivate, .store = ServerId(1)}), Ruling::kInvalid);
}

TEST(Placement, AMergeHoldsBothSidesUntilItsHeirHasANewEpoch) {
  Planner planner(3, {.partitions = 3});
  const auto give = [&](Order::Kind kind, Code code) { return planner.Give({kind, code}); };
  EXPECT_EQ(give(Order::Kind::kMerge, 0), Ruling::kInvalid);
  for (int twice = 0; twice < 2; ++twice) {
    EXPECT_EQ(give(Order::Kind::kMerge, 21'845), Ruling::kAccepted);
  }
  planner.Settle();
  EXPECT_EQ(give(Order::Kind::kMerge, 43'690), Ruling::kBusy);
  EXPECT_EQ(give(Order::Kind::kSplit, 1), Ruling::kBusy);
  EXPECT_EQ(give(Order::Kind::kSplit, 21'845), Ruling::kBusy);

  planner.survey.stores[ServerId(2)].heartbeat.shards.front().epoch = 3;
  planner.Look();
  EXPECT_EQ(planner.map.OwnerOf(21'845)->range, (CodeRange{0, 43'690}));
  EXPECT_EQ(planner.ShardsOn(1), 2);
  EXPECT_TRUE(planner.map.WellFormed());
  planner.Give({.kind = Order::Kind::kBalanceShards});
  planner.Settle();
  EXPECT_EQ(planner.map.health(), Health::kHealthy);
}

TEST(Placement, BalancingEvensOutShardsAndThenLeaders) {
  Planner planner(3, {.partitions = 12});
  for (const uint32_t number : {4, 5, 6}) planner.alive.push_back(ServerId(number));
  planner.Settle();
  EXPECT_EQ(planner.ShardsOn(4), 0);

  // The first store leads everything.
  std::map<NodeId, int> taken;
  for (const auto& [leader, transfer] : BalanceLeaders(planner.map, planner.survey)) {
    ++taken[transfer.to];
  }
  EXPECT_EQ(taken, (std::map<NodeId, int>{{ServerId(2), 4}, {ServerId(3), 4}}));

  planner.Give({.kind = Order::Kind::kBalanceShards});
  planner.Pass(1s);
  EXPECT_EQ(planner.Give({.kind = Order::Kind::kBalanceLeaders}), Ruling::kBusy);
  planner.Settle();
  EXPECT_FALSE(planner.map.balancing);
  for (uint32_t store = 1; store <= 6; ++store) EXPECT_EQ(planner.ShardsOn(store), 6) << store;
}

}  // namespace
}  // namespace faultline::placement
