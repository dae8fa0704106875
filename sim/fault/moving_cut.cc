#include "sim/fault/moving_cut.h"

#include <algorithm>
#include <utility>

namespace faultline::sim {
namespace {

constexpr size_t kLeastServersToCut = 3;

}  // namespace

bool MovingCut::possible() const {
  return cluster_.servers().size() >= kLeastServersToCut && arsenal_.Find("partition") != nullptr;
}

bool MovingCut::Holds(NodeId node) const { return std::ranges::contains(cut_off_, node); }

void MovingCut::Move(Duration at, NodeId inside, NodeId outside) {
  CutOff(at, inside, outside, (cluster_.servers().size() - 1) / 2);
}

void MovingCut::Strand(Duration at, NodeId inside) {
  if (random_.OneIn(2)) cut_off_.clear();
  CutOff(at, inside, NodeId::kNone, 1 + random_.Below(cluster_.servers().size() / 2));
}

void MovingCut::CutOff(Duration at, NodeId inside, NodeId outside, size_t count) {
  std::vector<NodeId> next = cluster_.servers();
  std::erase_if(
      next, [&](NodeId server) { return server == inside || server == outside || Holds(server); });
  random_.Shuffle(next);
  if (inside != NodeId::kNone) next.insert(next.begin(), inside);
  next.resize(std::min(count, next.size()));
  End(at);
  cut_off_ = std::move(next);

  const FaultKind* clog = random_.Chance(clogs_) ? arsenal_.Find("clog") : nullptr;
  FaultTable table{.kind = clog != nullptr ? clog : arsenal_.Find("partition")};
  table.values.Set("target", ServerNames(cut_off_));
  if (clog == nullptr && cut_off_.size() > 1) table.values.Set("shape", Value::Word("split"));
  fault_ = arsenal_.Fire(std::move(table), at);
}

void MovingCut::End(Duration at) {
  if (active()) arsenal_.End(std::exchange(fault_, {}), at);
  cut_off_.clear();
}

NodeId MovingCut::PickConnected() {
  std::vector<NodeId> servers = cluster_.servers();
  std::erase_if(servers, [&](NodeId server) { return Holds(server); });
  return random_.Pick(servers);
}

}  // namespace faultline::sim
