#include "tools/node/host/data_directory.h"

#include <algorithm>
#include <sstream>
#include <string>

#include <fmt/core.h>

#include "sim/scenario/input_error.h"
#include "sim/scenario/input_file.h"
#include "storage/logdb/marker_reader.h"
#include "storage/plog/recovery.h"
#include "storage/posix/file_system.h"

namespace faultline::node {
namespace {

constexpr int kIdentityFormat = 1;
constexpr const char* kIdentityName = "identity";
constexpr std::string_view kStorePrefix = "store = \"";

std::string IdentityOf(const Config& config, NodeId self) {
  return fmt::format("format = {}\n{}node = \"{}\"\n", kIdentityFormat, config.Identity(), self);
}

// It comes last and all at once, so a directory that has it is whole.
absl::Status WriteIdentity(FileSystem& files, const std::filesystem::path& directory,
                           std::string_view text) {
  const std::string path = directory / kIdentityName;
  FAULTLINE_ASSIGN_OR_RETURN(const auto file, files.Open(path + ".new", OpenMode::kReplace));
  FAULTLINE_RETURN_IF_ERROR(file->Write(0, text));
  FAULTLINE_RETURN_IF_ERROR(file->Sync());
  FAULTLINE_RETURN_IF_ERROR(files.Rename(path + ".new", path));
  FAULTLINE_RETURN_IF_ERROR(files.SyncDirectory(directory));
  return files.SyncDirectory(directory / "..");
}

absl::Status Initialise(const Config& config, NodeId self, bool lost) {
  posix::PosixFileSystem files;
  const std::filesystem::path directory = config.DirectoryOf(self);
  FAULTLINE_RETURN_IF_ERROR(files.CreateDirectory(directory));
  FAULTLINE_ASSIGN_OR_RETURN(const auto lock, files.Lock(directory));
  FAULTLINE_ASSIGN_OR_RETURN(std::vector<std::string> names, files.List(directory));
  std::erase(names, "lost+found");
  if (!names.empty()) return absl::AlreadyExistsError("it is not empty, and was left as it is");
  if (lost) FAULTLINE_RETURN_IF_ERROR(config.system->mark_lost(files, directory, config));
  return WriteIdentity(files, directory, IdentityOf(config, self));
}

bool Holds(FileSystem& files, const std::string& folder, std::string_view name) {
  const absl::StatusOr<std::vector<std::string>> names = files.List(folder);
  return names.ok() && std::ranges::contains(*names, name);
}

bool IsStore(FileSystem& files, const std::string& folder) {
  return std::ranges::any_of(logdb::kMarkerFiles,
                             [&](std::string_view name) { return Holds(files, folder, name); });
}

}  // namespace

std::string AdviceOnLoss(const Config& config) {
  return config.system->mark_lost != nullptr
             ? "run `faultline-node init --lost` on an empty directory"
             : "remove it from the cluster, and add a node with a new name";
}

void InitDirectory(const Config& config, NodeId self, bool lost) {
  if (lost && config.system->mark_lost == nullptr) {
    throw sim::InputError("--lost", fmt::format("a {} node cannot return without its data; {}",
                                                config.system->spec.name, AdviceOnLoss(config)));
  }
  const absl::Status status = Initialise(config, self, lost);
  if (status.ok()) return;
  throw sim::InputError(config.DirectoryOf(self).string(), std::string(status.message()));
}

ClaimedDirectory::ClaimedDirectory(const Config& config, NodeId self)
    : directory_(std::filesystem::absolute(config.DirectoryOf(self))),
      identity_(IdentityOf(config, self)) {
  const std::filesystem::path directory = config.DirectoryOf(self);
  const std::string path = directory / kIdentityName;
  if (std::error_code unreadable; !std::filesystem::exists(path, unreadable) && !unreadable) {
    throw sim::InputError(directory.string(),
                          fmt::format("no node's data is here. If {} has never run, run "
                                      "`faultline-node init`. If it has lost its disk, {}",
                                      self, AdviceOnLoss(config)));
  }
  std::istringstream stored(sim::ReadInputFile(path, sim::kMaxScenarioBytes));
  std::istringstream wanted(identity_);
  int number = 1;
  for (std::string ours, theirs; std::getline(wanted, ours); ++number, theirs.clear()) {
    if (std::getline(stored, theirs) && theirs == ours) continue;
    throw sim::InputError(
        fmt::format("{}:{}", path, number),
        fmt::format("this directory has `{}`, but is being served with `{}`", theirs, ours));
  }
  posix::PosixFileSystem files;
  absl::StatusOr<std::unique_ptr<FileLock>> lock = files.Lock(directory);
  if (!lock.ok()) throw sim::InputError(config.file, std::string(lock.status().message()));
  lock_ = *std::move(lock);

  // A Paxos node that died while it erased its damaged stores knows that it must rebuild.
  const bool erasing = Holds(files, directory, plog::kErasingName);
  for (std::string line; std::getline(stored, line); ++number) {
    if (line.empty()) continue;
    const std::string origin = fmt::format("{}:{}", path, number);
    if (!line.starts_with(kStorePrefix) || !line.ends_with('"')) {
      throw sim::InputError(origin, "this line names no store");
    }
    const std::string store = line.substr(0, line.size() - 1).erase(0, kStorePrefix.size());
    stores_.insert(store);
    if (erasing || IsStore(files, directory / store)) continue;
    throw sim::InputError(origin, fmt::format("{} has run with the store {}, which is gone or "
                                              "unreadable. If it is lost, {}",
                                              self, store, AdviceOnLoss(config)));
  }
}

absl::Status ClaimedDirectory::RecordStores() {
  posix::PosixFileSystem files;
  FAULTLINE_ASSIGN_OR_RETURN(const std::vector<std::string> names, files.List(directory_));
  const size_t known = stores_.size();
  for (const std::string& name : names) {
    // Any other name is not the node's: an operator's copy, say.
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
      continue;
    const std::string log = name + "/log";
    if (stores_.contains(name) || stores_.contains(log)) continue;
    for (const std::string& store : {name, log}) {
      if (!IsStore(files, directory_ / store)) continue;
      // After a power cut, the list must not name a store that never reached the disk.
      for (const auto& folder : {directory_ / store, directory_ / name, directory_}) {
        FAULTLINE_RETURN_IF_ERROR(files.SyncDirectory(folder));
      }
      stores_.insert(store);
    }
  }
  if (stores_.size() == known) return absl::OkStatus();
  std::string text = identity_;
  for (const std::string& store : stores_) text += fmt::format("{}{}\"\n", kStorePrefix, store);
  return WriteIdentity(files, directory_, text);
}

}  // namespace faultline::node
