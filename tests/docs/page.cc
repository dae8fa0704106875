#include "tests/docs/page.h"

#include <algorithm>
#include <csignal>
#include <deque>
#include <filesystem>
#include <sstream>
#include <thread>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "tests/support/command.h"
#include "tests/support/temporary_directory.h"
#include "tools/node/host/child.h"

namespace faultline::docs {
namespace {

constexpr std::string_view kFence = "```";
constexpr std::string_view kExitMark = "# exits ";

// Without the program's path, so that this build's program is the one that runs.
std::vector<std::string> CommandsOf(const Block& block) {
  std::vector<std::string> commands;
  if (block.language != "sh") return commands;
  std::istringstream lines(absl::StrReplaceAll(block.text, {{"\\\n", ""}}));
  for (std::string program, rest; lines >> program && std::getline(lines, rest);) {
    program = std::filesystem::path(program).filename();
    if (program != "faultline" && program != "faultline-node" && program != "tickets") continue;
    if (!rest.contains("# not run: ")) commands.push_back(program + rest);
  }
  return commands;
}

bool IsNamedByCommand(const std::string& file, const std::vector<Block>& blocks) {
  return !file.empty() && std::ranges::any_of(blocks, [&](const Block& block) {
    return std::ranges::any_of(CommandsOf(block), [&](const std::string& command) {
      return command.contains(" " + file);
    });
  });
}

std::string WithSystem(const std::string& toml) {
  return ("\n" + toml).contains("\nsystem") ? toml : "system = 'raft-kv'\n" + toml;
}

void CheckQuotation(const Block& block, const TemporaryDirectory& directory, PageResult& page) {
  const std::string whole =
      block.file == "stdout" ? page.last_output : ReadWholeFile(directory.Path(block.file));
  std::istringstream shown(block.text);
  std::istringstream real(whole);
  for (std::string wanted, line; std::getline(shown, wanted);) {
    while (std::getline(real, line) && line != wanted) {
    }
    if (real) continue;
    return page.failures.push_back(fmt::format(
        "line {}: `{}` is stale. Take the block from this:\n{}", block.line, wanted, whole));
  }
}

// A command that ends in "&" serves the rest of its page, from when it first prints.
void StartInBackground(const std::string& command, const TemporaryDirectory& directory,
                       std::deque<node::Child>& children) {
  const std::string log = directory.Path(fmt::format("background-{}.log", children.size()));
  const std::string line = fmt::format("cd '{}' && exec '{}'/{}", directory.path(),
                                       FAULTLINE_BIN_DIR, command.substr(0, command.size() - 1));
  children.emplace_back(std::vector<std::string>{"bash", "-c", line}, log);
  while (ReadWholeFile(log).empty() && !children.back().Ended()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

std::vector<Block> BlocksOf(const std::string& markdown) {
  std::vector<Block> blocks;
  std::istringstream lines(markdown);
  bool inside = false;
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::string trimmed(absl::StripAsciiWhitespace(line));
    if (!trimmed.starts_with(kFence)) {
      if (inside) blocks.back().text += line + "\n";
      continue;
    }
    inside = !inside;
    if (!inside) continue;
    Block& block = blocks.emplace_back(Block{.line = number});
    std::istringstream(trimmed.substr(kFence.size())) >> block.language >> block.file;
  }
  return blocks;
}

std::string Listing(const std::string& markdown, const std::string& language) {
  std::string shown;
  for (const Block& block : BlocksOf(markdown)) {
    if (block.language == language && block.file.empty())
      shown += (shown.empty() ? "" : "\n") + block.text;
  }
  return shown;
}

void RunExample(const Block& block, const std::string& command, const std::string& directory,
                PageResult& page, const std::string& prelude) {
  const size_t mark = command.find(kExitMark);
  const int expected =
      mark == std::string::npos ? 0 : std::stoi(command.substr(mark + kExitMark.size()));
  const CommandResult result = RunCommand(prelude + "set -o pipefail; " + command, directory);
  ++page.commands_run;
  page.last_output = result.out;
  if (result.exit_status == expected) return;
  page.failures.push_back(fmt::format("line {}: `{}` exited {}, not {}\n{}{}", block.line, command,
                                      result.exit_status, expected, result.out, result.err));
}

PageResult RunPage(const std::string& markdown) {
  const TemporaryDirectory directory;
  std::filesystem::copy(FAULTLINE_SOURCE_DIR "/scenarios", directory.Path("scenarios"),
                        std::filesystem::copy_options::recursive);
  PageResult page;
  std::deque<node::Child> background;
  const std::vector<Block> blocks = BlocksOf(markdown);
  for (const Block& block : blocks) {
    if (!block.file.empty() && block.language == "text") {
      CheckQuotation(block, directory, page);
    } else if (!block.file.empty()) {
      directory.Write(block.file, block.text);
    }
    std::vector<std::string> commands = CommandsOf(block);
    if (block.language == "toml" && !IsNamedByCommand(block.file, blocks)) {
      directory.Write("block.toml", WithSystem(block.text));
      commands.emplace_back("faultline run block.toml");
    }
    for (const std::string& command : commands) {
      command.ends_with('&') ? StartInBackground(command, directory, background)
                             : RunExample(block, command, directory.path(), page);
    }
  }
  for (node::Child& child : background) {
    child.Signal(SIGTERM);
    if (child.Wait() != 0) page.failures.emplace_back("a command in the background failed");
  }
  return page;
}

}  // namespace faultline::docs
