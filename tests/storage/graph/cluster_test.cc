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

TEST(GraphCluster, AThawThatAMergeAndASplitOvertakeStillThawsBothSides) {
  ClusterRig rig(1, {.placement = {.partitions = 2, .min_stores = 1}});
  const Key everywhere{.graph = 1, .code = kEveryOwner};
  ASSERT_EQ(rig.Write({{Action::kFreeze, everywhere}}), Outcome::kOk);
  // The lower side's piece is sent first. All the others are lost, until there is a third
  // partition.
  int requests = 0;
  rig.cluster.fabric().AddFilter({.matches = [&](const sim::Envelope& message) {
    return message.label == kRequestLabel && ++requests > 1 &&
           rig.store(1).map().OwnerOf(32'768)->id != PartitionId{3};
  }});
  for (const auto& [kind, delay] :
       {std::pair(Order::Kind::kMerge, 1s), {Order::Kind::kSplit, 3s}}) {
    rig.cluster.server(ServerId(1)).clock().After(delay, [&rig, order = Order{kind, 32'768}] {
      EXPECT_EQ(rig.store(1).driver()->Submit(order), placement::Ruling::kAccepted);
    });
  }
  ASSERT_EQ(rig.Write({{Action::kThaw, everywhere}}), Outcome::kOk);
  EXPECT_EQ(rig.Write(People(10)), Outcome::kOk);
  rig.cluster.Shutdown();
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
      if (entry.is_directory() || (!with_databases && path.find("/data-") != path.npos)) continue;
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
