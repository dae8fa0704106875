#include <functional>
#include <map>
#include <set>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/storage/graph/engine_rig.h"

namespace faultline::graph {
namespace {

Mutation PutOf(Key key, std::string value) {
  return {Action::kPut, std::move(key), std::move(value)};
}

// Few and short, so that they collide, are prefixes of each other, and meet the extreme bytes.
std::string DrawName(Random& random) {
  std::string name;
  for (uint64_t left = random.Below(3); left > 0; --left) {
    name += std::string_view("\0a\xff", 3)[random.Below(3)];
  }
  return name;
}

Key DrawKey(Random& random) {
  constexpr std::array<Code, 3> kSomeCodes = {0, 0x6161, 65'534};
  Key key{.table = Table::kIndex, .graph = static_cast<GraphId>(255 + random.Below(2))};
  key.code = random.Pick(kSomeCodes);
  key.name = DrawName(random);
  return key;
}

using NaiveRows = std::map<std::tuple<GraphId, std::string, Code>, std::string>;

void MutateNaively(NaiveRows& rows, const Mutation& mutation) {
  const Key& key = mutation.key;
  const auto place = std::tuple(key.graph, key.name, key.code);
  if (mutation.action == Action::kPut) rows[place] = mutation.value;
  if (mutation.action == Action::kAppend) rows[place] += mutation.value;
  if (mutation.action == Action::kDelete) rows.erase(place);
  std::erase_if(rows, [&](const auto& row) {
    const auto& [graph, name, code] = row.first;
    return graph == key.graph && (key.code == kEveryOwner || code == key.code) &&
           ((mutation.action == Action::kDeletePrefix && name.starts_with(key.name)) ||
            (mutation.action == Action::kDeleteRange && key.name <= name && name < mutation.value));
  });
}

std::vector<Row> SelectNaively(const NaiveRows& rows, const Selection& wanted) {
  std::vector<Row> selected;
  for (const auto& [place, value] : rows) {
    const auto& [graph, name, code] = place;
    const auto& [low, high] = std::tie(wanted.low, wanted.high);
    if (graph != wanted.graph || code < wanted.codes.first || code >= wanted.codes.end ||
        !name.starts_with(wanted.prefix) || (low && name < low->name) ||
        (high && name > high->name) || (low && !low->inclusive && name == low->name) ||
        (high && !high->inclusive && name == high->name)) {
      continue;
    }
    selected.push_back({{Table::kIndex, graph, code, name}, value});
  }
  if (wanted.backward) std::ranges::reverse(selected);
  return selected;
}

void MutateBoth(EngineRig& rig, NaiveRows& naive, Random& random) {
  using enum Action;
  constexpr std::array kActions = {kPut, kPut,    kPut,    kPut,    kPut,          kPut,
                                   kPut, kAppend, kAppend, kDelete, kDeletePrefix, kDeleteRange};
  std::vector<Mutation> batch(random.Between(1, 5));
  for (Mutation& mutation : batch) {
    mutation = {random.Pick(kActions), DrawKey(random), DrawName(random)};
    if (mutation.action >= kDeletePrefix && random.OneIn(4)) mutation.key.code = kEveryOwner;
    MutateNaively(naive, mutation);
  }
  RC_ASSERT(rig.Mutate(batch) == Outcome::kOk);
}

RC_GTEST_PROP(EngineModel, PagedScansMatchANaiveMapAsOfTheirFirstPage, (uint64_t seed)) {
  Random random(seed);
  EngineRig rig;
  NaiveRows naive;
  rig.Apply(Found{placement::kAllCodes});
  for (int round = 0; round < 6; ++round) {
    for (int i = 0; i < 4; ++i) MutateBoth(rig, naive, random);
    ScanCall scan{{.table = Table::kIndex, .graph = DrawKey(random).graph}};
    Selection& wanted = scan.selection;
    scan.max_rows = static_cast<uint32_t>(random.Between(1, 3));
    wanted.backward = random.OneIn(2);
    if (random.OneIn(2)) wanted.prefix = DrawName(random);
    if (random.OneIn(3)) wanted.low = {DrawName(random), random.OneIn(2)};
    if (random.OneIn(3)) wanted.high = {DrawName(random), random.OneIn(2)};
    if (random.OneIn(3)) wanted.codes = {1, 65'534};
    const std::vector<Row> expected = SelectNaively(naive, wanted);

    std::vector<Row> seen;
    do {
      const Reply page = Must(rig.TryRead(scan));
      RC_ASSERT(page.outcome == Outcome::kOk && page.rows.size() <= scan.max_rows);
      seen.insert(seen.end(), page.rows.begin(), page.rows.end());
      if (!seen.empty()) scan.after = seen.back().key;
      scan.cursor = page.cursor;
      MutateBoth(rig, naive, random);
      if (random.OneIn(8)) rig.Mutate({{Action::kCompact}});
    } while (scan.cursor != 0);
    RC_ASSERT(seen == expected);
  }
  // The digest that was kept up write by write is the one that reading every row gives.
  const uint64_t digest = rig.digest();
  Must(rig.Snapshot());
  rig.Restart();
  RC_ASSERT(rig.digest() == digest);
}

class Engines : public testing::Test, public EngineRig {
 protected:
  Engines() { Apply(Found{placement::kAllCodes}); }

  const Key low{Table::kTask, 1, 10, "low"};
  const Key high{Table::kOlap, 1, 60'000, "high"};
};

TEST_F(Engines, ABatchThatFailsChangesNothingAndItsRetryFailsAlike) {
  const Write write =
      NextWrite({PutOf(low, "1"), {Action::kFreeze, low}, {Action::kExpect, high, "x"}});
  EXPECT_EQ(Apply(write), Outcome::kMismatch);
  EXPECT_EQ(Get(low), "");
  EXPECT_THAT(status().estate.frozen, testing::IsEmpty());
  EXPECT_EQ(Apply(Write{1, 100, {2, 1, 0, {PutOf(high, "x")}}}), Outcome::kOk);
  EXPECT_EQ(Apply(write), Outcome::kMismatch);
}

TEST_F(Engines, CountsAddOnceAndOnlyToCounts) {
  const Write add =
      NextWrite({{Action::kAdd, low, EncodeCount(2)}, {Action::kAdd, low, EncodeCount(3)}});
  Apply(add);
  Apply(add);
  EXPECT_EQ(DecodeCount(Get(low)), 5);
  EXPECT_EQ(Mutate({PutOf(high, "text"), {Action::kAdd, high, EncodeCount(1)}}), Outcome::kInvalid);
  const std::string most(kMaxValueBytes, 'x');
  EXPECT_EQ(Mutate({PutOf(high, most), {Action::kAppend, high, "x"}}), Outcome::kTooLarge);
}

TEST_F(Engines, AForgottenSessionIsToldFromANewOne) {
  const auto append = [&](uint64_t session, uint64_t seen) {
    return Apply(
        Write{1, 2, {session, 1, seen, {{Action::kAppend, low, std::to_string(session)}}}});
  };
  for (const uint64_t session : {1, 2, 3}) EXPECT_EQ(append(session, 0), Outcome::kOk);
  EXPECT_EQ(append(1, 0), Outcome::kSessionExpired);
  EXPECT_EQ(append(2, 0), Outcome::kOk);
  EXPECT_EQ(append(4, status().estate.writes), Outcome::kOk);
  EXPECT_EQ(Get(low), "1234");
}

TEST_F(Engines, ExpiryDeletesOnlyWhatIsStillExpired) {
  const Key renewed = VertexKey(1, "renewed");
  const Key lapsed = VertexKey(1, "lapsed");
  const std::string mortal = Element{"v", {}, 100}.Encode();
  Mutate({PutOf(renewed, mortal), PutOf(lapsed, mortal)});
  EXPECT_THAT(Must(engine->FindExpired(100, {}, 10)).expire.keys, testing::IsEmpty());
  EXPECT_THAT(Must(TryRead(GetCall{{lapsed}, 101})).rows, testing::IsEmpty());
  const Expire expire = Must(engine->FindExpired(101, {}, 10)).expire;
  Mutate({PutOf(renewed, Element{"v", {}, 200}.Encode())});
  Apply(expire);
  EXPECT_NE(Get(renewed), "");
  EXPECT_EQ(Get(lapsed), "");
}

TEST_F(Engines, ASplitHandsOverRowsAndSessionsOnce) {
  const Write early = NextWrite({PutOf(low, "a"), {Action::kAppend, high, "b"}});
  Apply(early);
  Apply(Fence{1, PartitionId{2}, 30'000});
  EXPECT_EQ(Apply(early), Outcome::kNotLocal);
  EXPECT_EQ(Must(TryRead(GetCall{{high}})).outcome, Outcome::kNotLocal);
  EXPECT_FALSE(Must(engine->Export(PartitionId{3}, std::nullopt, 1)));

  EngineRig heir;
  while (heir.status().descriptor.epoch == 0) {
    const Import import =
        *Must(engine->Export(PartitionId{2}, heir.status().descriptor.position, 1));
    EXPECT_EQ(heir.Apply(import), Outcome::kOk);
    EXPECT_EQ(heir.Apply(import), Outcome::kNotLocal);
  }
  EXPECT_EQ(heir.status().descriptor.range, (CodeRange{30'000, 65'535}));
  EXPECT_EQ(heir.Apply(Write{2, 100, {1, 1, 0, {early.call.mutations[1]}}}), Outcome::kOk);
  EXPECT_EQ(heir.Get(high), "b");

  while (status().descriptor.heir != placement::kNoPartition) Apply(Clean{PartitionId{2}, 1});
  EXPECT_EQ(Get(low), "a");
  for (const std::string& piece : Must(Snapshot()))
    EXPECT_EQ(piece.find("high"), std::string::npos);
}

// Two neighbours, which meet at code 30,000.
class Merges : public testing::Test {
 protected:
  Merges() {
    lower.Apply(Found{kLower});
    upper.Apply(Found{kUpper});
  }

  void Merge(size_t page_rows) {
    upper.Apply(Fence{1, PartitionId{1}, kUpper.first});
    while (lower.status().descriptor.epoch == 1) {
      const auto after = lower.status().descriptor.position;
      const Absorb absorb{1, *Must(upper.engine->Export(PartitionId{1}, after, page_rows))};
      ASSERT_EQ(lower.Apply(absorb), Outcome::kOk);
      ASSERT_EQ(lower.Apply(absorb), Outcome::kNotLocal);
    }
  }
  static Write Append(uint64_t epoch, uint64_t session, const Key& key, uint64_t limit = 100) {
    return {epoch, limit, {session, 1, 0, {{Action::kAppend, key, std::to_string(session)}}}};
  }

  static constexpr CodeRange kLower{0, 30'000};
  static constexpr CodeRange kUpper{30'000, placement::kCodes};
  const Key low{Table::kTask, 1, 10, "low"};
  const Key high{Table::kTask, 1, 60'000, "high"};
  EngineRig lower;
  EngineRig upper;
};

TEST_F(Merges, EachSideOfABatchAppliesOnceWhicheverHadArrived) {
  for (const uint64_t session : {1, 3}) lower.Apply(Append(1, session, low));
  for (const uint64_t session : {2, 3}) upper.Apply(Append(1, session, high));
  Merge(2);
  EXPECT_EQ(lower.status().descriptor, (Descriptor{3, placement::kAllCodes}));
  EXPECT_EQ(lower.status().estate, (Estate{.writes = 2, .sessions = 3}));
  for (const uint64_t session : {1, 2, 3, 4, 4}) {
    EXPECT_EQ(lower.Apply(PartialWrite{kLower, Append(3, session, low)}), Outcome::kOk);
    EXPECT_EQ(lower.Apply(PartialWrite{kUpper, Append(3, session, high)}), Outcome::kOk);
  }
  EXPECT_EQ(lower.Get(low), "1324");
  EXPECT_EQ(lower.Get(high), "2314");
}

TEST_F(Merges, WhatOneSideHadForgottenIsNotTakenForNew) {
  lower.Apply(Append(1, 1, low));
  for (const uint64_t session : {1, 2, 3}) upper.Apply(Append(1, session, high, 2));
  Merge(100);
  EXPECT_EQ(lower.Apply(PartialWrite{kUpper, Append(3, 1, high)}), Outcome::kSessionExpired);
  EXPECT_EQ(lower.Get(high), "123");
}

TEST_F(Merges, APartOfABatchDeletesOnlyWithinItsCodesAndEitherSideFreezes) {
  lower.Mutate({PutOf(low, "a")});
  upper.Mutate({PutOf(high, "b"), {Action::kFreeze, {.graph = 2, .code = kEveryOwner}}});
  Merge(1);
  lower.Apply(PartialWrite{kUpper, {3, 100, {2, 1, 0, ClearGraph(1)}}});
  EXPECT_EQ(lower.Get(low) + lower.Get(high), "a");
  EXPECT_THAT(lower.status().estate.frozen, testing::ElementsAre(2));
}

TEST_F(Engines, NothingSurvivesButByAFlushAndASnapshotMakesOne) {
  Mutate({PutOf(low, "a")});
  Must(Snapshot());
  Mutate({PutOf(low, "b")});
  Random random(1);
  disk.LosePower(random);
  Restart();
  EXPECT_EQ(status().applied, raft::LogIndex(2));
  EXPECT_EQ(Get(low), "a");
}

TEST_F(Engines, OneWithNoRowsHasNoFilesUntilASnapshotNeedsItsStatus) {
  EXPECT_EQ(Get(low), "");
  EXPECT_THAT(disk.Paths(), testing::IsEmpty());
  const Status founded = status();
  const std::vector<std::string> pieces = Must(Snapshot());
  EngineRig peer;
  ASSERT_OK(peer.Restore(pieces, founded.applied));
  for (EngineRig* rig : {static_cast<EngineRig*>(this), &peer}) {
    rig->Restart();
    EXPECT_TRUE(rig->status() == founded);
  }
}

TEST_F(Engines, ATableFirstWrittenAfterARestartIsKeptBesideTheOthers) {
  for (const Key& key : {high, low}) {
    EXPECT_EQ(Get(key), "");
    Mutate({PutOf(key, key.name)});
    Must(Snapshot());
    Restart();
  }
  EXPECT_EQ(Get(low) + Get(high), "lowhigh");
}

TEST_F(Engines, RocksDbCompactsWhenGivenItsTurn) {
  const auto tables = [&] {
    return std::ranges::count_if(disk.Paths(),
                                 [](const auto& path) { return path.ends_with(".sst"); });
  };
  for (const char* value : {"a", "b"}) {
    Mutate({PutOf(low, value)});
    Must(Snapshot());
  }
  EXPECT_EQ(tables(), 4);
  uint64_t compactions = 0;
  for (Engine::Report report = engine->TakeReport(); report.compaction_due;) {
    ASSERT_OK(engine->RunCompaction());
    report = engine->TakeReport();
    compactions += report.activity.compactions;
  }
  EXPECT_EQ(compactions, 2);
  Mutate({PutOf(low, "c"), {Action::kCompact}});
  EXPECT_EQ(tables(), 2) << testing::PrintToString(disk.Paths());
  EXPECT_EQ(Get(low), "c");
}

void Spoil(sim::Disk& disk, std::string_view text) {
  for (const std::string& path : disk.Paths()) {
    const size_t place = disk.Peek(path)->find(text);
    if (place != std::string::npos) disk.Overwrite(path, place, "?");
  }
}

TEST_F(Engines, DamageIsNeverServedAndTheDatabaseIsDropped) {
  Mutate({PutOf(low, "precious")});
  Must(Snapshot());
  Spoil(disk, "precious");
  EXPECT_TRUE(absl::IsDataLoss(TryRead(GetCall{{low}}).status()));
  EXPECT_FALSE(TryApply(Found{}).ok());
  Restart();
  EXPECT_EQ(status().applied, raft::LogIndex(0));
}

TEST_F(Engines, ATableWithGarbledPropertiesIsDroppedBeforeRocksDbParsesThem) {
  Must(Snapshot());
  for (const std::string& path : disk.Paths()) {
    // The meta-index has one entry, of three lengths and this name. Before it come the properties'
    // trailer, and before that their last word, whose top bit announces a hash index.
    const size_t name = disk.Peek(path)->rfind("rocksdb.properties");
    if (name != std::string::npos) disk.Overwrite(path, name - 3 - 5 - 6, std::string(6, '\xff'));
  }
  Restart();
  EXPECT_EQ(status().applied, raft::LogIndex(0));
}

TEST(EngineScans, FailAtADamagedTableThatIsNotTheFirstOfItsLevel) {
  for (const bool backward : {false, true}) {
    EngineRig rig;
    rig.Apply(Found{placement::kAllCodes});
    // Tables that do not overlap move down a level as they are.
    for (const std::string name : {"a", "b", "c", "d"}) {
      rig.Mutate({PutOf({Table::kTask, 1, 0, name}, "value of " + name)});
      Must(rig.Snapshot());
    }
    while (rig.engine->TakeReport().compaction_due) ASSERT_OK(rig.engine->RunCompaction());
    Spoil(rig.disk, "value of b");
    const ScanCall scan{{.table = Table::kTask, .graph = 1, .backward = backward}, {}, 10};
    EXPECT_TRUE(absl::IsDataLoss(rig.TryRead(scan).status())) << backward;
  }
}

TEST_F(Engines, ASecondOpenOfTheDirectoryIsRefused) {
  Must(Snapshot());
  EXPECT_TRUE(absl::IsFailedPrecondition(Engine(*files, "shard", {}).Open()));
}

// Cuts the power in the call with a given number.
struct FuseHost final : sim::InstantDiskHost {
  bool Wait(Duration /*duration*/) override {
    if (--calls_left != 0) return true;
    disk->LosePower(random);
    return false;
  }

  sim::Disk* disk = nullptr;
  int64_t calls_left = 0;
  Random random{1};
};

// Returns the digests that a power loss in each call of `work` leaves, and 0 for no database.
std::set<uint64_t> DigestsAfterPowerLosses(const std::function<absl::Status(EngineRig&)>& work) {
  std::set<uint64_t> digests;
  for (int64_t call = 1;; ++call) {
    FuseHost host;
    EngineRig rig(&host);
    rig.Apply(Found{placement::kAllCodes});
    Must(rig.Snapshot());
    host.disk = &rig.disk;
    host.calls_left = call;
    host.random = Random(call);
    work(rig).IgnoreError();
    const bool blown = host.calls_left <= 0;
    host.calls_left = 0;
    rig.Restart();
    digests.insert(rig.digest());
    if (!blown) return digests;
  }
}

TEST_F(Engines, APowerLossInAFlushOrARestoreLeavesTheOldStateOrTheNew) {
  const uint64_t before = digest();
  const Write write = NextWrite({PutOf(low, "a"), PutOf(high, "b")});
  Apply(write);
  const std::vector<std::string> pieces = Must(Snapshot());

  std::set<uint64_t> flushed = DigestsAfterPowerLosses([&](EngineRig& rig) {
    FAULTLINE_RETURN_IF_ERROR(rig.TryApply(write).status());
    return rig.Snapshot().status();
  });
  // RocksDB is free to refuse a torn manifest, and then the log rebuilds the state.
  flushed.erase(0);
  EXPECT_THAT(flushed, testing::UnorderedElementsAre(before, digest()));
  EXPECT_THAT(DigestsAfterPowerLosses(
                  [&](EngineRig& rig) { return rig.Restore(pieces, raft::LogIndex(2)); }),
              testing::UnorderedElementsAre(before, digest()));
  EXPECT_TRUE(absl::IsInvalidArgument(Restore(pieces, raft::LogIndex(3))));
}

}  // namespace
}  // namespace faultline::graph
