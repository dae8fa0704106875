#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/cli/commands.h"
#include "sim/run/simulation.h"

namespace faultline::sim {

// `replay --export`: every server's files, as a reader there would see them. Throws InputError.
class FileExport {
 public:
  explicit FileExport(const ReplayFlags& flags);

  // Before the run, and after its last event.
  void Arm(Simulation& simulation);
  void Finish(uint64_t events);

 private:
  void Copy();

  std::string folder_;
  std::optional<uint64_t> event_;
  Cluster* cluster_ = nullptr;
  std::vector<std::pair<std::filesystem::path, std::string>> files_;
};

}  // namespace faultline::sim
