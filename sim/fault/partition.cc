#include "sim/fault/partition.h"

#include <algorithm>

#include <fmt/format.h>

namespace faultline::sim {

std::vector<std::string> Partition::Shapes() {
  return {"isolate", "split", "bridge", "one-way", "partial", "ring"};
}

Partition::Partition(std::string_view shape, bool outbound, std::vector<NodeId> targets,
                     std::span<const NodeId> servers, Random& random)
    : servers_(servers.size()), cut_(servers_ * servers_), side_(std::move(targets)) {
  std::vector<NodeId> order = side_;
  std::vector<NodeId> rest;
  for (const NodeId server : servers) {
    if (!std::ranges::contains(side_, server)) rest.push_back(server);
  }
  random.Shuffle(rest);
  order.insert(order.end(), rest.begin(), rest.end());
  const std::span<const NodeId> all = order;

  if (shape == "isolate") {
    Cut(side_, all);
    Cut(all, side_);
  } else if (shape == "one-way") {
    outbound ? Cut(side_, rest) : Cut(rest, side_);
    layout_ = fmt::format("nothing {} {}", outbound ? "leaves" : "reaches", fmt::join(side_, " "));
  } else if (shape == "split") {
    const size_t size = side_.size() == 1 ? std::max<size_t>(servers_ / 2, 1) : side_.size();
    side_.assign(order.begin(), order.begin() + static_cast<ptrdiff_t>(size));
    Separate(side_, all.subspan(size));
  } else if (shape == "bridge") {
    Separate(std::span(rest).first(rest.size() / 2), std::span(rest).subspan(rest.size() / 2));
  } else if (shape == "partial") {
    const size_t ends = std::min(std::max<size_t>(side_.size(), 2), servers_);
    Separate(all.first(1), all.subspan(1, ends - 1));
  } else {
    CutRing(all);
  }
}

bool Partition::Cuts(NodeId from, NodeId to) const {
  return from != to && NumberOf(from) <= servers_ && NumberOf(to) <= servers_ &&
         cut_[(NumberOf(from) - 1) * servers_ + NumberOf(to) - 1];
}

void Partition::Cut(std::span<const NodeId> from, std::span<const NodeId> to) {
  for (const NodeId sender : from) {
    for (const NodeId receiver : to) {
      cut_[(NumberOf(sender) - 1) * servers_ + NumberOf(receiver) - 1] = true;
    }
  }
}

void Partition::Separate(std::span<const NodeId> left, std::span<const NodeId> right) {
  Cut(left, right);
  Cut(right, left);
  layout_ = fmt::format("{} | {}", fmt::join(left, " "), fmt::join(right, " "));
}

void Partition::CutRing(std::span<const NodeId> order) {
  for (size_t place = 0; place < servers_; ++place) {
    for (size_t gap = 2; gap + 2 <= servers_; ++gap) {
      Cut(order.subspan(place, 1), order.subspan((place + gap) % servers_, 1));
    }
  }
  layout_ = fmt::format("{}", fmt::join(order, " - "));
}

}  // namespace faultline::sim
