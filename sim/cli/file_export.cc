#include "sim/cli/file_export.h"

#include <fmt/core.h>

#include "sim/cli/arguments.h"
#include "sim/scenario/output_file.h"

namespace faultline::sim {

FileExport::FileExport(const ReplayFlags& flags) : folder_(flags.export_to) {
  if (flags.export_at) event_ = ParseEvent("--export-at", *flags.export_at);
  std::error_code absent;
  if (folder_.empty() || !std::filesystem::exists(folder_, absent)) return;
  if (!std::filesystem::is_directory(folder_) || !std::filesystem::is_empty(folder_)) {
    throw InputError(folder_, "--export needs a new or empty folder");
  }
}

void FileExport::Arm(Simulation& simulation) {
  cluster_ = &simulation.cluster();
  if (event_) simulation.kernel().Watch(*event_, [this] { Copy(); });
}

void FileExport::Finish(uint64_t events) {
  if (folder_.empty()) return;
  if (event_ > events) {
    throw InputError("--export-at", fmt::format("the run had only {} events", events));
  }
  if (!event_) Copy();
  MakeFolder(folder_);
  for (const auto& [path, content] : files_) {
    MakeFolder(path.parent_path());
    OutputFile(path).Write(content);
  }
}

void FileExport::Copy() {
  for (const NodeId server : cluster_->servers()) {
    const Disk& disk = cluster_->server(server).disk();
    for (const std::string& path : disk.Paths()) {
      // Whatever a simulated path holds, it stays inside the folder.
      const auto inside = std::filesystem::path("/" + path).lexically_normal().relative_path();
      files_.emplace_back(std::filesystem::path(folder_) / fmt::format("{}", server) / inside,
                          *disk.Peek(path));
    }
  }
}

}  // namespace faultline::sim
