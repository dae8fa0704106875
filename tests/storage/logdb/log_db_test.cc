// The contract of each call, on healthy files.
#include "storage/logdb/log_db.h"

#include "tests/storage/logdb/real_store.h"

namespace faultline::logdb {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

using Calls = RealStore;

TEST_F(Calls, ANewStoreTakesAnyFirstIndexOnce) {
  ExpectExactlySamples(*db, 1, 1);
  ASSERT_OK(SetMarker(*db, "term", "1"));
  Reopen();
  ASSERT_OK(AppendOne(*db, 0, {SampleTag(0), SamplePayload(0)}));
  EXPECT_CODE(AppendOne(*db, 2, {}), kInvalidArgument);
  ASSERT_OK(db->DeleteFrom(0));
  Reopen();
  EXPECT_CODE(AppendOne(*db, 1, {}), kInvalidArgument);
  ExpectExactlySamples(*db, 0, 0);
}

TEST_F(Calls, EntriesSpanSegmentsAndSurviveReopening) {
  AppendEach(10);
  ASSERT_OK(AppendSamples(*db, 7));
  EXPECT_THAT(db->segments(), SizeIs(3));
  ExpectExactlySamples(*db, 1, 18);
  Reopen();
  ExpectExactlySamples(*db, 1, 18);
  ExpectSamples(*db, 4, 6);
  EXPECT_EQ(Must(db->ReadTag(9)), SampleTag(9));
  EXPECT_THAT(db->findings(), IsEmpty());
}

TEST_F(Calls, BatchesThatGoPastThePageCacheMixWithThoseThatDoNot) {
  options = {.uncached_bytes = 1000};
  Reopen();
  for (const uint64_t count : {40, 1, 40, 40, 1}) ASSERT_OK(AppendSamples(*db, count));
  ExpectExactlySamples(*db, 1, 123);
  Reopen();
  ExpectExactlySamples(*db, 1, 123);
  EXPECT_THAT(db->findings(), IsEmpty());
}

TEST_F(Calls, AVisitorCanStop) {
  AppendEach(10);
  std::vector<uint64_t> seen;
  ASSERT_OK(db->Read(3, 11, [&](uint64_t index, const Entry&) {
    seen.push_back(index);
    return index < 4;
  }));
  EXPECT_THAT(seen, ElementsAre(3, 4));
}

TEST_F(Calls, IndexesOutsideTheLogAreRefused) {
  AppendEach(6);
  ASSERT_OK(db->DeleteUpTo(2));
  EXPECT_CODE(ReadPayload(*db, 2).status(), kOutOfRange);
  EXPECT_CODE(ReadPayload(*db, 7).status(), kOutOfRange);
  EXPECT_CODE(db->ReadTag(UINT64_MAX).status(), kOutOfRange);
  EXPECT_CODE(db->DeleteUpTo(7), kOutOfRange);
  EXPECT_CODE(db->DeleteUpTo(UINT64_MAX), kOutOfRange);
  EXPECT_CODE(db->DeleteFrom(2), kOutOfRange);
  EXPECT_CODE(db->Repair(7, {}), kOutOfRange);
  EXPECT_CODE(db->Reset(kMaxIndex + 1), kInvalidArgument);
  EXPECT_OK(db->DeleteUpTo(1));
  EXPECT_OK(db->DeleteFrom(7));
  ExpectExactlySamples(*db, 3, 7);
}

TEST_F(Calls, DeletionsRemoveTheirFiles) {
  AppendEach(16);
  ASSERT_OK(db->DeleteUpTo(4));
  ASSERT_OK(db->DeleteFrom(11));
  EXPECT_THAT(Must(files.List(directory.path())),
              ElementsAre("00000000000000000005-2.idx", "00000000000000000005-2.log",
                          "00000000000000000009-3.idx", "00000000000000000009-3.log",
                          "marker-a.mak", "marker-b.mak"));
  Reopen();
  ExpectExactlySamples(*db, 5, 11);
}

TEST_F(Calls, DeleteFromFreesTheRestOfASegment) {
  ASSERT_OK(AppendSamples(*db, 200));
  ASSERT_OK(db->DeleteFrom(3));
  EXPECT_EQ(std::filesystem::file_size(PlaceOf(2).log), 4096);
  EXPECT_EQ(std::filesystem::file_size(PlaceOf(2).index), 4096);
}

TEST_F(Calls, ResetStartsAnEmptyLogAnywhereWithItsMarkers) {
  for (const uint64_t start : {100, 102, 7}) {
    AppendEach(6);
    const std::string value = std::to_string(start);
    const Marker marker{"snapshot", value};
    ASSERT_OK(db->Reset(start, {&marker, 1}));
    Reopen();
    ExpectExactlySamples(*db, start, start);
    EXPECT_EQ(db->ReadMarker("snapshot"), value);
    EXPECT_THAT(Must(files.List(directory.path())), SizeIs(2));
  }
}

TEST_F(Calls, MarkersKeepTheirLastValueAndTheirFilesStaySmall) {
  const std::string binary("\0\xff\n", 3);
  ASSERT_OK(SetMarker(*db, binary, ""));
  for (int i = 0; i <= 50; ++i) ASSERT_OK(SetMarker(*db, "term", std::to_string(i)));
  EXPECT_LT(std::filesystem::file_size(MarkerPath(0)), 1200);
  Reopen();
  EXPECT_EQ(db->ReadMarker("term"), "50");
  EXPECT_EQ(db->ReadMarker(binary), "");
  EXPECT_EQ(db->ReadMarker("vote"), std::nullopt);
}

TEST_F(Calls, AnIntegerMarkerIsEightLittleEndianBytes) {
  EXPECT_CODE(db->ReadIntegerMarker("term").status(), kNotFound);
  ASSERT_OK(db->WriteIntegerMarker("term", -2));
  ASSERT_OK(SetMarker(*db, "short", "1234567"));
  ASSERT_OK(SetMarker(*db, "long", "123456789"));
  Reopen();
  EXPECT_EQ(Must(db->ReadIntegerMarker("term")), -2);
  EXPECT_EQ(db->ReadMarker("term"), "\xfe\xff\xff\xff\xff\xff\xff\xff");
  EXPECT_CODE(db->ReadIntegerMarker("short").status(), kInvalidArgument);
  EXPECT_CODE(db->ReadIntegerMarker("long").status(), kInvalidArgument);
}

TEST_F(Calls, MarkersCanBeSwappedThroughTheirOwnViews) {
  ASSERT_OK(SetMarker(*db, "a", std::string(40, 'a')));
  ASSERT_OK(SetMarker(*db, "b", std::string(90, 'b')));
  const std::vector<Marker> swapped = {{"a", *db->ReadMarker("b")}, {"b", *db->ReadMarker("a")}};
  ASSERT_OK(db->WriteMarkers(swapped));
  EXPECT_EQ(db->ReadMarker("a"), std::string(90, 'b'));
  EXPECT_EQ(db->ReadMarker("b"), std::string(40, 'a'));
}

TEST_F(Calls, DestroyRemovesTheStoreAndNothingElse) {
  AppendEach(6);
  directory.Write("notes.log", "mine");
  EXPECT_CODE(LogDb::Destroy(files, directory.path()), kFailedPrecondition);
  db.reset();
  ASSERT_OK(LogDb::Destroy(files, directory.path()));
  EXPECT_THAT(Must(files.List(directory.path())), ElementsAre("notes.log"));
}

TEST_F(Calls, AReadOnlyStoreRefusesWrites) {
  AppendEach(2);
  options.read_only = true;
  Reopen();
  ExpectExactlySamples(*db, 1, 3);
  EXPECT_CODE(AppendSamples(*db, 1), kFailedPrecondition);
  EXPECT_CODE(SetMarker(*db, "term", "1"), kFailedPrecondition);
  EXPECT_CODE(db->DeleteFrom(1), kFailedPrecondition);
  EXPECT_CODE(LogDb::Open(files, directory.Path("absent"), options).status(), kNotFound);
  EXPECT_FALSE(std::filesystem::exists(directory.Path("absent")));
}

}  // namespace
}  // namespace faultline::logdb
