// The disk stores undo records. These properties compare it with a twin that stores every version
// of a file whole.

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/sim/disk/rig.h"

namespace faultline::sim {
namespace {

constexpr DiskProfile kNoGarbage{.append = DiskProfile::Append::kDataOrZeros};

// A file and its twin, after a few random writes, truncations and syncs.
class Twins {
 public:
  Twins(const DiskProfile& profile, uint32_t sector_bytes, int steps, uint64_t seed)
      : rig({.profile = &profile, .sector_bytes = sector_bytes}), sector_bytes_(sector_bytes) {
    Random random(seed);
    const auto file = rig.DurableFile("f", "");
    for (int step = 0; step < steps; ++step) Step(*file, random);
  }

  std::string SectorOf(const std::string& content, size_t start, size_t size) const {
    std::string sector = content.substr(std::min(start, content.size()), sector_bytes_);
    sector.resize(std::min<size_t>(sector_bytes_, size - start));
    return sector;
  }

  // Every mix of the versions' sectors that has this length.
  std::set<std::string> Mixes(size_t size) const {
    std::set<std::string> mixes{""};
    for (size_t start = 0; start < size; start += sector_bytes_) {
      std::set<std::string> longer;
      for (const std::string& mix : mixes) {
        for (const std::string& version : versions)
          longer.insert(mix + SectorOf(version, start, size));
      }
      mixes = std::move(longer);
    }
    return mixes;
  }

  bool IsMix(const std::string& content) const {
    for (size_t start = 0; start < content.size(); start += sector_bytes_) {
      const bool known = std::ranges::any_of(versions, [&](const std::string& version) {
        return SectorOf(version, start, content.size()) == content.substr(start, sector_bytes_);
      });
      if (!known) return false;
    }
    const auto [shortest, longest] = std::ranges::minmax(versions, {}, &std::string::size);
    return content.size() >= shortest.size() && content.size() <= longest.size() &&
           (content.size() % sector_bytes_ == 0 ||
            std::ranges::contains(versions, content.size(), &std::string::size));
  }

  Rig rig;
  std::vector<std::string> versions{""};  // The last synced one, and all since.

 private:
  void Step(File& file, Random& random) {
    std::string content = versions.back();
    const uint64_t offset = random.OneIn(3) ? content.size() : random.Below(2 * sector_bytes_);
    if (random.OneIn(4)) {
      RC_ASSERT(file.Truncate(offset).ok());
      content.resize(offset);
    } else {
      const char letter = static_cast<char>('a' + random.Below(26));
      std::string bytes(random.Below(sector_bytes_ + 2), letter);
      bytes.resize(bytes.size() + 1 + (random.OneIn(4) ? random.Below(sector_bytes_) : 0));
      RC_ASSERT(file.Write(offset, bytes).ok());
      content.resize(std::max(content.size(), offset + bytes.size()));
      content.replace(offset, bytes.size(), bytes);
    }
    if (random.OneIn(3)) {
      RC_ASSERT(file.Sync().ok());
      versions.clear();
    }
    versions.push_back(content);
    RC_ASSERT(Must(ReadAll(file)) == content);
  }

  uint32_t sector_bytes_;
};

std::set<std::string> RawContents(const Rig& rig) {
  return rig.Outcomes([](const Disk& left) { return *left.Peek("f"); });
}

RC_GTEST_PROP(SurvivalModel, WithoutGarbageEveryMixOfVersionsSurvivesAndNothingElse,
              (uint64_t seed)) {
  const Twins twins(kNoGarbage, 4, 4, seed);
  const std::set<std::string> contents = RawContents(twins.rig);
  for (const std::string& content : contents) RC_ASSERT(twins.IsMix(content));
  for (const std::string& version : twins.versions) {
    RC_ASSERT(std::ranges::includes(contents, twins.Mixes(version.size())));
  }
}

RC_GTEST_PROP(SurvivalModel, LargeFilesTooSurviveAsAMixOfVersions, (uint64_t seed)) {
  Twins twins(kNoGarbage, seed % 2 == 0 ? 512 : 12'000, 12, seed);
  Random random(seed);
  twins.rig.disk.LosePower(random);
  const std::string left = *twins.rig.disk.Peek("f");
  RC_ASSERT(twins.IsMix(left));

  // What lay beyond the surviving length is gone for good.
  const auto files = twins.rig.disk.Mount();
  RC_ASSERT(Must(files->Open("f", OpenMode::kWrite))->Truncate(left.size() + 100).ok());
  RC_ASSERT(*twins.rig.disk.Peek("f") == left + std::string(100, '\0'));
}

RC_GTEST_PROP(SurvivalModel, EveryProfileAllowsEachWholeVersionAndNoMoreThanTheWeakest,
              (uint64_t seed)) {
  const std::set<std::string> weakest = RawContents(Twins(DiskProfiles().front(), 4, 3, seed).rig);
  for (const DiskProfile& profile : DiskProfiles()) {
    const Twins twins(profile, 4, 3, seed);
    const std::set<std::string> contents = RawContents(twins.rig);
    RC_ASSERT(std::ranges::includes(weakest, contents));
    for (const std::string& version : twins.versions) RC_ASSERT(contents.contains(version));
  }
}

RC_GTEST_PROP(SurvivalModel, ARandomPowerLossIsOneThatEnumerationVisits, (uint64_t seed)) {
  Random random(seed);
  Twins twins(random.Pick(DiskProfiles()), 4, 3, seed);
  RC_ASSERT(twins.rig.files->Rename("f", "g").ok());
  const std::set<std::string> listings = twins.rig.Listings();
  twins.rig.disk.LosePower(random);
  RC_ASSERT(listings.contains(Rig::Listing(twins.rig.disk)));
}

RC_GTEST_PROP(SurvivalModel, AFailedSyncLeavesAMixOnTheMediaAndNothingDirty, (uint64_t seed)) {
  Twins twins(*FindDiskProfile("xfs"), 4, 6, seed);
  twins.rig.disk.Begin({.kind = DiskCondition::Kind::kSyncError, .random = Random(seed)});
  const auto file = Must(twins.rig.files->Open("f", OpenMode::kWrite));
  file->Sync().IgnoreError();
  RC_ASSERT(Must(ReadAll(*file)) == twins.versions.back());

  const std::set<std::string> contents = RawContents(twins.rig);
  RC_ASSERT(file->DropCache().ok());
  RC_ASSERT(contents == std::set{Must(ReadAll(*file))});
  RC_ASSERT(twins.IsMix(*contents.begin()));
}

RC_GTEST_PROP(SurvivalModel, AFailedSyncOnBtrfsRevertsToTheLastSyncedVersion, (uint64_t seed)) {
  Twins twins(*FindDiskProfile("btrfs"), 4, 6, seed);
  twins.rig.disk.Begin({.kind = DiskCondition::Kind::kSyncError});
  const auto file = Must(twins.rig.files->Open("f", OpenMode::kWrite));
  file->Sync().IgnoreError();
  RC_ASSERT(Must(ReadAll(*file)) == twins.versions.front());
  RC_ASSERT(RawContents(twins.rig) == std::set{twins.versions.front()});
}

}  // namespace
}  // namespace faultline::sim
