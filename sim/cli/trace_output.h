#pragma once

#include <cstdio>
#include <fstream>
#include <vector>

#include "sim/cli/commands.h"
#include "sim/kernel/trace.h"

namespace faultline::sim {

// Passes the records that the flags select to the terminal or a JSON file, and all to `also`.
class TraceOutput final : public TraceSink {
 public:
  // Throws InputError.
  TraceOutput(const TraceFlags& flags, std::FILE* report, TraceSink* also);

  bool wanted() const { return text_ != nullptr || json_ != nullptr || also_ != nullptr; }
  void Record(const TraceRecord& record) override;
  // Throws InputError if the JSON was not all written.
  void Finish() const;

 private:
  bool Selects(const TraceRecord& record) const;

  std::vector<NodeId> nodes_;
  std::vector<std::string> kinds_;
  Duration from_{};
  Duration until_ = Duration::max();
  std::FILE* text_ = nullptr;
  std::string json_path_;
  std::ofstream json_file_;
  std::ostream* json_ = nullptr;
  TraceSink* also_;
};

}  // namespace faultline::sim
