#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

#include <gmock/gmock.h>

#include "tests/docs/page.h"
#include "tests/support/temporary_directory.h"

namespace faultline::docs {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::set<std::string> Pages() {
  std::set<std::string> pages;
  for (const char* folder : {FAULTLINE_SOURCE_DIR, FAULTLINE_SOURCE_DIR "/docs"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().extension() == ".md") pages.insert(entry.path());
    }
  }
  // tests/package follows this one, against the installed package.
  pages.erase(FAULTLINE_SOURCE_DIR "/docs/tutorial.md");
  return pages;
}

TEST(Docs, EveryExampleRuns) {
  int commands_run = 0;
  for (const std::string& path : Pages()) {
    const PageResult page = RunPage(ReadWholeFile(path));
    for (const std::string& failure : page.failures) ADD_FAILURE() << path << ", " << failure;
    commands_run += page.commands_run;
  }
  EXPECT_GT(commands_run, 0);
}

TEST(Docs, TheTutorialsShowTheWholeOfTheirPrograms) {
  const auto read = [](const std::string& path) {
    return ReadWholeFile(FAULTLINE_SOURCE_DIR "/" + path);
  };
  EXPECT_EQ(Listing(read("docs/writing-scenarios.md"), "cpp"),
            read("tests/docs/tickets/tickets.cc"));

  std::string example;
  for (const auto& [language, file] : {std::pair{"cpp", "store.cc"},
                                       {"cmake", "CMakeLists.txt"},
                                       {"toml", "scenarios/swarm.toml"}}) {
    const std::string text = read(std::string("examples/primary-backup/") + file);
    EXPECT_EQ(Listing(read("docs/tutorial.md"), language), text);
    example += text;
  }
  EXPECT_LT(std::ranges::count(example, '\n'), 150);
}

TEST(Page, RunsCommandsOnTheFilesThatBlocksName) {
  const PageResult page = RunPage(R"(
```toml typo.toml
system = "raft-vk"
```
```sh
false
build/release/bin/faultline list \
    systems
faultline run typo.toml   # exits 2
faultline run --budget 1h # not run: it takes an hour
```)");
  EXPECT_EQ(page.commands_run, 2);
  EXPECT_THAT(page.failures, ElementsAre());
}

TEST(Page, AStaleQuotationIsReportedWithTheRightText) {
  const PageResult page = RunPage(R"(
```sh
faultline list systems | tee systems.txt | grep -o ^raft-kv
```
```text stdout
raft-kv
```
```text stdout
raft-vk
```
```text systems.txt
raft-vk
```)");
  EXPECT_THAT(page.failures,
              ElementsAre("line 8: `raft-vk` is stale. Take the block from this:\nraft-kv\n",
                          HasSubstr("paxos-kv")));
}

TEST(Page, ReportsEachExampleThatIsWrong) {
  const PageResult page = RunPage(R"(
```toml
duratoin = "1s"
```
```sh
faultline lsit | cat
faultline list systems # exits 1
```)");
  EXPECT_THAT(page.failures,
              ElementsAre(HasSubstr("did you mean \"duration\""),
                          HasSubstr("line 5: `faultline lsit | cat` exited 2, not 0"),
                          HasSubstr("exited 0, not 1")));
}

}  // namespace
}  // namespace faultline::docs
