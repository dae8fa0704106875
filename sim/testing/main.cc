// A test program that is also the command line of its systems, so that it can replay what failed.

#include "sim/cli/main.h"

#include <array>
#include <cstdio>
#include <filesystem>

#include "sim/main/add_systems.h"
#include "sim/report/commands.h"
#include "sim/search/rerun.h"
#include "sim/testing/scenario_passes.h"

namespace faultline::sim {

// It is defined beside main, because under any other main the copy would run the tests again.
testing::AssertionResult ScenarioPasses(const std::string& scenario,
                                        const std::vector<std::string>& flags) {
  namespace fs = std::filesystem;
  // With whole paths, the commands that it prints work from any folder.
  std::string command =
      ShellQuote(fs::read_symlink("/proc/self/exe").string()) + " run " +
      ShellQuote(fs::exists(scenario) ? fs::absolute(scenario).string() : scenario);
  for (const std::string& flag : flags) command += " " + ShellQuote(flag);

  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  std::FILE* copy = popen(("exec " + command + " 2>&1").c_str(), "r");
  if (copy == nullptr) return testing::AssertionFailure() << "could not start " << command;
  std::string report = "\n" + command + "\n";
  std::array<char, 4096> block{};
  while (std::fgets(block.data(), block.size(), copy) != nullptr) report += block.data();
  return testing::AssertionResult(pclose(copy) == 0) << report;
}

}  // namespace faultline::sim

int main(int argc, char** argv) {
  namespace sim = faultline::sim;
  if (argc > 1 && (argv[1][0] != '-' || argv[1] == sim::kRerunArgument)) {
    sim::Catalog catalog;
    sim::AddSystems(catalog);
    return sim::Main(catalog, argc, argv);
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
