// Each test lists every state that a power loss can leave, which shows a rule and its limit.

#include <set>
#include <string>

#include <gmock/gmock.h>

#include "core/env/buffered_writer.h"
#include "tests/sim/disk/rig.h"

namespace faultline::sim {
namespace {

using testing::Contains;
using testing::Each;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

TEST(Layers, EachCrashReachesOneLayerDeeper) {
  Rig rig("ext4-ordered");
  const auto file = rig.DurableFile("f", "sync");
  BufferedWriter writer(*file, 4, 4);
  ASSERT_OK(writer.Append("pagebuf"));
  rig.disk.CrashProcess();
  EXPECT_EQ(rig.disk.Peek("f"), "syncpage");
  EXPECT_THAT(rig.Contents("f"), UnorderedElementsAre("sync", "syncpage"));

  ASSERT_OK(Must(rig.disk.Mount()->Open("f", OpenMode::kRead))->Sync());
  EXPECT_THAT(rig.Contents("f"), UnorderedElementsAre("syncpage"));
}

TEST(Tearing, AWriteTearsBetweenSectorsAndNeverWithinOne) {
  for (const DiskProfile& profile : DiskProfiles()) {
    Rig rig(profile.name);
    ASSERT_OK(rig.DurableFile("f", "aaaabbbb")->Write(2, "XXXX"));
    EXPECT_THAT(rig.Contents("f"),
                UnorderedElementsAre("aaaabbbb", "aaXXbbbb", "aaaaXXbb", "aaXXXXbb"));
  }
}

TEST(Tearing, LargerSectorsTearLess) {
  Rig rig({.sector_bytes = 4096});
  ASSERT_OK(rig.DurableFile("f", std::string(8192, 'a'))->Write(0, std::string(4096, 'b')));
  EXPECT_EQ(rig.Contents("f").size(), 2);
}

TEST(Tearing, TheHarshOptionGarblesSyncedNeighboursInTheDirtySectorOnly) {
  Rig rig({.sector_bytes = 4, .torn_sectors = true});
  ASSERT_OK(rig.DurableFile("f", "aaaabbbb")->Write(7, "X"));
  EXPECT_THAT(rig.Contents("f"),
              UnorderedElementsAre("aaaabbbb", "aaaabbbX", Not(testing::HasSubstr("b"))));
  EXPECT_THAT(rig.Contents("f"), Each(StartsWith("aaaa")));
}

TEST(Tearing, ThePaddingOfWriteLastIsAnAppendLikeAnyOther) {
  Rig rig({.sector_bytes = 2048});
  ASSERT_OK(rig.DurableFile("f", "old")->WriteLast(3, "new"));
  const auto padded = [](std::string bytes, size_t size) {
    bytes.resize(size, '.');
    return bytes;
  };
  const std::set<std::string> contents = rig.Contents("f");
  EXPECT_THAT(contents, IsSupersetOf({padded("old", 3), padded("old", 4096), padded("oldnew", 2048),
                                      padded("oldnew", 4096)}));
  EXPECT_THAT(contents, Contains(testing::AllOf(StartsWith("oldnew"), Not(testing::EndsWith(".")))))
      << "garbage in place of the zeros";
  EXPECT_THAT(contents, Each(StartsWith("old")));
}

TEST(Reordering, ASectorKeepsAnyVersionSinceItsSyncButNoneBefore) {
  Rig rig;
  const auto file = rig.DurableFile("f", "0000");
  ASSERT_OK(file->Write(0, "1111"));
  ASSERT_OK(file->Sync());
  ASSERT_OK(file->Write(0, "22"));
  ASSERT_OK(file->Write(1, "33"));
  EXPECT_THAT(rig.Contents("f"), UnorderedElementsAre("1111", "2211", "2331"));
}

TEST(Reordering, FilesAreIndependentAndASyncCoversOnlyItsOwn) {
  Rig rig("ext4-ordered");
  const auto first = rig.DurableFile("a", "0");
  const auto second = rig.DurableFile("b", "0");
  ASSERT_OK(first->Write(0, "1"));
  ASSERT_OK(second->Write(0, "1"));
  EXPECT_THAT(rig.Listings(), UnorderedElementsAre("a=0 b=0 ", "a=1 b=0 ", "a=0 b=1 ", "a=1 b=1 "));
  ASSERT_OK(second->Sync());
  EXPECT_THAT(rig.Listings(), UnorderedElementsAre("a=0 b=1 ", "a=1 b=1 "));
}

TEST(Reordering, PreallocatedSpaceReordersOnEveryProfile) {
  for (const DiskProfile& profile : DiskProfiles()) {
    Rig rig(profile.name);
    const auto file = rig.DurableFile("f", std::string(8, '\0'));
    ASSERT_OK(file->Write(0, "aaaa"));
    ASSERT_OK(file->Write(4, "bbbb"));
    EXPECT_THAT(rig.Contents("f"),
                UnorderedElementsAre("........", "aaaa....", "....bbbb", "aaaabbbb"));
  }
}

std::set<std::string> AfterAnAppend(std::string_view profile) {
  Rig rig(profile);
  FAULTLINE_ASSERT(rig.DurableFile("f", "old1old2")->Write(8, "aaaabbbb").ok());
  std::set<std::string> tails;
  for (const std::string& content : rig.Contents("f")) {
    EXPECT_THAT(content, StartsWith("old1old2"));
    tails.insert(content.substr(8));
  }
  return tails;
}

TEST(SizeBeforeData, OrderedExt4KeepsAPrefix) {
  EXPECT_THAT(AfterAnAppend("ext4-ordered"), UnorderedElementsAre("", "aaaa", "aaaabbbb"));
}

TEST(SizeBeforeData, XfsAndBtrfsExposeZerosButNoGarbage) {
  for (const char* profile : {"xfs", "btrfs"}) {
    EXPECT_THAT(AfterAnAppend(profile), UnorderedElementsAre("", "....", "aaaa", "........",
                                                             "aaaa....", "....bbbb", "aaaabbbb"));
  }
}

TEST(SizeBeforeData, TheWeakProfilesExposeZerosNoiseAndOldRecords) {
  for (const char* profile : {"weakest-posix", "ext4-writeback"}) {
    const std::set<std::string> tails = AfterAnAppend(profile);
    EXPECT_THAT(tails, IsSupersetOf({"", "....bbbb", "old1old2", "aaaaold2"}));
    EXPECT_EQ(tails.size(), 1 + 4 + 4 * 4);
  }
}

TEST(SizeBeforeData, ADeletedFileShowsThroughOnceItsRemovalIsDurable) {
  Rig rig;
  rig.DurableFile("deleted", "past");
  const auto file = rig.DurableFile("f", "");
  ASSERT_OK(rig.files->Remove("deleted"));
  ASSERT_OK(file->Write(0, "next"));
  EXPECT_THAT(rig.Contents("f"), Not(Contains("past")));
  ASSERT_OK(rig.files->SyncDirectory("."));
  EXPECT_THAT(rig.Contents("f"), Contains("past"));
}

TEST(SizeBeforeData, AHoleIsAlwaysZeros) {
  Rig rig;
  ASSERT_OK(rig.DurableFile("f", "ab")->Truncate(6));
  EXPECT_THAT(rig.Contents("f"), UnorderedElementsAre("ab", "ab...."));
}

TEST(SizeBeforeData, ALongRunOfZerosHasFewStates) {
  Rig rig({.profile = FindDiskProfile("xfs")});
  ASSERT_OK(rig.DurableFile("f", "")->Write(0, std::string(1 << 20, '\0')));
  EXPECT_THAT(rig.Outcomes([](const Disk& left) { return std::to_string(left.Peek("f")->size()); }),
              UnorderedElementsAre("0", "512", "1048576"));
}

TEST(Truncation, OnlyTheWeakestProfileCanKeepTheLengthAndLoseTheBytes) {
  for (const DiskProfile& profile : DiskProfiles()) {
    Rig rig(profile.name);
    ASSERT_OK(rig.DurableFile("f", "aaaabbbb")->Truncate(4));
    std::set<std::string> expected{"aaaa", "aaaabbbb"};
    if (profile.name == "weakest-posix") expected.insert("aaaa....");
    EXPECT_EQ(rig.Contents("f"), expected) << profile.name;
  }
}

TEST(Truncation, RewritingInPlaceCanLeaveNothing) {
  Rig rig("ext4-ordered");
  rig.DurableFile("f", "old");
  ASSERT_OK(WriteFile(*rig.files, "f", "new!"));
  EXPECT_THAT(rig.Contents("f"), UnorderedElementsAre("old", "", "new!"));
}

TEST(Names, ARenameMayBeUndoneButIsNeverHalfDone) {
  Rig rig;
  rig.DurableFile("a", "new");
  rig.DurableFile("b", "old");
  ASSERT_OK(rig.files->Rename("a", "b"));
  ASSERT_OK(WriteFile(*rig.files, "a", ""));
  EXPECT_THAT(rig.Listings(), UnorderedElementsAre("a=new b=old ", "b=new ", "a= b=new "));
  ASSERT_OK(rig.files->SyncDirectory("."));
  EXPECT_THAT(rig.Listings(), UnorderedElementsAre("a= b=new "));
}

TEST(Names, SurviveAsAPrefixOrAsAnySubset) {
  for (const DiskProfile& profile : DiskProfiles()) {
    Rig rig(profile.name);
    rig.DurableFile("a", "");
    ASSERT_OK(WriteFile(*rig.files, "b", ""));
    ASSERT_OK(rig.files->Remove("a"));
    std::set<std::string> expected{"a= ", "a= b= ", "b= "};
    if (profile.name == "weakest-posix" || profile.name == "btrfs") expected.insert("");
    EXPECT_EQ(rig.Listings(), expected) << profile.name;
  }
}

TEST(Names, ADirectorySyncCoversNeitherItsParentNorItsFilesContent) {
  Rig rig;
  ASSERT_OK(rig.files->CreateDirectory("d"));
  ASSERT_OK(WriteAndSyncFile(*rig.files, "d/f", "0"));
  ASSERT_OK(Must(rig.files->Open("d/f", OpenMode::kWrite))->Write(0, "1"));
  ASSERT_OK(rig.files->SyncDirectory("d"));
  EXPECT_THAT(rig.Listings(), UnorderedElementsAre("", "d/f=0 ", "d/f=1 "));
  ASSERT_OK(rig.files->SyncDirectory("."));
  EXPECT_THAT(rig.Listings(), UnorderedElementsAre("d/f=0 ", "d/f=1 "));
}

TEST(Names, AFileSyncPersistsItsCreationOnRealFileSystemsButNeverItsRename) {
  for (const DiskProfile& profile : DiskProfiles()) {
    Rig rig(profile.name);
    ASSERT_OK(rig.files->CreateDirectory("d"));
    ASSERT_OK(WriteAndSyncFile(*rig.files, "d/a", "x"));
    ASSERT_OK(rig.files->Rename("d/a", "d/b"));
    ASSERT_OK(Must(rig.files->Open("d/b", OpenMode::kWrite))->Sync());
    std::set<std::string> expected{"d/a=x ", "d/b=x "};
    if (profile.name == "weakest-posix") expected.insert("");
    EXPECT_EQ(rig.Listings(), expected) << profile.name;
  }
}

TEST(Names, OrderedExt4FlushesAFileThatReplacesAnotherAndNoOther) {
  Rig rig("ext4-ordered");
  rig.DurableFile("old", "old");
  ASSERT_OK(rig.DurableFile("a", "")->Write(0, "new"));
  ASSERT_OK(rig.files->Rename("a", "b"));
  EXPECT_THAT(rig.Contents("b"), UnorderedElementsAre("absent", "", "new"));
  ASSERT_OK(rig.files->Rename("b", "old"));
  EXPECT_THAT(rig.Contents("old"), UnorderedElementsAre("old", "new"));
}

TEST(Names, DirectoriesThatSwapPlacesNeverFormALoop) {
  Rig rig;
  ASSERT_OK(rig.files->CreateDirectory("a"));
  ASSERT_OK(rig.files->CreateDirectory("a/b"));
  rig.DurableFile("a/b/f", "");
  ASSERT_OK(rig.files->SyncDirectory("a"));
  ASSERT_OK(rig.files->SyncDirectory("a/b"));
  ASSERT_OK(rig.files->Rename("a/b", "b"));
  ASSERT_OK(rig.files->Rename("a", "b/a"));
  EXPECT_THAT(rig.Listings(), UnorderedElementsAre("a/b/f= ", "b/f= "));
}

TEST(PowerLoss, SaysWhatItDestroyed) {
  std::set<std::string> accounts;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Rig rig("ext4-ordered");
    ASSERT_OK(rig.DurableFile("f", "")->Write(0, "aaaabbbb"));
    ASSERT_OK(WriteFile(*rig.files, "g", ""));
    const std::string before = Rig::Listing(rig.disk);
    Random random(seed);
    const std::string account = rig.disk.LosePower(random);
    EXPECT_EQ(account.empty(), Rig::Listing(rig.disk) == before);
    EXPECT_EQ(rig.disk.LosePower(random), "");
    accounts.insert(account);
  }
  EXPECT_THAT(accounts,
              IsSupersetOf({"", "undid the creation of g",
                            "lost 1 of 2 unsynced sectors of f, leaving 4 bytes in place of 8"}));
}

TEST(PowerLoss, UsuallyTakesAGoodPartOfALogThatIsNeverSynced) {
  constexpr int kRecords = 500;
  constexpr int kSeeds = 40;
  int heavy_losses = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Disk disk;
    const auto files = disk.Mount();
    const auto file = Must(files->Open("f", OpenMode::kCreate));
    ASSERT_OK(files->SyncDirectory("."));
    std::string written;
    for (int record = 0; record < kRecords; ++record) {
      const std::string bytes = fmt::format("{:040}", record);
      ASSERT_OK(file->Write(written.size(), bytes));
      written += bytes;
    }
    Random random(seed);
    disk.LosePower(random);
    if (!disk.Peek("f")->starts_with(written.substr(0, written.size() * 3 / 4))) ++heavy_losses;
  }
  EXPECT_GT(heavy_losses, kSeeds * 2 / 3);
  EXPECT_LT(heavy_losses, kSeeds);
}

}  // namespace
}  // namespace faultline::sim
