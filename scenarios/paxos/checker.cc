#include "scenarios/paxos/checker.h"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "core/env/hash.h"

namespace faultline::paxos_binding {
namespace {

NodeId NameOfAcceptor(Acceptor node) { return ServerId(node + 1); }

bool Covers(const paxos::Vote& later, const paxos::Vote& earlier) {
  return later.prepared >= earlier.prepared && later.promised >= earlier.promised &&
         later.accepted >= earlier.accepted;
}

std::string DescribeVote(const paxos::Vote& vote) {
  return fmt::format("prepared {}, promised {}, accepted {}", vote.prepared, vote.promised,
                     vote.accepted);
}

}  // namespace

void Checker::Fail(std::string check, Acceptor node, const Log& log, Entry entry,
                   const std::string& complaint, sim::FailureKind kind) {
  kernel_.Fail({kind, std::move(check),
                fmt::format("at entry {} of entity {}, {} {}", entry, log.entity,
                            NameOfAcceptor(node), complaint)});
}

size_t Checker::NumberOfLog(EntityId entity) {
  const auto [found, is_new] = numbers_.try_emplace(entity, logs_.size());
  if (is_new) [[unlikely]] {
    logs_.push_back({entity, found->second});
    for (std::vector<Copy>& copies : copies_) copies.emplace_back();
  }
  return found->second;
}

void Checker::ForgetVotes(Acceptor node) {
  for (Log& log : logs_) {
    CopyOf(node, log) = {.barred_through = Entry(log.chosen.size())};
    for (Poll& poll : log.polls) {
      poll.former_voters |= poll.voters & 1U << node;
      poll.voters &= ~(1U << node);
    }
  }
}

void Checker::OnRebuilt(Acceptor node) {
  learn_only_[node] = false;
  for (Log& log : logs_) {
    for (Poll& poll : log.polls) poll.former_voters &= ~(1U << node);
  }
}

void Checker::OnOpened(Acceptor node, std::span<const plog::Position> positions, bool learn_only) {
  learn_only_[node] = learn_only;
  std::vector<plog::Position> by_log(logs_.size());
  for (const plog::Position& position : positions) {
    const size_t number = NumberOfLog(position.entity);
    by_log.resize(logs_.size());
    by_log[number] = position;
  }
  if (learn_only) ForgetVotes(node);
  for (size_t number = 0; number < logs_.size(); ++number) {
    Log& log = logs_[number];
    const Copy& copy = copies_[node][number];
    const plog::Position& held = by_log[number];
    if (held.chosen + 1 < copy.open || (!copy.vote.empty() && held.recorded < copy.open)) {
      Fail("record-lost", node, log, copy.open,
           fmt::format("restarted without a record that it had stored: its log ends at entry {}",
                       held.recorded),
           sim::FailureKind::kDurability);
    }
    if (held.chosen >= copy.open) Advance(node, log, held.chosen + 1, {});
  }
}

void Checker::OnProposed(EntityId entity, Entry entry, paxos::Ballot ballot, std::string_view value,
                         std::span<const entity::RequestId> executed) {
  Log& log = LogOf(entity);
  log.proposals.push_back({entry, ballot, Hash(value), {executed.begin(), executed.end()}});
}

void Checker::OnStored(Acceptor node, const plog::EntityRecord& stored) {
  Log& log = LogOf(stored.entity);
  const paxos::Record& record = stored.record;
  const paxos::Vote& vote = record.vote;
  if (vote.prepared > vote.promised || vote.accepted > vote.promised) {
    Fail("ballot-order", node, log, record.entry,
         "stored a ballot above its promise: " + DescribeVote(vote));
  }
  if (!vote.empty() && (learn_only_[node] || record.entry <= CopyOf(node, log).barred_through)) {
    Fail("vote-after-loss", node, log, record.entry,
         "voted, though it may have voted there before it lost its records");
  }
  Observe(node, log, record);
  record.chosen ? Advance(node, log, record.entry + 1, {}) : Advance(node, log, record.entry, vote);
}

void Checker::OnLoaded(Acceptor node, EntityId entity, std::span<const plog::EntityRecord> records,
                       const paxos::Record& open) {
  Log& log = LogOf(entity);
  for (const plog::EntityRecord& stored : records) Observe(node, log, stored.record);
  Claim(node, log, open.entry - 1, open.previous_id);

  // With no record of the open entry, the database is ahead of the PLog, which is yet to follow.
  if (!records.empty() || open.entry <= CopyOf(node, log).open) {
    Advance(node, log, open.entry, open.vote);
  }
}

void Checker::Advance(Acceptor node, Log& log, Entry open, const paxos::Vote& vote) {
  Copy& copy = CopyOf(node, log);
  if (open < copy.open) {
    Fail("chosen-reverted", node, log, open, "is open again, after it had stored it as chosen");
  } else if (open == copy.open && !Covers(vote, copy.vote)) {
    Fail("vote-regressed", node, log, open,
         fmt::format("went back from {} to {}", DescribeVote(copy.vote), DescribeVote(vote)));
  }
  copy.open = open;
  copy.vote = vote;
}

void Checker::OnSent(Acceptor node, const paxos::Message& message) {
  Log& log = LogOf(message.entity);
  const Copy& copy = CopyOf(node, log);
  if (message.is_chosen_record()) {
    Claim(node, log, message.entry, message.vote.value_id);
  } else if (!message.vote.empty() &&
             (message.entry > copy.open ||
              (message.entry == copy.open && !Covers(copy.vote, message.vote)))) {
    Fail("sent-before-stored", node, log, message.entry,
         "sent a vote that is not yet durable: " + DescribeVote(message.vote));
  }
  Claim(node, log, message.chosen, message.chosen_id);
}

void Checker::Observe(Acceptor node, Log& log, const paxos::Record& record) {
  if (record.previous_id.ballot != 0) Claim(node, log, record.entry - 1, record.previous_id);
  if (record.vote.accepted == 0 && !record.chosen) return;
  const Value value{record.vote.value_id, Hash(record.value)};
  if (record.vote.accepted != 0) CountVote(node, log, record, value);
  if (record.chosen) Claim(node, log, record.entry, value.id, value.hash);
}

void Checker::CountVote(Acceptor node, Log& log, const paxos::Record& record, const Value& value) {
  const paxos::Ballot ballot = record.vote.accepted;
  if (ballot <= seats_.acceptors &&
      seats_.OwnerOf(ballot) != seats_.OwnerOf(record.previous_id.ballot)) {
    Fail("preauthorisation", node, log, record.entry,
         fmt::format("accepted the reserved ballot of {}, which did not create the value before",
                     NameOfAcceptor(seats_.OwnerOf(ballot))));
  }
  if (record.entry != Entry(log.chosen.size() + 1)) return;
  auto* poll = std::ranges::find(log.polls, ballot, &Poll::ballot);
  if (poll == log.polls.end()) poll = &log.polls.emplace_back(Poll{ballot, value});
  if (poll->value.id != value.id || poll->value.hash != value.hash) {
    Fail("one-value-per-ballot", node, log, record.entry,
         fmt::format("accepted a second value under ballot {}", ballot));
  }
  poll->voters |= 1U << node;
  if (static_cast<uint32_t>(std::popcount(poll->voters)) >= seats_.majority()) {
    Choose(node, log, poll->value);
  }
}

// Most claims repeat what is known.
inline void Checker::Claim(Acceptor node, Log& log, Entry entry, paxos::ValueId id,
                           std::optional<uint64_t> hash) {
  if (entry == Entry()) return;
  if (entry.value <= log.chosen.size()) {
    const Value& chosen = log.chosen[entry.value - 1];
    if (chosen.id == id && chosen.hash == hash.value_or(chosen.hash)) return;
  }
  JudgeClaim(node, log, entry, id, hash);
}

void Checker::JudgeClaim(Acceptor node, Log& log, Entry entry, paxos::ValueId id,
                         std::optional<uint64_t> hash) {
  if (entry.value > log.chosen.size()) {
    const auto* poll = std::ranges::find(log.polls, id, [](const Poll& p) { return p.value.id; });
    if (entry.value > log.chosen.size() + 1 || poll == log.polls.end()) {
      return Fail("chosen-unaccepted", node, log, entry,
                  "holds a value as chosen that no acceptor has durably accepted");
    }
    // Its own vote may be the last, and not yet stored.
    const auto has_majority = [&](const Poll& each) {
      const uint32_t voters = each.voters | each.former_voters | 1U << node;
      return each.value.id == id &&
             static_cast<uint32_t>(std::popcount(voters)) >= seats_.majority();
    };
    if (std::ranges::none_of(log.polls, has_majority)) {
      return Fail("chosen-unaccepted", node, log, entry,
                  "holds a value as chosen that no majority has accepted under one ballot");
    }
    Choose(node, log, poll->value);
  }
  const Value& chosen = log.chosen[entry.value - 1];
  if (chosen.id != id || chosen.hash != hash.value_or(chosen.hash)) {
    Fail("agreement", node, log, entry,
         fmt::format("holds a value of ballot {} as chosen, but another, of ballot {}, was",
                     id.ballot, chosen.id.ballot));
  }
}

void Checker::Choose(Acceptor node, Log& log, Value value) {
  log.chosen.push_back(value);
  log.polls.clear();
  const Entry entry(log.chosen.size());
  // Different requests can give the same bytes, so the bytes do not say which proposal won. It is
  // the last that the value's creator began at or below the ballot in its id.
  const auto proposal =
      std::find_if(log.proposals.rbegin(), log.proposals.rend(), [&](const Proposal& p) {
        return p.entry == entry && p.ballot <= value.id.ballot &&
               seats_.OwnerOf(p.ballot) == seats_.OwnerOf(value.id.ballot);
      });
  if (proposal == log.proposals.rend() || proposal->hash != value.hash) {
    return Fail("validity", node, log, entry, "chose a value that nobody proposed there");
  }
  for (const entity::RequestId& request : proposal->executed) {
    executed_.push_back(request);
    if (std::exchange(log.stamps[request.client], request.stamp) >= request.stamp) {
      Fail("at-most-once", node, log, entry,
           "chose a value that runs a request again, or after a later one of its client");
    }
  }
  std::erase_if(log.proposals, [&](const Proposal& p) { return p.entry <= entry; });
}

void Checker::OnRows(Acceptor node, EntityId entity, Entry entry, paxos::ValueId id,
                     uint64_t digest, bool jumped) {
  Log& log = LogOf(entity);
  const Entry before = std::exchange(CopyOf(node, log).applied, entry);
  if (!jumped && entry != before + 1) {
    Fail("apply-order", node, log, entry, fmt::format("applied it after entry {}", before));
  }
  if (digests_.try_emplace({entity, entry.value, id.ballot, id.generation}, digest).first->second !=
      digest) {
    Fail("data-differs", node, log, entry, "has other rows than a replica had there before");
  }
}

std::string Checker::Lagging(std::span<const Acceptor> nodes) const {
  for (const Acceptor node : nodes) {
    if (learn_only_[node]) return fmt::format("{} is still learn-only", NameOfAcceptor(node));
  }
  for (size_t number = 0; number < logs_.size(); ++number) {
    const auto chosen_at = [&](Acceptor node) { return copies_[node][number].open - 1; };
    const auto [least, most] = std::ranges::minmax(nodes, {}, chosen_at);
    if (chosen_at(least) == chosen_at(most)) continue;
    return fmt::format("{} has entity {} through entry {}, and {} through entry {}",
                       NameOfAcceptor(least), logs_[number].entity, chosen_at(least),
                       NameOfAcceptor(most), chosen_at(most));
  }
  return "";
}

}  // namespace faultline::paxos_binding
