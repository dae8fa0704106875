// Every kind of stored record, with every field set, as version 1 wrote it.
#include <map>
#include <string>

#include <gmock/gmock.h>

#include "storage/placement/protocol.h"
#include "tests/storage/graph/engine_rig.h"
#include "tests/support/temporary_directory.h"

namespace faultline::graph {
namespace {

std::string SampleRecord(const std::string& name) {
  return ReadWholeFile(FAULTLINE_SOURCE_DIR "/tests/storage/graph/records-1/" + name);
}

const Key kSampleKey{Table::kOlap, 1, 2, "name"};
const Aim kSampleAim{3, {ServerId(4)}, {ServerId(5)}};
const Estate kSampleEstate{6, 7, 8, {9}};

// Session 10 was told MISMATCH for its write 11.
Row SampleSession(const std::string& name) {
  return {{Table::kUnknown, kReservedGraph, 0, "session:" + EncodeCount(10)}, SampleRecord(name)};
}

Write SampleWrite() {
  Write write{12, 13, {10, 11, 14}};
  using enum Action;
  for (const Action action : {kPut, kDelete, kSingleDelete, kAdd, kAppend, kExpect, kDeletePrefix,
                              kDeleteRange, kFreeze, kThaw, kCompact}) {
    write.call.mutations.push_back({action, kSampleKey, "value"});
  }
  return write;
}

TEST(GraphRecordsOne, EachCommand) {
  const std::map<std::string, Command> commands = {
      {"write", SampleWrite()},
      {"expire", Expire{15, {kSampleKey}}},
      {"found", Found{{16, 17}}},
      {"aim", kSampleAim},
      {"fence", Fence{18, PartitionId{19}, 20}},
      {"import", Import{kSampleKey, {{kSampleKey, "value"}}, true, 21, {22, 23}, kSampleEstate}},
      {"clean", Clean{PartitionId{24}, 25}},
      {"absorb", Absorb{47, {kSampleKey, {{kSampleKey, "value"}}, true, 21, {22, 23}}}},
      {"partial-write", PartialWrite{{48, 49}, {12, 13, {10, 11, 14}}}}};
  EXPECT_EQ(commands.size(), std::variant_size_v<Command>);
  for (const auto& [name, command] : commands) {
    EXPECT_TRUE(DecodeRecord<Command>(kPartitionVersion, SampleRecord(name)) == command) << name;
  }
}

TEST(GraphRecordsOne, AStatusAnElementAndAMap) {
  const Status status{raft::LogIndex(26),
                      {27, {28, 29}, PartitionId{30}, {31, 32}, kSampleKey, kSampleAim},
                      kSampleEstate};
  EXPECT_TRUE(DecodeRecord<Status>(kPartitionVersion, SampleRecord("status")) == status);

  const Element element{"label", {{"name", "value"}}, 33};
  EXPECT_TRUE(Element::Decode(SampleRecord("element")) == element);

  const placement::Partition partition{.id = PartitionId{1},
                                       .range = {34, 35},
                                       .epoch = 36,
                                       .phase = placement::Phase::kImporting,
                                       .partner = PartitionId{1},
                                       .founders = {ServerId(37)},
                                       .revision = 38,
                                       .voters = {ServerId(39)},
                                       .joining = ServerId(40),
                                       .leaving = ServerId(41),
                                       .retiring = ServerId(42)};
  const placement::Map map{
      43, true, {{ServerId(44), 45, 46, placement::StoreState::kTombstone}}, {partition}};
  EXPECT_TRUE(placement::DecodeMap(SampleRecord("map")) == map);
}

TEST(GraphRecordsOne, ASessionAnswersItsRetry) {
  // A merge left the second, which is for codes 2 and 3 alone.
  for (const char* name : {"session", "marked-session"}) {
    EngineRig rig;
    rig.Apply(Import{{}, {SampleSession(name)}, true, SampleWrite().epoch, placement::kAllCodes});
    EXPECT_EQ(rig.Apply(PartialWrite{{2, 4}, SampleWrite()}), Outcome::kMismatch) << name;
  }
}

}  // namespace
}  // namespace faultline::graph
