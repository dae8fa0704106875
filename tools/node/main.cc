#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "sim/cli/usage.h"
#include "sim/report/commands.h"
#include "sim/scenario/input_error.h"
#include "sim/scenario/key.h"
#include "tools/node/commands.h"
#include "tools/node/host/echo.h"
#include "tools/node/host/requests.h"
#include "tools/node/host/serve.h"
#include "tools/node/systems/systems.h"

namespace faultline::node {
namespace {

constexpr uint32_t kMostLocalNodes = 32;

constexpr const char* kOverview = R"(Examples:
  faultline-node local raft-kv demo
  faultline-node call demo/cluster.toml put greeting hello
  faultline-node stress demo/cluster.toml --history history.edn

There is no authentication and no encryption: whoever can reach a node's port controls its cluster.
Exit status: 0 done, 1 refused or a check failed, 2 bad usage or input, 3 no answer or a halt.)";

std::string VerbsBySystem(std::vector<Verb> System::* verbs) {
  std::string text;
  for (const System& system : BuiltInSystems()) {
    text += fmt::format("{}: {}\n", system.spec.name, ListVerbs(system.*verbs));
  }
  return text;
}

Outcome Print(const Answer& answer) {
  fmt::print(answer.outcome < Outcome::kBadInput ? stdout : stderr, "{}\n", answer.text);
  return answer.outcome;
}

class CommandLine {
 public:
  CommandLine() {
    app_.footer(kOverview);
    app_.set_version_flag("--version", sim::IdentifyProgram(app_.get_name()).build);
    AddServerCommands();
    AddClientCommands();
  }

  Outcome Run(int count, char** words) {
    return sim::ParseCommandLine(app_, count, words) ? action_() : Outcome::kDone;
  }

 private:
  void AddServerCommands() {
    CLI::App& local = Add("local", "Run a cluster on loopback, making it if it is new", [this] {
      local_.program = std::filesystem::read_symlink("/proc/self/exe");
      return RunLocal(local_);
    });
    local.add_option("system", local_.system, "The system to run")->required();
    local.add_option("directory", local_.directory, "For cluster.toml, data and logs")->required();
    local.add_option("--nodes", local_.nodes, "How many a new cluster has")
        ->check(CLI::Range(1U, kMostLocalNodes))
        ->capture_default_str();

    CLI::App& init = AddWithFile("init", "Make a node's directory, once", [this](auto& config) {
      return RunInit(config, config.ServerNamed(node_), init_);
    });
    init.add_flag("--new-cluster", init_.new_cluster, "No node has run yet, so none need answer");
    init.add_flag("--never-ran", init_.never_ran, "This node has never run, though its peers have")
        ->excludes("--new-cluster");
    init.add_flag("--lost", init_.lost, "This node has run before, and has lost its disk")
        ->excludes("--new-cluster", "--never-ran");
    CLI::App& serve = AddWithFile("serve", "Run one node", [this](auto& config) {
      std::signal(SIGPIPE, SIG_IGN);
      Serve(config, config.ServerNamed(node_));
      return Outcome::kDone;
    });
    for (CLI::App* command : {&init, &serve}) {
      command->add_option("node", node_, "n1 for the first address, and so on")->required();
    }
  }

  void AddClientCommands() {
    CLI::App& call = AddWithFile("call", "Perform one client operation", [this](auto& config) {
      return Print(Call(config, app_.remaining(true), Timeout()));
    });
    call.prefix_command()->footer("The operation follows the file.\n" +
                                  VerbsBySystem(&System::operations));
    CLI::App& admin = AddWithFile("admin", "Take an operator's action", [this](auto& config) {
      return Print(Act(config, app_.remaining(true), Timeout()));
    });
    admin.prefix_command()->footer("The action follows the file.\n" +
                                   VerbsBySystem(&System::actions));
    CLI::App& status = AddWithFile("status", "Show each node's state, latencies and counters",
                                   [this](auto& config) { return RunStatus(config, Timeout()); });
    for (CLI::App* command : {&call, &admin, &status}) {
      command->add_option("--timeout", timeout_, "How long to try")->capture_default_str();
    }

    CLI::App& stress =
        AddWithFile("stress", "Run the simulator's workload, time it, and check what it saw",
                    [this](auto& config) { return RunStress(config, history_); });
    stress.add_option("--history", history_, "Write what clients saw, as Jepsen EDN")
        ->type_name("FILE");
    CLI::App& echo = AddWithFile("echo", "Time messages that the nodes send straight back",
                                 [this](auto& config) { return RunEcho(config, echo_bytes_); });
    echo.add_option("--bytes", echo_bytes_, "The payload of each")
        ->check(CLI::Range(size_t{0}, kMostEchoBytes))
        ->capture_default_str();
    for (CLI::App* command : {&stress, &echo}) {
      command
          ->add_option("--set", "Override a key of the file, such as duration or workload.clients")
          ->type_name("KEY=VALUE")
          ->take_all()
          ->each([this](const std::string& assignment) { overrides_.push_back(assignment); });
    }
  }

  CLI::App& Add(const std::string& name, const std::string& summary,
                const std::function<Outcome()>& action) {
    return *app_.add_subcommand(name, summary)->callback([this, action] { action_ = action; });
  }

  CLI::App& AddWithFile(const std::string& name, const std::string& summary,
                        const std::function<Outcome(const Config&)>& action) {
    CLI::App& command = Add(name, summary, [this, action] {
      return action(LoadConfig(BuiltInSystems(), file_, overrides_));
    });
    command.add_option("file", file_, "The cluster's file")->required();
    return command;
  }

  Duration Timeout() const {
    const sim::Key key{
        .name = "it", .type = sim::ValueType::kDuration, .min = 1, .draw = sim::Draw::kNever};
    return Duration(sim::ParseValue(key, {&timeout_, 1}, "--timeout").Most());
  }

  CLI::App app_{"Runs the simulated systems on real sockets and disks.", "faultline-node"};
  std::function<Outcome()> action_;
  LocalOptions local_;
  std::string file_;
  std::string node_;
  InitOptions init_;
  std::string timeout_ = "10s";
  std::string history_;
  size_t echo_bytes_ = 64;
  std::vector<std::string> overrides_;
};

// The usual soft limit is no more than the connections that a node takes, and it needs files too.
void AllowManyDescriptors() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace
}  // namespace faultline::node

int main(int count, char** words) {
  using faultline::node::Outcome;
  try {
    faultline::node::AllowManyDescriptors();
    return static_cast<int>(faultline::node::CommandLine().Run(count, words));
  } catch (const faultline::sim::InputError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return static_cast<int>(Outcome::kBadInput);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return static_cast<int>(Outcome::kUnknown);
  }
}
