#include "sim/report/commands.h"

#include <link.h>

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "core/env/hash.h"

namespace faultline::sim {
namespace {

// The notes of an executable hold the linker's hash of it.
int HashNotes(dl_phdr_info* executable, size_t /*size*/, void* result) {
  auto& hash = *static_cast<uint64_t*>(result);
  for (const auto& header : std::span(executable->dlpi_phdr, executable->dlpi_phnum)) {
    if (header.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* notes = reinterpret_cast<const char*>(executable->dlpi_addr + header.p_vaddr);
    hash = Hash({notes, header.p_memsz}, hash);
  }
  return 1;
}

}  // namespace

ProgramIdentity IdentifyProgram(std::string command) {
  uint64_t hash = 0;
  dl_iterate_phdr(HashNotes, &hash);
  return {std::move(command), fmt::format("{}+{:016x}", FAULTLINE_VERSION, hash)};
}

std::string ShellQuote(std::string_view word) {
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view("_-./=:,+@%").contains(letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return "'" + absl::StrReplaceAll(std::string(word), {{"'", R"('\'')"}}) + "'";
}

std::string ReplayCommand(const ProgramIdentity& program, const ScenarioSummary& scenario,
                          std::optional<uint64_t> seed) {
  const std::string source =
      ShellQuote(scenario.source.starts_with('-') ? "./" + scenario.source : scenario.source);
  std::string command = ShellQuote(program.command);
  command +=
      seed ? fmt::format(" replay {} --seed {}", source, *seed)
           : fmt::format(" run {} --seeds {}..{}", source, scenario.first_seed, scenario.last_seed);
  for (const std::string& assignment : scenario.overrides) {
    command += " --set " + ShellQuote(assignment);
  }
  return command;
}

std::string ReplayCommand(const ProgramIdentity& program, const ScenarioSummary& scenario,
                          const FailedRun& run) {
  const bool twice = run.first().kind == FailureKind::kNondeterminism;
  return ReplayCommand(program, scenario, run.seed) + (twice ? " --twice" : "");
}

}  // namespace faultline::sim
