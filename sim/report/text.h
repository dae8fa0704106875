// Reports for people. Each function returns whole lines.
#pragma once

#include <string>

#include "sim/kernel/trace.h"
#include "sim/report/commands.h"
#include "sim/search/summary.h"

namespace faultline::sim {

// One line: the verdict, and what the runs did.
std::string ScenarioLine(const ScenarioSummary& scenario);

// A screen for each distinct cause, showing its lowest seed.
std::string FailureReports(const ProgramIdentity& program, const ScenarioSummary& scenario);

std::string TotalsLines(const Summary& summary);

std::string TraceLine(const TraceRecord& record);

// Breaks a paragraph at spaces to fit a terminal. The first line is taken to start at `indent`.
std::string Wrap(std::string_view text, size_t indent);

uint64_t FaultsFired(const Counts& counts);

// "1,234,567".
std::string Grouped(uint64_t number);

// "1 seed", "2,000 seeds".
std::string Plural(uint64_t count, std::string_view noun);

}  // namespace faultline::sim
