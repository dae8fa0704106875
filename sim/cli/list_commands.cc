#include <filesystem>

#include <fmt/core.h>

#include "sim/cli/commands.h"
#include "sim/report/listing.h"
#include "sim/scenario/output_file.h"

namespace faultline::sim {

void DoList(const Invocation& invocation, const ListFlags& flags) {
  const Catalog& catalog = invocation.catalog;
  const SystemSpec* only =
      flags.system.empty() ? nullptr : &catalog.FindSystem(flags.system, "--system");
  if (!flags.topic.empty()) return fmt::print("{}", Listing(catalog, FoldWord(flags.topic), only));
  fmt::print("Systems:\n{}", Listing(catalog, "systems", only));
  const std::string scenarios = Listing(catalog, "scenarios", only);
  if (!scenarios.empty()) fmt::print("\nScenarios:\n{}", scenarios);
}

void DoNew(const Invocation& invocation, const NewFlags& flags) {
  const SystemSpec& system = invocation.catalog.FindSystem(flags.system, "--system");
  const OutputFile file(flags.file);
  if (std::filesystem::exists(flags.file)) throw InputError(flags.file, "the file already exists");
  file.Write(StarterScenario(system));
  if (file.is_stdout()) return;
  fmt::print("Run it:\n  {} run {}\n", ShellQuote(invocation.program.command),
             ShellQuote(flags.file));
}

}  // namespace faultline::sim
