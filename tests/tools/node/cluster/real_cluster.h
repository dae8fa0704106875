#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include <gmock/gmock.h>

#include "tests/support/command.h"
#include "tests/support/temporary_directory.h"
#include "tests/tools/node/small_options.h"
#include "tools/node/host/local_cluster.h"
#include "tools/node/host/requests.h"
#include "tools/node/systems/systems.h"

namespace faultline::node {

inline constexpr const char* kNodeProgram = FAULTLINE_BIN_DIR "/faultline-node";

// Far longer than anything takes, even on a loaded machine.
inline constexpr std::chrono::seconds kForever(100);

inline void WaitUntil(std::string_view what, const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + kForever;
  while (!holds()) {
    FAULTLINE_ASSERT(std::chrono::steady_clock::now() < deadline, "never: {}", what);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

// Processes of faultline-node on loopback.
class RealCluster : public testing::Test {
 protected:
  void Start(const std::string& system, uint32_t nodes = 3, const std::string& more = "") {
    cluster_.emplace(BuiltInSystems(), LocalOptions{kNodeProgram, directory_.path(), system, nodes,
                                                    more + SmallOptions(system)});
    cluster_->Start();
  }

  void TearDown() override {
    if (!cluster_ || !HasFailure()) return;
    for (const NodeId server : config().servers)
      std::cout << ReadWholeFile(cluster_->LogOf(server));
  }

  const Config& config() const { return cluster_->config(); }

  void Kill(NodeId server) {
    cluster_->child(server).Signal(SIGKILL);
    EXPECT_EQ(cluster_->child(server).Wait(), 128 + SIGKILL);
  }

  CommandResult Shell(const std::string& command) { return RunCommand(command, directory_.path()); }

  // The exit status, and then what it printed.
  std::string Ask(const std::string& command, const std::string& words) {
    const CommandResult result = Shell(fmt::format("faultline-node {} --timeout {} cluster.toml {}",
                                                   command, FormatDuration(kForever), words));
    return fmt::format("{} {}{}", result.exit_status, result.out, result.err);
  }

  void WaitForStatus(NodeId server, const std::string& text) {
    WaitUntil(text, [&] {
      const std::vector<Answer> answers = AskStatus(config(), std::chrono::seconds(1));
      return answers[NumberOf(server) - 1].text.contains(text);
    });
  }

  TemporaryDirectory directory_;
  std::optional<LocalCluster> cluster_;
};

}  // namespace faultline::node
