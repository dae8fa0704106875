#include "sim/cli/usage.h"

#include <algorithm>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "sim/scenario/input_error.h"

namespace faultline::sim {
namespace {

std::vector<std::string> FlagsOf(const CLI::App& command) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

InputError UnknownCommand(const CLI::App& app, const std::string& word) {
  std::vector<std::string> words;
  for (const CLI::App* command : app.get_subcommands({})) words.push_back(command->get_name());
  for (std::string& flag : FlagsOf(app)) words.push_back(std::move(flag));
  return UnknownWord(app.get_name(), "command", word, words);
}

InputError Misuse(const CLI::App& app, const CLI::App& command, const CLI::ParseError& error) {
  const std::string origin = fmt::format("{} {}", app.get_name(), command.get_name());
  for (const std::string& word : command.remaining()) {
    if (!word.starts_with("--") || command.get_prefix_command()) continue;
    const std::string flag = word.substr(0, word.find('='));
    std::vector<std::string> owners;
    for (const CLI::App* other : app.get_subcommands({})) {
      if (std::ranges::contains(FlagsOf(*other), flag)) owners.push_back(other->get_name());
    }
    if (owners.empty()) return UnknownWord(origin, "flag", flag, FlagsOf(command));
    return {origin, fmt::format("{} is only for `{}`; see `{} --help`", flag,
                                fmt::join(owners, "`, `"), origin)};
  }
  const std::string examples = command.get_footer();
  return {origin, fmt::format("{}; see `{} --help`{}{}", error.what(), origin,
                              examples.empty() ? "" : "\n", examples)};
}

}  // namespace

bool ParseCommandLine(CLI::App& app, int argc, char** argv) {
  if (argc < 2) throw InputError(app.get_name(), "name a command\n\n" + app.help());
  try {
    app.require_subcommand(1)->parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> named = app.get_subcommands();
    throw named.empty() ? UnknownCommand(app, argv[1]) : Misuse(app, *named.front(), error);
  }
}

}  // namespace faultline::sim
