// Whole stores and a client, as a user has them.
#include <filesystem>
#include <set>
#include <span>

#include <gmock/gmock.h>

#include "core/env/instrumentation.h"
#include "tests/storage/graph/cluster_rig.h"
#include "tests/support/temporary_directory.h"

namespace faultline::graph {
namespace {

using namespace std::chrono_literals;
using placement::Order;
using placement::StoreState;

std::vector<Mutation> People(int count) {
  std::vector<Mutation> batch;
  batch.reserve(count);
  for (int i = 0; i < count; ++i) {
    batch.push_back({Action::kPut, VertexKey(1, fmt::format("p{}", i)),
                     Element{"person", {{"number", std::to_string(i)}}}.Encode()});
  }
  return batch;
}

std::vector<std::string> Names(ClusterRig& rig, Scan scan) {
  std::vector<std::string> names;
  while (!scan.finished()) {
    for (const Row& row : rig.NextPage(scan).rows) names.push_back(row.key.name);
  }
  return names;
}

const Selection kPeople{.table = Table::kVertex, .graph = 1};

TEST(GraphCluster, BatchesGetsAndScansSpanPartitions) {
  ClusterRig rig(3, {});
  const std::vector<Mutation> people = People(40);
  ASSERT_EQ(rig.Write(people), Outcome::kOk);
  EXPECT_EQ(rig.Get(people[7].key).rows.at(0).value, people[7].value);
  EXPECT_EQ(rig.Get(VertexKey(2, "p7")).outcome, Outcome::kNotExist);
  const Result some = rig.Call([&](Client& client, auto done) {
    client.MultiGet({people[1].key, VertexKey(1, "nobody"), people[2].key}, 0, std::move(done));
  });
  EXPECT_EQ(some.rows.size(), 2);
  EXPECT_EQ(rig.Write({}), Outcome::kInvalid);

  std::vector<std::string> forward = Names(rig, Scan(kPeople, 3));
  EXPECT_EQ(std::set(forward.begin(), forward.end()).size(), 40);
  EXPECT_EQ(Names(rig, Scan(kPeople, 4, 13)), std::vector(forward.begin(), forward.begin() + 13));
  Selection backward = kPeople;
  backward.backward = true;
  std::ranges::reverse(forward);
  EXPECT_EQ(Names(rig, Scan(backward, 7)), forward);

  ASSERT_EQ(rig.Write({{Action::kDeletePrefix, {Table::kVertex, 1, kEveryOwner, "p1"}}}),
            Outcome::kOk);
  EXPECT_EQ(Names(rig, Scan(kPeople)).size(), 29);
}

TEST(GraphCluster, AFrozenGraphRefusesWritesEvenAfterASplit) {
  ClusterRig rig(3, {.placement = {.partitions = 1}});
  const Key everywhere{.graph = 1, .code = kEveryOwner};
  ASSERT_EQ(rig.Write({{Action::kFreeze, everywhere}}), Outcome::kOk);
  ASSERT_EQ(rig.Administer({.kind = Order::Kind::kSplit, .code = 1}), Outcome::kOk);
  rig.Sleep(3s);
  ASSERT_EQ(rig.store(1).map().OwnerOf(1)->id, PartitionId{2});
  EXPECT_EQ(rig.Write(People(1)), Outcome::kExcess);
  EXPECT_EQ(rig.Write({{Action::kPut, {.graph = 2}}}), Outcome::kOk);
  ASSERT_EQ(rig.Write({{Action::kThaw, everywhere}}), Outcome::kOk);
  EXPECT_EQ(rig.Write(People(1)), Outcome::kOk);
}

TEST(GraphCluster, AMergeKeepsEveryRowAndRemovesTheDataOfItsSource) {
  ClusterRig rig(3, {.placement = {.partitions = 2}, .rows_per_entry = 7});
  ASSERT_EQ(rig.Write(People(20)), Outcome::kOk);
  const Order merge{.kind = Order::Kind::kMerge, .code = 32'768};
  for (int twice = 0; twice < 2; ++twice) {
    ASSERT_EQ(rig.Administer(merge), Outcome::kOk);
    rig.Sleep(2s);
  }
  EXPECT_EQ(rig.store(1).map().OwnerOf(32'768)->range, placement::kAllCodes);
  EXPECT_EQ(rig.store(1).map().health(), placement::Health::kHealthy);
  EXPECT_THAT(rig.cluster.server(ServerId(1)).disk().Paths(),
              testing::Not(testing::Contains(testing::ContainsRegex("partition-2/(data|snap)"))));
  // The client still has the two old routes.
  const std::vector<Mutation> people = People(30);
  ASSERT_EQ(rig.Write({people.begin() + 20, people.end()}), Outcome::kOk);
  EXPECT_EQ(Names(rig, Scan(kPeople)).size(), 30);
  EXPECT_EQ(rig.Administer({.kind = Order::Kind::kBalanceLeaders}), Outcome::kOk);
  ASSERT_EQ(rig.Write(ClearTable(1, Table::kVertex)), Outcome::kOk);
  EXPECT_THAT(Names(rig, Scan(kPeople)), testing::IsEmpty());
}

// Batches for two partitions, which are reshaped while a part is on its way.
class Overtaken : public testing::TestWithParam<int> {
 protected:
  static constexpr Code kMiddle = 32'768;

  // The client learns both routes and both counts of writes, so each part takes one request.
  void SetUp() override { ASSERT_EQ(rig.Write(People(10)), Outcome::kOk); }
  void TearDown() override { rig.cluster.Shutdown(); }

  void OrderAfter(Duration delay, Order::Kind kind, Code code) {
    rig.cluster.server(ServerId(1)).clock().After(delay, [this, order = Order{kind, code}] {
      EXPECT_EQ(rig.store(1).driver()->Submit(order), placement::Ruling::kAccepted);
    });
  }

  // Until `owner` has the last code, it loses every request but the one that the parameter counts
  // to. Either part may arrive first.
  void DelayOnePartUntil(PartitionId owner) {
    writes_before_ = MostWrites();
    rig.cluster.fabric().AddFilter({.matches = [this, owner](const sim::Envelope& message) {
      return message.label == kRequestLabel && ++requests_ != GetParam() &&
             rig.store(1).map().OwnerOf(placement::kCodes - 1)->id != owner;
    }});
  }

  // Since the delay began, at whichever end of the codes has had more. A merge adds up the parts.
  uint64_t WritesApplied() { return MostWrites() - writes_before_; }

  const Key everywhere{.graph = 1, .code = kEveryOwner};
  ClusterRig rig{1, {.placement = {.partitions = 2, .min_stores = 1}}};

 private:
  uint64_t WritesAt(Code code) {
    Server& store = rig.store(1);
    return store.shard(store.map().OwnerOf(code)->id)->machine().status().estate.writes;
  }
  uint64_t MostWrites() { return std::max(WritesAt(0), WritesAt(placement::kCodes - 1)); }

  int requests_ = 0;
  uint64_t writes_before_ = 0;
};

TEST_P(Overtaken, ByAMergeAndASplitAThawStillThawsBothSides) {
  ASSERT_EQ(rig.Write({{Action::kFreeze, everywhere}}), Outcome::kOk);
  DelayOnePartUntil(PartitionId{3});
  OrderAfter(1s, Order::Kind::kMerge, kMiddle);
  OrderAfter(3s, Order::Kind::kSplit, kMiddle);
  ASSERT_EQ(rig.Write({{Action::kThaw, everywhere}}), Outcome::kOk);
  EXPECT_EQ(rig.Write(People(10)), Outcome::kOk);
}

TEST_P(Overtaken, ByAMergeAndASplitAFreezeAppliesOnce) {
  DelayOnePartUntil(PartitionId{3});
  OrderAfter(1s, Order::Kind::kMerge, kMiddle);
  OrderAfter(3s, Order::Kind::kSplit, kMiddle);
  ASSERT_EQ(rig.Write({{Action::kThaw, everywhere}, {Action::kFreeze, everywhere}}), Outcome::kOk);
  EXPECT_EQ(WritesApplied(), 2);
  EXPECT_EQ(rig.Write(People(10)), Outcome::kExcess);
}

TEST_P(Overtaken, ByASplitAloneAThawAppliesOnce) {
  DelayOnePartUntil(PartitionId{3});
  OrderAfter(1s, Order::Kind::kSplit, kMiddle + 1);
  ASSERT_EQ(rig.Write({{Action::kThaw, everywhere}}), Outcome::kOk);
  EXPECT_EQ(WritesApplied(), 1);
}

TEST_P(Overtaken, ByAMergeAloneAThawAppliesOnce) {
  ASSERT_EQ(rig.Write({{Action::kFreeze, everywhere}}), Outcome::kOk);
  DelayOnePartUntil(PartitionId{1});
  OrderAfter(1s, Order::Kind::kMerge, kMiddle);
  ASSERT_EQ(rig.Write({{Action::kThaw, everywhere}}), Outcome::kOk);
  EXPECT_EQ(WritesApplied(), 2);
  EXPECT_EQ(rig.Write(People(10)), Outcome::kOk);
}

TEST_P(Overtaken, ByAMergeAPutIsNotRefusedByTheFreezeThatFollowsIt) {
  DelayOnePartUntil(PartitionId{1});
  OrderAfter(1s, Order::Kind::kMerge, kMiddle);
  const Mutation put{Action::kPut, {.graph = 1, .code = kMiddle}, "v"};
  EXPECT_EQ(rig.Write({put, {Action::kFreeze, everywhere}}), Outcome::kOk);
  EXPECT_EQ(rig.Write({put}), Outcome::kExcess);
}

INSTANTIATE_TEST_SUITE_P(EitherPart, Overtaken, testing::Values(1, 2));

TEST(GraphCluster, AFreezeAfterAPutReachesThePartitionsThatThePutDoesNot) {
  ClusterRig rig(1, {.placement = {.partitions = 2, .min_stores = 1}});
  const Mutation freeze{Action::kFreeze, {.graph = 1, .code = kEveryOwner}};
  ASSERT_EQ(rig.Write({{Action::kPut, {.graph = 1, .code = 0}}, freeze}), Outcome::kOk);
  EXPECT_EQ(rig.Write({{Action::kPut, {.graph = 1, .code = 40'000}}}), Outcome::kExcess);
}

TEST(GraphCluster, AnInterruptedScanResumesAcrossASplitWithoutGapsOrRepeats) {
  ClusterRig rig(3, {.placement = {.partitions = 1}, .cursor_lifetime = 1s, .rows_per_entry = 7});
  ASSERT_EQ(rig.Write(People(30)), Outcome::kOk);
  Scan scan(kPeople, 10);
  std::vector<std::string> names;
  for (const Row& row : rig.NextPage(scan).rows) names.push_back(row.key.name);
  const Order split{.kind = Order::Kind::kSplit, .code = 30'000};
  for (int twice = 0; twice < 2; ++twice) ASSERT_EQ(rig.Administer(split), Outcome::kOk);
  rig.Sleep(3s);
  ASSERT_EQ(rig.store(1).map().partitions.size(), 2);

  EXPECT_EQ(rig.NextPage(scan).outcome, Outcome::kInterrupted);
  for (const std::string& name : Names(rig, scan)) names.push_back(name);
  EXPECT_THAT(names, testing::UnorderedElementsAreArray(Names(rig, Scan(kPeople))));
  EXPECT_EQ(names.size(), 30);
}

TEST(GraphCluster, OneSweepDeletesExpiredElementsThatFillSeveralPages) {
  ClusterRig rig(1, {.placement = {.partitions = 1, .min_stores = 1}, .expiry_interval = 10s});
  std::vector<Mutation> people = People(12);
  for (Mutation& person : std::span(people).subspan(1)) {
    person.value = Element{"person", {{"photo", std::string(kPageBytes / 2, 'x')}}, 1}.Encode();
  }
  ASSERT_EQ(rig.Write(people), Outcome::kOk);
  ASSERT_EQ(Names(rig, Scan(kPeople)).size(), 12);
  rig.Sleep(12s);
  EXPECT_THAT(Names(rig, Scan(kPeople)), testing::ElementsAre("p0"));
}

TEST(GraphCluster, TheLongestRowIsWrittenAndSurvivesASplit) {
  ClusterRig rig(1, {.placement = {.partitions = 1, .min_stores = 1}});
  const Row row{{Table::kTask, 1, 9, std::string(kMaxKeyBytes, 'k')},
                std::string(kMaxValueBytes, 'v')};
  ASSERT_EQ(rig.Write({{Action::kPut, row.key, row.value}}), Outcome::kOk);
  ASSERT_EQ(rig.Administer({.kind = Order::Kind::kSplit, .code = 1}), Outcome::kOk);
  rig.Sleep(3s);
  ASSERT_EQ(rig.store(1).map().OwnerOf(9)->id, PartitionId{2});
  EXPECT_TRUE(rig.Get(row.key).rows == std::vector{row});
}

TEST(GraphCluster, AnOperatorActivatesStoresMovesAShardAndEveryListenerHears) {
  ClusterRig rig(3, {.placement = {.partitions = 1, .activate_stores = false},
                     .replica = {.raft = {.snapshot_every = 2}}});
  rig.AddStore();
  rig.Sleep(2s);
  EXPECT_EQ(rig.store(4).map().StateOf(ServerId(4)), StoreState::kPending);
  EXPECT_EQ(rig.store(4).map().health(), placement::Health::kNotReady);
  const auto activate = [&](uint32_t number) {
    return rig.Administer({.kind = Order::Kind::kActivate, .store = ServerId(number)});
  };
  for (const uint32_t number : {1, 2, 3}) ASSERT_EQ(activate(number), Outcome::kOk);
  ASSERT_EQ(rig.Write(People(5)), Outcome::kOk);

  const Order move{Order::Kind::kMove, 0, PartitionId{1}, ServerId(1), ServerId(4)};
  EXPECT_EQ(rig.Administer(move), Outcome::kInvalid);
  EXPECT_EQ(activate(9), Outcome::kInvalid);
  EXPECT_EQ(rig.Administer({Order::Kind::kMove, 0, PartitionId{1}, ServerId(9), ServerId(1)}),
            Outcome::kInvalid);
  ASSERT_EQ(activate(4), Outcome::kOk);
  ASSERT_EQ(rig.Administer(move), Outcome::kOk);
  rig.Sleep(3s);
  EXPECT_EQ(rig.store(1).shard(PartitionId{1}), nullptr);
  EXPECT_THAT(rig.cluster.server(ServerId(1)).disk().Paths(),
              testing::Not(testing::Contains(testing::ContainsRegex("partition-1/(data|snap)"))));
  EXPECT_EQ(Names(rig, Scan(kPeople)).size(), 5);
  EXPECT_EQ(rig.heard.size(), 5);
}

TEST(GraphCluster, IdleStoresSendNoMoreMessagesForMorePartitions) {
  const auto heartbeats = [](uint32_t partitions) {
    ClusterRig rig(3, {.placement = {.partitions = partitions}});
    rig.Sleep(4s);
    int count = 0;
    rig.cluster.fabric().AddFilter({.matches = [&](const sim::Envelope& message) {
      count += message.label == "heartbeat" || message.label == "append-reply";
      return false;
    }});
    rig.Sleep(1s);
    rig.cluster.Shutdown();
    return count;
  };
  // Six links, two ways, and at most one message a tick.
  EXPECT_THAT(heartbeats(24), testing::AllOf(testing::Ge(40), testing::Le(6 * 2 * 21)));
}

TEST(GraphCluster, AStoreThatLostItsFilesIsNotLetBackIn) {
  ClusterRig rig(1, {.placement = {.min_stores = 1}});
  rig.AddStore();
  rig.Sleep(2s);
  sim::Machine& machine = rig.cluster.server(ServerId(2));
  machine.NewDiskQueue().Submit(
      [&] { ASSERT_OK(rocks::RemoveDirectory(machine.files(), "hgstore-metadata")); }, [] {});
  rig.Sleep(10ms);
  machine.Kill();
  machine.Release();
  rig.Sleep(1s);
  EXPECT_THAT(machine.halt_reason(), testing::HasSubstr("n2 is registered with another directory"));
}

// One store with two partitions, of which the second was split off. Some rows are only in its log.
const std::string kSampleStore = FAULTLINE_SOURCE_DIR "/tests/storage/graph/format-1";

TEST(GraphFormatOne, TheSampleIsReadFromItsDatabasesAndFromItsSnapshots) {
  for (const bool with_databases : {true, false}) {
    ClusterRig::Files files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(kSampleStore)) {
      const std::string path = entry.path().lexically_relative(kSampleStore);
      if (entry.is_directory() || (!with_databases && path.contains("/data-"))) continue;
      files[path] = ReadWholeFile(entry.path());
    }
    struct Tally final : Observer {
      void OnProbe(const Probe& probe) override { ++hits[probe.name()]; }
      std::map<std::string_view, int> hits;
    } tally;
    // With the seed that made the sample, the client would draw a session that is already in it.
    ClusterRig rig(1, {}, files, 2);
    for (const Mutation& person : People(8)) {
      EXPECT_EQ(rig.Get(person.key).rows, (std::vector<Row>{{person.key, person.value}}));
    }
    EXPECT_EQ(rig.Write(People(9)), Outcome::kOk);
    EXPECT_EQ(rig.store(1).map().partitions.size(), 2);
    EXPECT_EQ(tally.hits[with_databases ? "graph.database-reopened" : "graph.database-replaced"],
              2);
  }
}

}  // namespace
}  // namespace faultline::graph
