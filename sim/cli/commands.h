// The subcommands, once their flags are parsed. They throw InputError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/crash/enumerate.h"
#include "sim/report/commands.h"
#include "sim/run/catalog.h"
#include "sim/search/summary.h"

namespace faultline::sim {

struct Invocation {
  const Catalog& catalog;
  ProgramIdentity program;
};

struct SummaryFlags {
  std::string json;
  std::string junit;
};

struct RunFlags {
  std::vector<std::string> scenarios;
  std::vector<std::string> overrides;
  std::optional<std::string> seeds;
  std::optional<std::string> seed;
  std::optional<std::string> budget;
  std::optional<std::string> shard;
  unsigned jobs = 1;
  bool fail_fast = false;
  SummaryFlags summary;
  std::string out;
};

// Names one run.
struct SeedFlags {
  std::string scenario;
  std::vector<std::string> overrides;
  std::optional<std::string> seed;
};

struct TraceFlags {
  bool print = false;
  std::string json;
  std::vector<std::string> nodes;
  std::vector<std::string> kinds;
  std::optional<std::string> time;
};

struct ReplayFlags {
  SeedFlags run;
  TraceFlags trace;
  std::string json;
  std::string history;
  std::string save;
  std::string html;
  std::string export_to;
  std::optional<std::string> export_at;
  std::optional<std::string> break_at;
  bool twice = false;
};

struct ShrinkFlags {
  SeedFlags run;
  std::string output;
  std::string budget = "1m";
  unsigned jobs = 1;
};

struct MergeFlags {
  std::vector<std::string> files;
  SummaryFlags summary;
};

struct ListFlags {
  std::string topic;
  std::string system;
};

struct NewFlags {
  std::string file;
  std::string system;
};

struct EnumerateFlags {
  std::vector<std::string> workloads;
  std::vector<std::string> profiles;
  CrashOptions options;
};

ExitStatus DoRun(const Invocation& invocation, const RunFlags& flags);
ExitStatus DoReplay(const Invocation& invocation, const ReplayFlags& flags);
ExitStatus DoShrink(const Invocation& invocation, const ShrinkFlags& flags);
ExitStatus DoMerge(const Invocation& invocation, const MergeFlags& flags);
ExitStatus DoEnumerate(const Invocation& invocation, const EnumerateFlags& flags);
void DoList(const Invocation& invocation, const ListFlags& flags);
void DoNew(const Invocation& invocation, const NewFlags& flags);

}  // namespace faultline::sim
