#include "scenarios/graph/budget.h"

namespace faultline::graph_binding {

bool Budget::Allow(NodeId node, const sim::Disk& disk, const sim::Damage& damage) {
  const auto within = [&](const char* folder) { return damage.path.contains(folder); };
  if (within("/data-")) return true;
  if (!MayHarm(node) || !(within("/snapshots/") || logs_.Spend(disk, damage))) return false;
  victim_ = node;
  return true;
}

bool Budget::MayHarm(NodeId node) const {
  return tolerates_one_ && (victim_ == NodeId::kNone || victim_ == node);
}

void Budget::OnLost(NodeId node) {
  victim_ = node;
  lost_.insert(node);
  gone_.insert(node);
}

}  // namespace faultline::graph_binding
