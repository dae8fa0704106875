// Runs the examples of a Markdown page, in order, in a new directory that holds a copy of
// scenarios/.
//
// - A block whose fence names a file, as in ```toml mine.toml, is saved there.
// - A ```text block that names a file must show lines of it, in their order. The file `stdout` is
//   what the last command printed.
// - In a ```sh block, each line that starts with `faultline`, or with the tutorial's `tickets`, is
//   run and must exit 0. The program may have a path, and a backslash continues the line. End the
//   line with `# exits 1` for another status, or with `# not run: WHY`. Other lines are not run.
// - A ```toml block that no command names must pass `faultline run`. Without a `system`, it is
//   taken to be part of a raft-kv scenario.
#pragma once

#include <string>
#include <vector>

namespace faultline::docs {

struct Block {
  std::string language;
  std::string file;
  std::string text;
  int line = 0;
};

std::vector<Block> BlocksOf(const std::string& markdown);

struct PageResult {
  int commands_run = 0;
  std::string last_output;

  // Each gives the line of its block, the command and its output.
  std::vector<std::string> failures;
};

PageResult RunPage(const std::string& markdown);

// Runs the command, after `prelude`, and adds it to `page`. Its `# exits` mark is the status to
// expect.
void RunExample(const Block& block, const std::string& command, const std::string& directory,
                PageResult& page, const std::string& prelude = "");

// The blocks of one language that name no file, with a blank line between them.
std::string Listing(const std::string& markdown, const std::string& language);

}  // namespace faultline::docs
