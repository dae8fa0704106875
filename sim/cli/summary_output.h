#pragma once

#include <span>
#include <string>

#include "sim/cli/commands.h"
#include "sim/scenario/output_file.h"

namespace faultline::sim {

// The end of `run`, `replay` and `merge`: the failures, the totals, and the files asked for.
class SummaryOutput {
 public:
  SummaryOutput(const SummaryFlags& flags, std::span<const std::string> inputs)
      : json(flags.json, inputs),
        junit(flags.junit, inputs),
        report(ReportStream({&json, &junit})) {}

  void PrintLine(const ScenarioSummary& scenario) const;
  void Finish(const ProgramIdentity& program, const Summary& summary) const;

  OutputFile json;
  OutputFile junit;
  std::FILE* report;
};

}  // namespace faultline::sim
