// Other people's projects, made of what docs/library.md and docs/tutorial.md show.

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/docs/page.h"
#include "tests/support/command.h"
#include "tests/support/temporary_directory.h"

namespace faultline {
namespace {

using testing::HasSubstr;

constexpr const char* kProject = "cmake_minimum_required(VERSION 4.4)\nproject(user CXX)\n";
constexpr const char* kAppendProgram =
    "add_executable(append append.cc)\ntarget_link_libraries(append PRIVATE faultline::logdb)\n";
constexpr const char* kFetchThisTree = " -DFETCHCONTENT_SOURCE_DIR_FAULTLINE='" FAULTLINE_SOURCE_DIR
                                       "' -DFAULTLINE_URL=file:///unused";

// Flags that make it an error to need these packages.
std::string Without(std::initializer_list<const char*> packages) {
  std::string flags;
  for (const char* name : packages)
    flags += fmt::format(" -DCMAKE_DISABLE_FIND_PACKAGE_{}=ON", name);
  return flags;
}
const std::string kNoParts = Without({"RocksDB", "leveldb", "rapidcheck"});
const std::string kNoHarness =
    kNoParts + Without({"GTest", "Boost", "CLI11", "nlohmann_json", "pugixml", "tomlplusplus"});

std::string LibraryBlock(const std::string& name) {
  const auto blocks = docs::BlocksOf(ReadWholeFile(FAULTLINE_SOURCE_DIR "/docs/library.md"));
  const auto block = std::ranges::find(blocks, name, &docs::Block::file);
  return block == blocks.end() ? "docs/library.md has no " + name : block->text;
}

class Package : public testing::Test {
 protected:
  std::string Run(const std::string& command, int status = 0) const {
    const CommandResult result = RunCommand(environment + command, project.path());
    EXPECT_EQ(result.exit_status, status) << command << "\n" << result.out << result.err;
    return result.out + result.err;
  }

  void InstallAndMove() const {
    Run("cmake --install '" FAULTLINE_BIN_DIR "/..' --prefix first && mv first \"$PREFIX\"");
  }

  void ExpectLogDbToWork(const std::string& how, const std::string& flags) const {
    project.Write("CMakeLists.txt", kProject + LibraryBlock(how) + kAppendProgram);
    project.Write("append.cc", LibraryBlock("append.cc"));
    Run("cmake -B build" + flags + kNoHarness + " && cmake --build build");
    EXPECT_EQ(Run("build/append && build/append"), "the last index is 1\nthe last index is 2\n");
  }

  // Also reads the build's commands, since not every package is found through find_package.
  void ExpectToBuildNoneOf(std::vector<std::string> words) const {
    Run("grep -iE '^[^/:]*(libraft|asio)_[^:]*:' build/CMakeCache.txt", 1);
    const std::string commands = absl::StrReplaceAll(
        Run("ninja -C build -t commands"), {{project.path(), ""}, {FAULTLINE_SOURCE_DIR, ""}});
    EXPECT_THAT(commands, HasSubstr("/core/env/hash.cc"));
    words.insert(words.end(), {"asio", "leveldb", "libraft", "rocksdb", "/tests/", "-Werror"});
    for (const std::string& word : words) EXPECT_EQ(commands.find(word), std::string::npos) << word;
  }

  TemporaryDirectory project;
  TemporaryDirectory elsewhere;
  const std::string environment = fmt::format("export CMAKE_GENERATOR=Ninja CXX='{}' PREFIX='{}'; ",
                                              FAULTLINE_CXX, elsewhere.Path("moved here"));
};

TEST_F(Package, TheTutorialWorksStepByStep) {
  InstallAndMove();
  docs::PageResult page;
  for (const docs::Block& block :
       docs::BlocksOf(ReadWholeFile(FAULTLINE_SOURCE_DIR "/docs/tutorial.md"))) {
    if (!block.file.empty()) project.Write(block.file, block.text);
    std::istringstream lines(block.language == "sh" ? block.text : "");
    for (std::string line; std::getline(lines, line);) {
      docs::RunExample(block, line, project.path(), page, environment);
      ASSERT_THAT(page.failures, testing::IsEmpty());
    }
  }
  const std::string shrunk = ReadWholeFile(project.Path("scenarios/lost-write.toml"));
  EXPECT_THAT(shrunk, testing::ContainsRegex("with 1 fault, [123] operation"));
  EXPECT_THAT(shrunk, testing::ContainsRegex("power-loss.*undid the rename"));
  EXPECT_THAT(Run("ctest --test-dir build -N"),
              testing::ContainsRegex("store/lost-write.*store/swarm"));

  project.Write("store_test.cc", LibraryBlock("store_test.cc"));
  project.Write("CMakeLists.txt",
                ReadWholeFile(project.Path("CMakeLists.txt")) + LibraryBlock("gtest.cmake"));
  Run("cmake --build build");
  EXPECT_THAT(Run("build/store_test"), HasSubstr("[  PASSED  ] 1 test"));
}

TEST_F(Package, AMovedInstallationStandsAlone) {
  InstallAndMove();
  Run(R"("$PREFIX/bin/faultline" run logdb "$PREFIX/share/faultline/scenarios/raft_kv" --seeds 1)");
  Run("grep -rF '" FAULTLINE_SOURCE_DIR R"(/' "$PREFIX"/lib*/cmake)", 1);
  EXPECT_EQ(Run(R"(cd "$PREFIX/include/faultline" && grep -rhoP '#include "\K[^"]*' . | sort -u |
                   while read -r header; do test -f "$header" || echo "$header"; done)"),
            "");

  ExpectLogDbToWork("find.cmake", R"( -DCMAKE_PREFIX_PATH="$PREFIX")" + Without({"PkgConfig"}));
  project.Write("CMakeLists.txt",
                std::string(kProject) + "find_package(faultline REQUIRED COMPONENTS harnes)\n");
  EXPECT_THAT(Run("cmake -B build", 1), HasSubstr("has no component harnes"));
}

TEST_F(Package, LogDbAloneIsFetchedWithoutTheHarnessesPackages) {
  ExpectLogDbToWork("fetch.cmake", kFetchThisTree);
  ExpectToBuildNoneOf({"/core/raft/", "/sim/", "/tools/"});
}

TEST_F(Package, AFetchedHarnessBringsNothingElse) {
  std::filesystem::copy(FAULTLINE_SOURCE_DIR "/examples/primary-backup", project.path(),
                        std::filesystem::copy_options::recursive);
  project.Write("fetch.cmake", LibraryBlock("fetch.cmake"));
  Run("sed -i /WITH_HARNESS/d fetch.cmake && "
      "sed -i 's/find_package.*/include(fetch.cmake)/' CMakeLists.txt");
  Run("cmake -B build" + (kFetchThisTree + kNoParts) + Without({"GTest"}));
  ExpectToBuildNoneOf({"/storage/", "/scenarios/", "/tools/"});
  EXPECT_THAT(Run("ctest --test-dir build -N"), HasSubstr("Total Tests: 1\n"));
}

TEST_F(Package, TheProgramsLeaveOutTheSystemsOfPartsThatAreOff) {
  Run("cmake -S '" FAULTLINE_SOURCE_DIR
      "' -B build -DFAULTLINE_WITH_{ASIO,LEVELDB,LIBRAFT,ROCKSDB}=OFF" +
      kNoParts + Without({"GTest"}));
  ExpectToBuildNoneOf({});
  Run("ninja -C build scenarios/CMakeFiles/faultline_scenarios.dir/catalog.cc.o");
  EXPECT_EQ(
      Run("grep '^system = ' build/scenarios/built_in_scenarios.inc | cut -d'\"' -f2 | sort -u"),
      "logdb\npaxos-cards\npaxos-kv\nraft-kv\n");
  Run("nm -uC build/scenarios/CMakeFiles/*/catalog.cc.o | grep -iE 'graph|leveldb|libraft'", 1);
}

}  // namespace
}  // namespace faultline
