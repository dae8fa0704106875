#include "sim/disk/media_faults.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <span>
#include <vector>

namespace faultline::sim {
namespace {

constexpr int kPlacesTried = 16;
constexpr uint64_t kBlindAimOneIn = 64;
constexpr uint64_t kClusterOneIn = 3;
constexpr uint64_t kClusterSectors = 8;
constexpr int64_t kFewestHeaderBytes = 4;
constexpr int64_t kMostHeaderBytes = 16;

bool Allows(DamageFilter& filter, const Damage& damage) { return !filter || filter(damage); }

ByteRange SectorAround(const FileContent& file, uint64_t offset) {
  return file.Sector(offset / file.sector_bytes()).Within({0, file.size()});
}

bool HoldsData(const FileContent& file, ByteRange range) {
  return !WithoutTrailingZeros(file.bytes().Read(range)).empty();
}

// A byte of the range that lies in a sector with data, if a try finds one.
std::optional<uint64_t> AimAtData(const FileContent& file, ByteRange range, Random& random) {
  uint64_t total = 0;
  std::optional<uint64_t> aim;
  file.bytes().ForEachRun(range, [&](uint64_t offset, std::string_view run) {
    run = WithoutTrailingZeros(run);
    if (run.empty()) return;
    total += run.size();
    if (const uint64_t draw = random.Below(total); draw < run.size()) aim = offset + draw;
  });
  return aim && HoldsData(file, SectorAround(file, *aim)) ? aim : std::nullopt;
}

std::optional<ByteRange> AimDamage(const FileContent& file, ByteRange region, DamageKind kind,
                                   Random& random) {
  if (kind == DamageKind::kHeader) {
    const auto length = static_cast<uint64_t>(random.Between(kFewestHeaderBytes, kMostHeaderBytes));
    if (!HoldsData(file, SectorAround(file, 0)) && !random.OneIn(kBlindAimOneIn)) return {};
    return ByteRange{0, std::min(length, file.size())};
  }
  const std::optional<uint64_t> aim =
      random.OneIn(kBlindAimOneIn) ? random.Below(file.size()) : AimAtData(file, region, random);
  if (!aim) return {};
  if (kind == DamageKind::kBit) return ByteRange{*aim, *aim + 1};
  // The write-back of a dirty sector would remap it before any read could fail.
  const ByteRange sector = SectorAround(file, *aim);
  if (kind == DamageKind::kUnreadable && file.IsDirty(sector)) return {};
  return sector;
}

// Each kind of file is as likely as any other, however many there are of it, and the last of a kind
// is favoured, since recovery can least tell damage there from a torn write.
Inode* PickFile(std::span<Inode* const> files, Random& random) {
  std::map<std::string, std::vector<Inode*>> by_extension;
  for (Inode* file : files) {
    by_extension[std::filesystem::path(file->path).extension()].push_back(file);
  }
  const auto skipped = static_cast<ptrdiff_t>(random.Below(by_extension.size()));
  const std::vector<Inode*>& kind = std::next(by_extension.begin(), skipped)->second;
  return random.OneIn(3) ? std::ranges::max(kind, {}, &Inode::path) : random.Pick(kind);
}

void Misdirect(Inode& file, ByteRange source, std::string_view bytes, Random& random,
               DamageFilter& filter) {
  FileContent& content = file.content;
  for (int attempt = 0; attempt < kPlacesTried; ++attempt) {
    const std::optional<uint64_t> aim = AimAtData(content, {0, content.size()}, random);
    if (!aim) continue;
    const uint64_t offset =
        SectorAround(content, *aim).begin + source.begin % content.sector_bytes();
    const ByteRange victim = ByteRange{offset, offset + bytes.size()}.Within({0, content.size()});
    if (victim.empty() || victim.Overlaps(source)) continue;
    if (Allows(filter, {file.path, victim.begin, victim.size()})) {
      return content.Damage(offset, bytes);
    }
  }
}

}  // namespace

std::optional<Damage> Corrupter::Corrupt(const FileTree& tree, std::string_view glob,
                                         DamageKind kind, Random& random, DamageFilter& filter) {
  const std::string pattern(glob);
  std::vector<Inode*> files;
  Inode* last_damaged = nullptr;
  tree.ForEachFile([&](Inode& file) {
    if (file.content.size() == 0 || !MatchesGlob(pattern, file.path)) return;
    files.push_back(&file);
    if (last_ && last_->path == file.path) last_damaged = &file;
  });

  for (int attempt = 0; attempt < kPlacesTried && !files.empty(); ++attempt) {
    Inode* file = PickFile(files, random);
    ByteRange region{0, file->content.size()};
    if (last_damaged != nullptr && random.OneIn(kClusterOneIn)) {
      file = last_damaged;
      const uint64_t reach = kClusterSectors * file->content.sector_bytes();
      region = {last_->offset - std::min(last_->offset, reach), last_->offset + reach};
    }
    const std::optional<ByteRange> range = AimDamage(file->content, region, kind, random);
    if (!range) continue;
    Damage damage{file->path, range->begin, range->size(), kind == DamageKind::kUnreadable};
    if (!Allows(filter, damage)) continue;
    Apply(file->content, damage, kind, random);
    return last_ = std::move(damage);
  }
  return std::nullopt;
}

void Corrupter::Apply(FileContent& file, const Damage& damage, DamageKind kind, Random& random) {
  const ByteRange range{damage.offset, damage.offset + damage.length};
  file.Evict(range);
  std::string bytes = file.bytes().Read(range);
  if (kind == DamageKind::kBit) {
    const auto flips = flips_.try_emplace({damage.path, damage.offset}, random.Below(8)).first;
    bytes[0] = static_cast<char>(bytes[0] ^ (1 << (flips->second++ % 8)));
  } else if (kind == DamageKind::kSector && HoldsData(file, range) && random.OneIn(2)) {
    std::ranges::fill(bytes, '\0');
  } else {
    for (char& byte : bytes) byte = static_cast<char>(byte ^ random.Between(1, 255));
  }
  file.Damage(damage.offset, bytes);
  if (kind == DamageKind::kUnreadable) file.MakeUnreadable(damage.offset / file.sector_bytes());
}

std::optional<Damage> LoseWrite(Inode& file, bool misdirected, Random& random,
                                DamageFilter& filter) {
  FileContent& content = file.content;
  const std::span<const FileContent::Change> changes = content.unsynced();
  for (int attempt = 0; attempt < kPlacesTried && !changes.empty(); ++attempt) {
    const size_t index = random.Below(changes.size());
    const FileContent::Change& change = changes[index];
    const bool superseded = std::ranges::any_of(changes.subspan(index + 1), [&](const auto& later) {
      return later.range.Overlaps(change.range);
    });
    if (superseded || change.shrinks()) continue;
    if (change.data_end == change.range.begin && change.saved_begin == change.saved_end) continue;

    const std::string written = content.bytes().Read(change.range);
    const std::string replaced = content.Replaced(change, change.range);
    Damage damage{file.path, change.range.begin, change.range.size()};
    if (written == replaced || !Allows(filter, damage)) continue;
    content.Damage(change.range.begin, replaced);
    if (misdirected) Misdirect(file, change.range, written, random, filter);
    return damage;
  }
  return std::nullopt;
}

bool MatchesGlob(const std::string& glob, const std::string& path) {
  const size_t start = glob.contains('/') ? 0 : path.rfind('/') + 1;
  return fnmatch(glob.c_str(), path.c_str() + start, 0) == 0;
}

}  // namespace faultline::sim
