#include "sim/disk/file_tree.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <utility>

#include <absl/container/inlined_vector.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "core/env/hash.h"
#include "sim/disk/errors.h"
#include "sim/disk/file_power_loss.h"

namespace faultline::sim {
namespace {

constexpr size_t kUsualDepth = 6;

std::string PathOf(const FileTree::Place& place) {
  if (place.directory == nullptr) return ".";
  return place.directory->path == "." ? place.name
                                      : absl::StrCat(place.directory->path, "/", place.name);
}

// Visits a directory before it reads its entries.
void Walk(const std::shared_ptr<Inode>& inode,
          absl::FunctionRef<void(const std::shared_ptr<Inode>&)> visit) {
  visit(inode);
  for (const auto& [name, child] : inode->entries) Walk(child, visit);
}

void LabelChildren(const std::shared_ptr<Inode>& directory) {
  for (const auto& [name, child] : directory->entries) child->path = PathOf({directory, name});
}

std::string Describe(const FileTree::Place& from, const FileTree::Place& to) {
  if (from.directory == nullptr) return "creation of " + PathOf(to);
  if (to.directory == nullptr) return "removal of " + PathOf(from);
  return fmt::format("rename of {} to {}", PathOf(from), PathOf(to));
}

class InodeCopier {
 public:
  std::shared_ptr<Inode> Copy(const std::shared_ptr<Inode>& original) {
    if (original == nullptr) return nullptr;
    std::shared_ptr<Inode>& copy = copies_[original.get()];
    if (copy == nullptr) {
      copy = std::make_shared<Inode>(*original);
      copy->locked_in_life = 0;
      for (auto& [name, child] : copy->entries) child = Copy(child);
      for (auto& [name, child] : copy->durable_entries) child = Copy(child);
    }
    return copy;
  }

 private:
  std::map<const Inode*, std::shared_ptr<Inode>> copies_;  // Never iterated.
};

}  // namespace

FileTree::FileTree(const DiskOptions& options)
    : options_(options),
      root_(std::make_shared<Inode>(Inode{FileContent(options.sector_bytes), true, "."})) {}

FileTree::FileTree(const FileTree& other, const DiskOptions& options)
    : options_(options), unsynced_(other.unsynced_), operations_(other.operations_) {
  InodeCopier copier;
  root_ = copier.Copy(other.root_);
  last_freed_ = copier.Copy(other.last_freed_);
  for (Operation& operation : unsynced_) {
    operation.inode = copier.Copy(operation.inode);
    operation.from.directory = copier.Copy(operation.from.directory);
    operation.to.directory = copier.Copy(operation.to.directory);
  }
}

// After directories have swapped places, their old and new entries own one another.
FileTree::~FileTree() {
  for (const Operation& operation : unsynced_) {
    if (operation.from.directory) operation.from.directory->durable_entries.clear();
  }
}

absl::StatusOr<FileTree::Place> FileTree::Locate(const std::string& path) const {
  if (path.empty()) return NoSuchName(path);
  absl::InlinedVector<Place, kUsualDepth> trail(1);
  for (const absl::string_view name : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    std::shared_ptr<Inode> directory = At(trail.back());
    if (directory == nullptr) return NoSuchName(path);
    if (!directory->is_directory) return Misuse(path, "not a directory");
    if (name == "..") {
      if (trail.size() > 1) trail.pop_back();
    } else if (name != ".") {
      trail.push_back({std::move(directory), std::string(name)});
    }
  }
  return std::move(trail.back());
}

std::shared_ptr<Inode> FileTree::At(const Place& place) const {
  if (place.directory == nullptr) return root_;
  const auto entry = place.directory->entries.find(place.name);
  return entry == place.directory->entries.end() ? nullptr : entry->second;
}

absl::StatusOr<std::shared_ptr<Inode>> FileTree::Find(const std::string& path) const {
  FAULTLINE_ASSIGN_OR_RETURN(const Place place, Locate(path));
  if (std::shared_ptr<Inode> inode = At(place)) return inode;
  return NoSuchName(path);
}

void FileTree::ForEachFile(absl::FunctionRef<void(Inode&)> visit) const {
  Walk(root_, [&](const std::shared_ptr<Inode>& inode) {
    if (!inode->is_directory) visit(*inode);
  });
}

std::shared_ptr<Inode> FileTree::Create(uint64_t call, const Place& place, bool is_directory) {
  auto inode = std::make_shared<Inode>(Inode{FileContent(options_.sector_bytes), is_directory});
  inode->creation_unsynced = true;
  Perform({.call = call, .inode = inode, .to = place});
  return inode;
}

absl::Status FileTree::Rename(uint64_t call, const std::string& from, const std::string& to) {
  FAULTLINE_ASSIGN_OR_RETURN(const Place source, Locate(from));
  FAULTLINE_ASSIGN_OR_RETURN(const Place target, Locate(to));
  const std::shared_ptr<Inode> inode = At(source);
  const std::shared_ptr<Inode> replaced = At(target);
  if (inode == root_ || replaced == root_) return Misuse(".", "cannot be renamed or replaced");
  if (inode == nullptr) return NoSuchName(from);
  if (inode == replaced) return absl::OkStatus();
  if (PathOf(target).starts_with(inode->path + "/")) return Misuse(from, "cannot move into itself");
  if (replaced != nullptr) {
    if (replaced->is_directory != inode->is_directory) {
      return Misuse(to, replaced->is_directory ? "is a directory" : "not a directory");
    }
    if (!replaced->entries.empty()) return Misuse(to, "directory not empty");
    if (options_.profile->replacing_rename_flushes) inode->content.Sync(inode->content.changes());
  }
  Perform({call, inode, source, target});
  return absl::OkStatus();
}

absl::Status FileTree::Remove(uint64_t call, const std::string& path) {
  FAULTLINE_ASSIGN_OR_RETURN(const Place place, Locate(path));
  const std::shared_ptr<Inode> inode = At(place);
  if (inode == nullptr) return NoSuchName(path);
  if (inode == root_) return Misuse(path, "cannot be removed");
  if (!inode->entries.empty()) return Misuse(path, "directory not empty");
  Perform({.call = call, .inode = inode, .from = place});
  return absl::OkStatus();
}

void FileTree::Perform(Operation operation) {
  if (operation.from.directory) operation.from.directory->entries.erase(operation.from.name);
  if (operation.to.directory) {
    operation.to.directory->entries[operation.to.name] = operation.inode;
    operation.inode->path = PathOf(operation.to);
    Walk(operation.inode, LabelChildren);
  }
  operation.number = ++operations_;
  unsynced_.push_back(std::move(operation));
}

void FileTree::MakeDurable(const Operation& operation) {
  const auto& [call, inode, from, to, number, committed] = operation;
  inode->creation_unsynced = false;
  if (from.directory) from.directory->durable_entries.erase(from.name);
  std::shared_ptr<Inode> freed =
      to.directory ? std::exchange(to.directory->durable_entries[to.name], inode) : inode;
  if (freed != nullptr && freed->content.size() > 0) last_freed_ = std::move(freed);
}

// Even where operations reorder, those on one name do not, or a rename would not be atomic. Nor
// do moves of directories, which could otherwise form a loop.
class FileTree::OperationSet {
 public:
  explicit OperationSet(const DiskProfile& profile) : all_ordered_(profile.ordered_names) {}

  // The operation must stay where it is while the set is in use.
  void Add(const Operation& operation) {
    if (operation.from.directory) places_.insert(Key(operation.from));
    if (operation.to.directory) places_.insert(Key(operation.to));
    moves_directory_ |= MovesDirectory(operation);
  }

  // Whether the operation must keep its order with some member.
  bool IsOrderedWith(const Operation& operation) const {
    return (all_ordered_ && !places_.empty()) || places_.contains(Key(operation.from)) ||
           places_.contains(Key(operation.to)) || (moves_directory_ && MovesDirectory(operation));
  }

 private:
  using PlaceKey = std::pair<const Inode*, std::string_view>;

  static PlaceKey Key(const Place& place) { return {place.directory.get(), place.name}; }
  static bool MovesDirectory(const Operation& operation) {
    return operation.inode->is_directory && operation.from.directory && operation.to.directory;
  }

  bool all_ordered_;
  bool moves_directory_ = false;
  std::set<PlaceKey> places_;  // Never iterated.
};

// Makes the wanted operations durable, with all that must precede them.
void FileTree::Commit(absl::FunctionRef<bool(const Operation&)> wanted) {
  OperationSet later(*options_.profile);
  for (Operation& operation : std::views::reverse(unsynced_)) {
    operation.committed = wanted(operation) || later.IsOrderedWith(operation);
    if (operation.committed) later.Add(operation);
  }
  for (const Operation& operation : unsynced_) {
    if (operation.committed) MakeDurable(operation);
  }
  std::erase_if(unsynced_, std::mem_fn(&Operation::committed));
}

void FileTree::SyncDirectory(const Inode& directory, uint64_t operations) {
  Commit([&](const Operation& operation) {
    return operation.number <= operations && (operation.from.directory.get() == &directory ||
                                              operation.to.directory.get() == &directory);
  });
}

void FileTree::SyncCreation(const Inode& file) {
  // Commit looks at the newest first, so it meets each new directory after what that holds.
  const Inode* next = &file;
  Commit([&](const Operation& operation) {
    if (operation.inode.get() != next || operation.from.directory != nullptr) return false;
    next = operation.to.directory.get();
    return true;
  });
}

void FileTree::SettleNames(SurvivalChooser& chooser, PowerLossReport& report) {
  using Question = SurvivalChooser::Question;
  chooser.NextSubject();
  const bool ordered = options_.profile->ordered_names;
  const size_t prefix = ordered ? chooser.Ask(Question::kProgress, unsynced_.size() + 1) : 0;
  OperationSet undone(*options_.profile);
  for (size_t index = 0; index < unsynced_.size(); ++index) {
    const Operation& operation = unsynced_[index];
    const bool survives = !undone.IsOrderedWith(operation) &&
                          (ordered ? index < prefix : chooser.Ask(Question::kProgress, 2) == 1);
    report.fates.push_back(
        {operation.call, survives ? CallFate::Outcome::kSurvived : CallFate::Outcome::kLost});
    if (survives) {
      MakeDurable(operation);
      continue;
    }
    undone.Add(operation);
    report.destroyed.push_back("undid the " + Describe(operation.from, operation.to));
    if (operation.to.directory) operation.to.directory->entries.erase(operation.to.name);
  }
  unsynced_.clear();
  Walk(root_, [](const std::shared_ptr<Inode>& inode) {
    inode->entries = inode->durable_entries;
    LabelChildren(inode);
  });
}

void FileTree::LosePower(SurvivalChooser& chooser, PowerLossReport& report) {
  // Only blocks that were free before the power failed can have been handed out again.
  const std::shared_ptr<Inode> freed = last_freed_;
  if (!unsynced_.empty()) SettleNames(chooser, report);
  const auto lost_names = std::ssize(report.destroyed);
  ForEachFile([&](Inode& file) {
    FilePowerLoss(file.content, freed ? &freed->content : nullptr, options_, chooser)
        .Run(file.path, report);
  });
  // Lost bytes are named first, since a long account is cut short.
  std::ranges::rotate(report.destroyed, report.destroyed.begin() + lost_names);
}

uint64_t FileTree::Fingerprint() const {
  uint64_t print = 0;
  Walk(root_, [&](const std::shared_ptr<Inode>& inode) {
    print =
        Hash(inode->path, Scramble(print + (inode->is_directory ? 0 : inode->content.size() + 1)));
    print = inode->content.bytes().Fingerprint(print);
  });
  return print;
}

}  // namespace faultline::sim
