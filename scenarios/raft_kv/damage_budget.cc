#include "scenarios/raft_kv/damage_budget.h"

#include <algorithm>
#include <utility>

#include "storage/logdb/format.h"

namespace faultline::scenarios {
namespace {

bool IsSnapshot(const sim::Damage& damage) { return damage.path.contains("/snapshots/"); }

size_t CountAmong(const std::vector<NodeId>& nodes, const std::vector<NodeId>& voters) {
  return std::ranges::count_if(nodes,
                               [&](NodeId node) { return std::ranges::contains(voters, node); });
}

bool IsMinority(const std::vector<NodeId>& nodes, const std::vector<NodeId>& voters) {
  return 2 * CountAmong(nodes, voters) < voters.size();
}

}  // namespace

DamageBudget::DamageBudget(std::string_view mode, const GroupChecker& group,
                           std::vector<NodeId> founders)
    : mode_(mode == "minority"   ? Mode::kMinority
            : mode == "one-copy" ? Mode::kOneCopy
                                 : Mode::kUnlimited),
      group_(group),
      fixtures_(std::move(founders)) {}

bool DamageBudget::Allow(NodeId node, const sim::Disk& disk, const sim::Damage& damage) {
  if (mode_ == Mode::kMinority && !StaysMinority(node)) return false;
  std::optional<Span> span;
  NodeId keeper = NodeId::kNone;
  if (mode_ == Mode::kOneCopy) {
    span = EntriesHit(disk, damage);
    if (!span) return false;
    keeper = KeeperOf(*span, node);
    if (span->first <= span->last && keeper == NodeId::kNone) return false;
  }
  if (!IsSnapshot(damage) && !stores_[node].Spend(disk, damage)) return false;

  if (mode_ == Mode::kMinority && !std::ranges::contains(damaged_, node)) damaged_.push_back(node);
  if (keeper != NodeId::kNone) {
    if (!std::ranges::contains(keepers_, keeper)) keepers_.push_back(keeper);
    harmed_[node].push_back(*span);
  }
  return true;
}

bool DamageBudget::StaysMinority(NodeId node) const {
  std::vector<NodeId> damaged = damaged_;
  if (!std::ranges::contains(damaged, node)) damaged.push_back(node);
  return std::ranges::all_of(group_.Electorates(), [&](const std::vector<NodeId>& voters) {
    return IsMinority(damaged, voters);
  });
}

NodeId DamageBudget::KeeperOf(Span span, NodeId node) const {
  const DurabilityChecker& record = group_.durability();
  if (span.first > span.last || span.last > record.committed().index) return NodeId::kNone;
  const auto keeper = std::ranges::find_if(fixtures_, [&](NodeId other) {
    return other != node && record.Stores(other, span.last) && IsUnharmed(other, span);
  });
  return keeper == fixtures_.end() ? NodeId::kNone : *keeper;
}

std::optional<DamageBudget::Span> DamageBudget::EntriesHit(const sim::Disk& disk,
                                                           const sim::Damage& damage) const {
  Span span{raft::LogIndex(1), raft::LogIndex(0)};
  if (IsSnapshot(damage)) return Span{span.first, group_.durability().committed().index};
  if (!damage.path.ends_with(".log")) return span;

  const std::string index_path = damage.path.substr(0, damage.path.rfind('.')) + ".idx";
  const std::string slots = disk.Peek(index_path).value_or("");
  const auto header = logdb::FileHeader::Decode(logdb::FileKind::kIndex, slots);
  if (!header.ok() || !*header) return std::nullopt;
  const uint64_t seed = (*header)->Seed(logdb::FileKind::kLog);
  uint64_t covered = logdb::kFileHeaderBytes;
  for (uint64_t position = 0; covered < damage.offset + damage.length; ++position) {
    const raft::LogIndex index((*header)->first_index + position);
    const size_t offset = std::min<size_t>(logdb::SlotOffset(position), slots.size());
    const auto id = logdb::Identifier::FromSlot(
        seed, index.value, std::string_view(slots).substr(offset, logdb::kIdentifierBytes));
    if (!id) return std::nullopt;
    if (position == 0 || covered <= damage.offset) span.first = index;
    span.last = index;
    covered = id->end();
  }
  return span;
}

bool DamageBudget::IsUnharmed(NodeId node, Span span) const {
  const auto harms = harmed_.find(node);
  return harms == harmed_.end() || std::ranges::all_of(harms->second, [&](Span harm) {
           return harm.last < span.first || harm.first > span.last;
         });
}

bool DamageBudget::PermitsMembers(const raft::Configuration& target) const {
  return IsMinority(damaged_, target.voters) &&
         CountAmong(keepers_, target.voters) == keepers_.size();
}

void DamageBudget::OnMembersProposed(const raft::Configuration& target) {
  std::erase_if(fixtures_, [&](NodeId node) { return !target.IsVoter(node); });
}

std::vector<NodeId> DamageBudget::RecoverableQuorum(const std::vector<NodeId>& servers) const {
  std::vector<NodeId> quorum = keepers_;
  for (const std::vector<NodeId>& voters : group_.Electorates()) {
    for (const NodeId server : servers) {
      if (2 * CountAmong(quorum, voters) > voters.size()) break;
      if (std::ranges::contains(voters, server) && !std::ranges::contains(quorum, server) &&
          !std::ranges::contains(damaged_, server)) {
        quorum.push_back(server);
      }
    }
  }
  std::ranges::sort(quorum);
  return quorum;
}

}  // namespace faultline::scenarios
