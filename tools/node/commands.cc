#include "tools/node/commands.h"

#include <csignal>
#include <cstdio>
#include <set>
#include <sstream>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "sim/report/commands.h"
#include "sim/scenario/output_file.h"
#include "storage/posix/file_system.h"
#include "tools/node/host/control.h"
#include "tools/node/host/data_directory.h"
#include "tools/node/host/echo.h"
#include "tools/node/host/requests.h"
#include "tools/node/host/stress.h"
#include "tools/node/systems/systems.h"

namespace faultline::node {
namespace {

constexpr Duration kPeerPatience = std::chrono::seconds(3);

// The cluster may have counted on an earlier life of this node, and any one peer may be the only
// witness of that.
void RefuseIfPeersMayHaveHistory(const Config& config, NodeId self, bool new_cluster) {
  const std::vector<Answer> answers = AskStatus(config, kPeerPatience);
  const std::string advice =
      fmt::format("If {} has never run, add --never-ran. If it has lost its disk, {}", self,
                  AdviceOnLoss(config));
  std::string silence;
  for (const NodeId peer : config.servers) {
    if (peer == self) continue;
    const Answer& answer = answers[NumberOf(peer) - 1];
    if (answer.outcome != Outcome::kDone) {
      silence += fmt::format("\n{} {}", peer, answer.text);
    } else if (answer.text.contains(kHasHistory)) {
      throw sim::InputError(config.file,
                            fmt::format("{} shows that the cluster has history. {}", peer, advice));
    }
  }
  if (silence.empty() || new_cluster) return;
  throw sim::InputError(
      config.file,
      fmt::format("the cluster may have history. If no node has run yet, add --new-cluster. {}{}",
                  advice, silence));
}

// Returns the nodes that still run when a signal asks to stop.
std::set<NodeId> WatchNodes(LocalCluster& cluster) {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) ::sigaddset(&signals, signal);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const Config& config = cluster.config();
  fmt::print("{} is ready, as {}. Ctrl-C stops it.\n", config.system->spec.name, config.file);
  std::set<NodeId> running(config.servers.begin(), config.servers.end());
  for (int signal = SIGCHLD; signal == SIGCHLD; ::sigwait(&signals, &signal)) {
    std::erase_if(running, [&](NodeId server) {
      const std::optional<int> status = cluster.child(server).Ended();
      if (status) {
        fmt::print("{0} ended with status {1}. To restart it: faultline-node serve {2} {0}\n",
                   server, *status, sim::ShellQuote(config.file));
      }
      return status.has_value();
    });
    std::fflush(stdout);
    if (running.empty()) break;
  }
  return running;
}

void PrintFigures(std::FILE* out, StressFigures& figures, const char* reads_name = "reads") {
  fmt::print(out, "{:<6} {:>10} {:>10} {:>9} {:>9} {:>9} {:>9}\n", "", "count", "a second",
             "median", "99%", "99.9%", "most");
  for (const auto& [name, latencies] :
       {std::pair{"writes", &figures.writes}, std::pair{reads_name, &figures.reads}}) {
    if (latencies->count() == 0) continue;
    fmt::print(out, "{:<6} {:>10} {:>10.0f}", name, latencies->count(),
               figures.PerSecond(latencies->count()));
    for (const size_t permille : {500, 990, 999, 1000}) {
      fmt::print(out, " {:>9}", FormatRoughly(latencies->Permille(permille)));
    }
    fmt::print(out, "\n");
  }
  fmt::print(out, "{} unanswered, in {}\n", figures.unanswered, FormatRoughly(figures.elapsed));
}

Outcome PrintVerdict(std::FILE* out, Stress& stress, std::string undecided) {
  for (const sim::Failure& failure : stress.kernel().failures()) {
    fmt::print(out, "{}: {}\n", NameOf(failure.kind), failure.message);
    for (const std::string& detail : failure.details) fmt::print(out, "  {}\n", detail);
  }
  // A cluster that does not answer has given no wrong answer.
  for (const sim::Failure& failure : stress.kernel().failures()) {
    if (failure.kind != sim::FailureKind::kLiveness) return Outcome::kRefused;
  }
  if (!stress.read_back()) undecided = "it ended before every key was read back";
  if (stress.figures().writes.count() + stress.figures().reads.count() == 0) {
    undecided = "no operation was acknowledged";
  }
  fmt::print(
      out, "{}\n",
      undecided.empty() ? "linearizable, and every key was read back" : "undecided: " + undecided);
  return undecided.empty() ? Outcome::kDone : Outcome::kUnknown;
}

}  // namespace

Outcome RunInit(const Config& config, NodeId self, const InitOptions& options) {
  if (!options.lost && !options.never_ran) {
    RefuseIfPeersMayHaveHistory(config, self, options.new_cluster);
  }
  InitDirectory(config, self, options.lost);
  return Outcome::kDone;
}

Outcome RunLocal(const LocalOptions& options) {
  LocalCluster cluster(BuiltInSystems(), options);
  cluster.Start();
  const Config& config = cluster.config();
  for (const NodeId server : config.servers) {
    fmt::print("{} is process {}, on {}, and logs to {}\n", server, cluster.child(server).pid(),
               config.AddressOf(server).ToString(), cluster.LogOf(server));
  }
  const std::set<NodeId> running = WatchNodes(cluster);
  for (const NodeId server : running) {
    // In this order: a SIGCONT cancels the stop that a tracer, such as LeakSanitizer, awaits at
    // exit.
    cluster.child(server).Signal(SIGCONT);
    cluster.child(server).Signal(SIGTERM);
  }
  bool clean = !running.empty();
  for (const NodeId server : running) clean &= cluster.child(server).Wait() == 0;
  return clean ? Outcome::kDone : Outcome::kUnknown;
}

Outcome RunStatus(const Config& config, Duration timeout) {
  Outcome worst = Outcome::kDone;
  const std::vector<Answer> answers = AskStatus(config, timeout);
  for (const NodeId server : config.servers) {
    const Answer& answer = answers[NumberOf(server) - 1];
    fmt::print("{} at {} {}\n", server, config.AddressOf(server).ToString(),
               absl::StrReplaceAll(answer.text, {{"\n", "\n  "}}));
    worst = std::max(worst, answer.outcome);
  }
  return worst;
}

Outcome RunStress(const Config& config, const std::string& history_path) {
  const sim::OutputFile history(history_path, {&config.file, 1});
  std::FILE* out = sim::ReportStream({&history});
  Stress stress(config);
  stress.loop().OnStopSignal([&stress] { stress.Interrupt(); });
  const auto workload =
      config.system->stress(stress, config, posix::PosixFileSystem().UniqueNumber());
  stress.Run(*workload);
  PrintFigures(out, stress.figures());
  if (history.wanted()) {
    std::ostringstream text;
    workload->WriteHistory(text);
    history.Write(text.view());
    fmt::print(out, "faultline check --model {} {}\n", config.system->model,
               sim::ShellQuote(history.path()));
  }
  std::fflush(out);
  return PrintVerdict(out, stress, workload->Check());
}

Outcome RunEcho(const Config& config, size_t bytes) {
  Stress stress(config);
  stress.loop().OnStopSignal([&stress] { stress.Interrupt(); });
  EchoWorkload workload(stress, config.servers, bytes);
  stress.Run(workload);
  StressFigures& figures = stress.figures();
  PrintFigures(stdout, figures, "echoes");
  return figures.reads.count() > 0 && figures.unanswered == 0 ? Outcome::kDone : Outcome::kUnknown;
}

}  // namespace faultline::node
