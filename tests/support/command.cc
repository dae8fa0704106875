#include "tests/support/command.h"

#include <sys/wait.h>

#include <cstdlib>

#include <fmt/core.h>

#include "tests/support/temporary_directory.h"

namespace faultline {

CommandResult RunCommand(const std::string& command, const std::string& directory) {
  const TemporaryDirectory scratch;
  const std::string line =
      fmt::format(R"(cd '{}' && PATH='{}':"$PATH" bash '{}' </dev/null >'{}' 2>'{}')", directory,
                  FAULTLINE_BIN_DIR, scratch.Write("command", command), scratch.Path("out"),
                  scratch.Path("err"));
  // NOLINTNEXTLINE(bugprone-command-processor): tests are written as shell commands.
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadWholeFile(scratch.Path("out")),
          ReadWholeFile(scratch.Path("err"))};
}

}  // namespace faultline
