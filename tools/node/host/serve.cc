#include "tools/node/host/serve.h"

#include <chrono>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <thread>

#include <fmt/chrono.h>

#include "core/env/disk_job.h"
#include "core/env/instrumentation.h"
#include "sim/scenario/input_error.h"
#include "storage/posix/env/env.h"
#include "tools/node/host/control.h"
#include "tools/node/host/data_directory.h"
#include "tools/node/host/failed_assertions.h"

namespace faultline::node {
namespace {

constexpr Duration kRestartPause = std::chrono::milliseconds(200);
constexpr Duration kStoreSearchInterval = std::chrono::milliseconds(100);

// The probes that the event loop hits are a node's counters.
class ProbeCounts final : public Observer {
 public:
  void OnProbe(const Probe& probe) override { ++counts_[probe.index()]; }

  void Describe(std::vector<std::string>& lines) const {
    std::map<std::string_view, uint64_t> by_name;
    for (const Probe* probe : Probe::All()) by_name[probe->name()] = counts_[probe->index()];
    for (const auto& [name, count] : by_name) {
      if (count > 0) lines.push_back(fmt::format("{}: {}", name, count));
    }
  }

 private:
  std::vector<uint64_t> counts_ = std::vector<uint64_t>(Probe::All().size());
};

// Notes whose message is being handled, and keeps out those that have failed assertions.
struct Gate final : Process {
  Gate(Env& env, const Config& config, ControlledServer::MoreStatus more_status,
       const FailedAssertions& failed)
      : server(env, config, std::move(more_status)), failures(failed) {}

  void OnMessage(NodeId from, std::string_view bytes) override {
    if (failures.count() > 0 && failures.Ignores(std::chrono::steady_clock::now(), from)) return;
    sender = from;
    server.OnMessage(from, bytes);
    sender = NodeId::kNone;
  }

  ControlledServer server;
  const FailedAssertions& failures;
  NodeId sender = NodeId::kNone;
};

class Node {
 public:
  Node(const Config& config, NodeId self)
      : config_(config), self_(self), directory_(config, self) {}

  void Run() {
    std::filesystem::current_path(config_.DirectoryOf(self_));
    while (!Live()) std::this_thread::sleep_for(kRestartPause);
    if (const absl::Status status = directory_.RecordStores(); !status.ok())
      Halt(status.ToString());
    Log("stopped");
  }

 private:
  // The protocols assert that their peers follow them, so a peer's nonsense can fail an assertion
  // halfway through an event. Nothing in memory can then be trusted, and the node does what it is
  // tested to do after a crash: it starts again from its files. Returns false if it must.
  bool Live() {
    posix::EventLoop loop;
    loop.OnStopSignal([&loop] { loop.Stop(); });
    posix::PosixEnv env(loop, config_.NetworkOf(self_));
    if (const absl::Status status = env.Listen(); !status.ok()) {
      throw sim::InputError(config_.file, std::string(status.message()));
    }
    auto owned = std::make_unique<Gate>(env, config_, [&] { return Describe(env); }, failures_);
    const Gate& gate = *owned;
    env.Adopt(std::move(owned));
    WatchStores(env, env.NewDiskQueue());
    Log(fmt::format("serves {} on {}", config_.system->spec.name,
                    config_.AddressOf(self_).ToString()));
    try {
      loop.Run();
    } catch (const AssertionError& error) {
      if (!gate.server.addressed()) throw;
      failures_.Add(loop.Now(), gate.sender);
      if (failures_.persistent()) Halt(fmt::format("assertions keep failing: {}", error.what()));
      Log(fmt::format("starts again from its files: {}", error.what()));
      if (gate.sender != NodeId::kNone && failures_.Ignores(loop.Now(), gate.sender)) {
        Log(fmt::format("ignores {} for up to a minute", gate.sender));
      }
      return false;
    }
    if (env.halt_reason()) Halt(*env.halt_reason());
    return true;
  }

  [[noreturn]] void Halt(std::string_view reason) const {
    throw std::runtime_error(fmt::format("{} halted: {}", self_, reason));
  }

  // A graph's store gains partitions at any time.
  void WatchStores(Env& env, DiskQueue& queue) {
    SubmitForResult(
        queue, [this] { return directory_.RecordStores(); },
        [this, &env, &queue](const absl::Status& status) {
          if (!status.ok()) return env.Halt(status.ToString());
          env.clock().After(kStoreSearchInterval,
                            [this, &env, &queue] { WatchStores(env, queue); });
        });
  }

  std::vector<std::string> Describe(const posix::PosixEnv& env) const {
    std::vector<std::string> lines = env.DescribeNetwork();
    lines.push_back(fmt::format("failed assertions: {}", failures_.count()));
    probes_.Describe(lines);
    return lines;
  }

  // A log that cannot be written must not stop the node, so errors are not looked at.
  void Log(std::string_view text) const {
    const std::time_t now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
    std::fputs(fmt::format("{:%FT%TZ} {} {}\n", fmt::gmtime(now), self_, text).c_str(), stderr);
  }

  const Config& config_;
  const NodeId self_;
  ClaimedDirectory directory_;
  ProbeCounts probes_;
  FailedAssertions failures_;
};

}  // namespace

void Serve(const Config& config, NodeId self) { Node(config, self).Run(); }

}  // namespace faultline::node
