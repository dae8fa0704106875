#include <fmt/format.h>

#include "sim/fault/firing.h"
#include "sim/fault/kinds.h"

namespace faultline::sim {
namespace {

constexpr size_t kLongestAccount = 120;

void Crash(Firing& firing) {
  firing.TookEffect();
  for (const NodeId node : firing.targets()) {
    Machine& machine = firing.cluster().server(node);
    machine.Kill();
    firing.OnUndo(node, [&machine] { machine.Release(); });
  }
}

void PowerLoss(Firing& firing) {
  std::vector<NodeId> losers;
  std::string account;
  for (const NodeId node : firing.targets()) {
    Machine& machine = firing.cluster().server(node);
    const std::string lost = machine.CutPower(firing.random());
    if (!lost.empty()) losers.push_back(node);
    if (firing.targets().size() == 1) account = lost;
    firing.OnUndo(node, [&machine] { machine.Release(); });
  }
  // The trace has each node's whole account.
  if (!losers.empty() && (account.empty() || account.size() > kLongestAccount)) {
    account = fmt::format("unsynced writes were lost on {}", fmt::join(losers, " "));
  }
  firing.TookEffect(account);
}

void Pause(Firing& firing) {
  firing.TookEffect();
  for (const NodeId node : firing.targets()) {
    Machine& machine = firing.cluster().server(node);
    machine.Pause();
    firing.OnUndo(node, [&machine] { machine.Resume(); });
  }
}

}  // namespace

std::vector<FaultKind> ProcessFaults() {
  const std::vector<std::string> targets = {"any",      "any",      "leader",   "leader",
                                            "follower", "minority", "majority", "all"};
  return {
      {.name = "crash",
       .summary = "The process dies. The page cache survives, unsynced as it was.",
       .start = Crash,
       .kills = true,
       .swarm_targets = targets,
       .swarm_weight = 4},
      {.name = "power-loss",
       .summary = "The process dies, and unsynced writes and names are lost, torn or reordered.",
       .start = PowerLoss,
       .reaches_down_nodes = true,
       .strikes_disk = true,
       .kills = true,
       .swarm_targets = targets,
       .swarm_weight = 6},
      {.name = "pause",
       .summary = "The process freezes while its clocks run and its messages queue.",
       .start = Pause,
       .swarm_weight = 2},
  };
}

}  // namespace faultline::sim
