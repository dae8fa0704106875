#include "scenarios/raft_kv/durability.h"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

namespace faultline::scenarios {
namespace {

// A log that ends in `last` holds a committed entry of the term in which it was committed exactly
// when this is false.
bool EndsBefore(raft::EntryId last, raft::EntryId entry) {
  return std::tie(last.term, last.index) < std::tie(entry.term, entry.index);
}

std::string NameEntries(raft::LogIndex first, raft::LogIndex last) {
  return first >= last ? fmt::format("entry {}", last)
                       : fmt::format("entries {} to {}", first, last);
}

}  // namespace

bool DurabilityChecker::Stores(NodeId node, raft::LogIndex index) const {
  if (index == raft::LogIndex()) return true;
  if (!Reaches(node, CommittedAt(index))) return false;
  // A leader between the entry's term and that of its commit may have lacked it, unless an entry
  // of that leader's was committed too.
  const auto commit = std::ranges::lower_bound(commits_, index, {},
                                               [](const Commit& each) { return each.last.index; });
  return commit == commits_.end() || Reaches(node, commit->last) ||
         std::ranges::binary_search(term_starts_, stored_[NumberOf(node)].term, {},
                                    &raft::EntryId::term);
}

raft::EntryId& DurabilityChecker::Stored(NodeId node) {
  if (NumberOf(node) >= stored_.size()) stored_.resize(NumberOf(node) + 1);
  return stored_[NumberOf(node)];
}

bool DurabilityChecker::Reaches(NodeId node, raft::EntryId entry) const {
  return !EndsBefore(NumberOf(node) < stored_.size() ? stored_[NumberOf(node)] : raft::EntryId{},
                     entry);
}

raft::EntryId DurabilityChecker::CommittedAt(raft::LogIndex index) const {
  const auto later = std::ranges::upper_bound(term_starts_, index, {}, &raft::EntryId::index);
  return {index, later == term_starts_.begin() ? raft::Term(0) : (later - 1)->term};
}

raft::LogIndex DurabilityChecker::CommittedPrefixOf(raft::EntryId last) const {
  const auto later = std::ranges::upper_bound(term_starts_, last.term, {}, &raft::EntryId::term);
  return std::min(last.index, later == term_starts_.end() ? committed().index : later->index - 1);
}

void DurabilityChecker::OnStart(NodeId node, const raft::Log& log) {
  Stored(node) = log.last();
  const auto lacks = [&](NodeId voter) { return !Reaches(voter, committed()); };
  if (!configuration().HasQuorum(lacks)) return;
  std::vector<NodeId> lacking;
  raft::LogIndex kept;
  for (const NodeId member : configuration().Members()) {
    if (!configuration().IsVoter(member) || !lacks(member)) continue;
    lacking.push_back(member);
    kept = std::max(kept, CommittedPrefixOf(Stored(member)));
  }
  Fail("majority-lacks-committed",
       fmt::format("after a restart, a majority ({}) lacks committed {}", fmt::join(lacking, " "),
                   NameEntries(kept + 1, committed().index)),
       kept);
}

void DurabilityChecker::OnWritten(NodeId node, const raft::Log& log, raft::EntryId written) {
  if (log.stored_through() < log.base().index) return;
  const raft::EntryId last = log.IdAt(log.stored_through());
  if (EndsBefore(written, last)) {
    reporter_.Fail({sim::FailureKind::kDurability, "durable-before-written",
                    fmt::format("{} takes entry {} of term {} for durable, but its write ended at "
                                "entry {} of term {}",
                                node, last.index, last.term, written.index, written.term)});
    return;
  }
  if (raft::EntryId& stored = Stored(node); EndsBefore(stored, last)) stored = last;
}

void DurabilityChecker::OnLeader(NodeId node, raft::Term term, const raft::Log& log) {
  // Votes can arrive late, and elect a leader for a term that others have long left behind.
  const auto commit = std::find_if(commits_.rbegin(), commits_.rend(),
                                   [&](const Commit& each) { return each.in_term <= term; });
  if (commit == commits_.rend()) return;
  const raft::EntryId needed = commit->last;
  if (needed.index < log.base().index || log.Holds(needed)) return;
  raft::LogIndex kept = std::min(needed.index, log.last_index());
  while (kept > log.base().index && !log.Holds(CommittedAt(kept))) kept = kept - 1;
  Fail("leader-lacks-committed",
       fmt::format("{} leads term {} without committed {}", node, term,
                   NameEntries(kept + 1, needed.index)),
       kept);
}

// Enough denials would have a leader discard the entry.
void DurabilityChecker::OnDenial(NodeId node, raft::EntryId entry) {
  if (entry.index > committed().index || entry != CommittedAt(entry.index) ||
      !Stores(node, entry.index))
    return;
  reporter_.Fail(
      {sim::FailureKind::kDurability, "committed-denied",
       fmt::format("{} denies committed entry {}, which it has stored", node, entry.index)});
}

void DurabilityChecker::OnSnapshot(NodeId node, const raft::SnapshotInfo& snapshot) {
  const raft::Configuration& in_force =
      std::prev(configurations_.upper_bound(snapshot.last.index))->second;
  if (snapshot.configuration == in_force) return;
  reporter_.Fail(
      {sim::FailureKind::kInvariant, "snapshot-members",
       fmt::format(
           "{} has a snapshot through entry {} that names the members {}, where {} were committed",
           node, snapshot.last.index, snapshot.configuration.ToString(), in_force.ToString())});
}

void DurabilityChecker::OnCommit(NodeId node, raft::Term term, const raft::Configuration& in_force,
                                 const raft::Log& log, raft::LogIndex through) {
  const raft::LogIndex known = std::min(through, committed().index);
  if (known >= log.base().index && !log.Holds(CommittedAt(known))) {
    Fail("committed-replaced",
         fmt::format("{} commits an entry {} of term {}, where one of term {} was committed", node,
                     known, log.TermAt(known), CommittedAt(known).term),
         known - 1);
    return;
  }
  if (through == known) return;
  Record(term, log, through);
  const auto on_quorum = [&](raft::EntryId entry) {
    return in_force.HasQuorum([&](NodeId voter) { return Reaches(voter, entry); });
  };
  if (on_quorum({through, term})) return;
  if (!on_quorum(committed())) {
    reporter_.Fail(
        {sim::FailureKind::kDurability, "committed-before-durable",
         fmt::format("{} commits entry {}, which no majority has on disk", node, through)});
    return;
  }
  reporter_.Fail({sim::FailureKind::kDurability, "committed-too-early",
                  fmt::format("{} commits entry {} of term {}, which can still be replaced: no "
                              "majority has an entry of its own term {} on disk",
                              node, through, committed().term, term)});
}

void DurabilityChecker::Record(raft::Term term, const raft::Log& log, raft::LogIndex through) {
  const raft::EntryId last = log.IdAt(through);
  const raft::LogIndex first = std::max(committed().index, log.base().index) + 1;
  if (last.term != committed().term) {
    for (raft::LogIndex index = first; index <= through; ++index) {
      if (log.TermAt(index) != CommittedAt(index).term) term_starts_.push_back(log.IdAt(index));
    }
  }
  for (auto index = std::ranges::lower_bound(log.configurations(), first);
       index != log.configurations().end() && *index <= through; ++index) {
    Reader reader(log.At(*index).payload);
    FAULTLINE_ASSERT(configurations_[*index].Decode(reader));
  }
  if (commits_.empty() || commits_.back().in_term != term) commits_.push_back({term});
  commits_.back().last = last;
}

void DurabilityChecker::Fail(std::string check, std::string_view what, raft::LogIndex kept) {
  std::vector<std::string> writes = writes_after_(kept);
  const std::string_view harm =
      writes.empty() ? "committed entries are lost" : "acknowledged writes are lost";
  reporter_.Fail({sim::FailureKind::kDurability, std::move(check),
                  fmt::format("{}: {}", harm, what), std::move(writes)});
}

}  // namespace faultline::scenarios
