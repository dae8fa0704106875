#include "core/paxos/log.h"

#include <bit>

#include "core/env/assert.h"
#include "core/env/instrumentation.h"
#include "core/env/recycle.h"

namespace faultline::paxos {
namespace {

const Probe kPreauthorised("paxos.preauthorised", "A proposer skipped the prepare phase.");
const Probe kPreauthorisationSpent(
    "paxos.preauthorisation-spent",
    "A proposer had already used its reserved ballot at this entry, and so prepared.");
const Probe kPrepared("paxos.prepared", "A proposer began a prepare phase.");
const Probe kPromised("paxos.promised", "An acceptor promised another's ballot.");
const Probe kAccepted("paxos.accepted", "An acceptor accepted another's ballot.");
const Probe kAdopted("paxos.adopted", "A proposer took up an earlier value in place of its own.");
const Probe kOutbid("paxos.outbid", "A proposer answered a rival with a higher ballot.");
const Probe kChosen("paxos.chosen", "A proposer learnt that its value was chosen.");
const Probe kReadConfirmed("paxos.read-confirmed", "A majority found the next entry empty.");
const Probe kReadOvertaken("paxos.read-overtaken", "A read met a write at the next entry.");

}  // namespace

void Log::JumpTo(Entry entry, ValueId id, std::optional<std::string_view> value) {
  FAULTLINE_ASSERT(entry > chosen_);
  if (busy()) {
    const bool won =
        activity_ == Activity::kProposing && entry == chosen_ + 1 && id == proposal_id_;
    End(won ? Outcome::kSucceeded : Outcome::kOvertaken);
  }
  chosen_ = entry;
  chosen_id_ = id;
  has_chosen_value_ = value.has_value();
  Want(entry);
  if (value && value->data() == open_.value().data() && value->size() == open_.value().size()) {
    open_.ResetInto(chosen_value_);
  } else {
    Recycle(chosen_value_);
    chosen_value_.assign(value.value_or(""));
    open_.Reset();
  }
  asked_to_catch_up_ = must_settle_ = false;
}

void Log::RestoreVote(const Record& record) {
  FAULTLINE_ASSERT(record.entry == chosen_ + 1 && record.previous_id == chosen_id_,
                   "entity {} has a vote at entry {}, but is chosen through {}", entity_,
                   record.entry, chosen_);
  open_.Reset(record.vote, record.value);
}

// The right passes with the value, not with the ballot that won: two ballots can both win, but
// only with the same value. It does not survive the loss of the votes that show whether it was
// used.
bool Log::IsPreauthorised() const {
  return seat_.OwnerOf(chosen_id_.ballot) == seat_.self &&
         chosen_id_.generation == seat_.generation;
}

[[gnu::flatten]] void Log::Propose(std::string_view value) {
  FAULTLINE_ASSERT(!busy() && !seat_.learn_only);
  activity_ = Activity::kProposing;
  const Vote before = open_.vote();
  if (IsPreauthorised() && before.empty()) {
    kPreauthorised.Hit();
    open_.AcceptPreauthorised(value);
    proposal_id_ = open_.vote().value_id;
  } else {
    if (before.prepared == seat_.reserved_ballot()) kPreauthorisationSpent.Hit();
    kPrepared.Hit();
    open_.Prepare();
    proposal_.assign(value);
    proposal_id_ = {};
  }
  Conclude(before);
}

void Log::Read(uint64_t id) {
  FAULTLINE_ASSERT(!busy() && !seat_.learn_only && vote_is_empty());
  activity_ = Activity::kReading;
  read_id_ = id;
  found_empty_ = 0;
  TellAll(Message::kAsks | Message::kReadQuestion, id);
  ConfirmReadOnMajority();
}

void Log::Retry(Acceptor helper) {
  if (outbid()) {
    kOutbid.Hit();
    const Vote before = open_.vote();
    open_.Prepare();
    Conclude(before);
  } else if (activity_ == Activity::kReading) {
    TellAll(Message::kAsks | Message::kReadQuestion, read_id_);
  } else if (seat_.learn_only) {
    Tell(helper, Message::kAsks | Message::kSettle);
  } else {
    TellAll(Message::kAsks);
  }
}

void Log::ForgetPeers() {
  open_.ForgetPeers();
  found_empty_ = 0;
}

[[gnu::flatten]] void Log::Receive(Acceptor from, const Message& message) {
  FAULTLINE_ASSERT(from < seat_.acceptors && from != seat_.self && message.entity == entity_);
  Want(message.chosen);
  const bool learnt = Learn(message);
  if (message.is_chosen_record()) {
    if (learnt && !message.Has(Message::kMoreFollow)) Tell(from, Message::kAsks);
    return;
  }
  CountReadAnswer(from, message);
  if (message.chosen < chosen_) {
    if (message.Has(Message::kAsks)) Help(from, message);
  } else if (message.chosen > chosen_) {
    const bool asked = std::exchange(asked_to_catch_up_, true);
    if (!asked || message.Has(Message::kAsks)) Answer(from, message, Message::kAsks);
  } else if (!seat_.learn_only) {
    Exchange(from, message);
  }
}

bool Log::Learn(const Message& message) {
  const Entry next = chosen_ + 1;
  if (message.is_chosen_record()) {
    if (message.entry < next || (message.entry > next && !seat_.whole_values)) return false;
    Choose(message.entry, message.vote.value_id, *message.value, true);
    return true;
  }
  if (message.chosen != next) return false;
  const std::optional<std::string_view> value = open_.Find(message.chosen_id);
  if (value) Choose(next, message.chosen_id, *value, true);
  return value.has_value();
}

// A write that completed at the open entry left a vote on a majority, and nothing is proposed
// beyond an entry until it is chosen. So if a majority has no vote there, this log is current.
void Log::CountReadAnswer(Acceptor from, const Message& message) {
  if (activity_ != Activity::kReading || !message.Has(Message::kReadAnswer) ||
      message.read_id != read_id_) {
    return;
  }
  if (message.chosen < chosen_ || (message.chosen == chosen_ && message.vote.empty())) {
    found_empty_ |= 1U << from;
    ConfirmReadOnMajority();
  }
}

void Log::ConfirmReadOnMajority() {
  if (static_cast<uint32_t>(std::popcount(found_empty_)) + 1 >= seat_.majority()) {
    End(Outcome::kSucceeded);
  }
}

void Log::Help(Acceptor laggard, const Message& message) {
  const bool lacks_one = message.entry == chosen_;
  if (lacks_one && message.vote.value_id == chosen_id_) {
    Tell(laggard, 0);
  } else if (has_chosen_value_ && (lacks_one || seat_.whole_values)) {
    effects_.Send(laggard, ChosenMessage(chosen_, chosen_id_, chosen_value_));
  } else {
    effects_.SendStored(laggard, message.entry);
  }
}

void Log::Exchange(Acceptor from, const Message& message) {
  must_settle_ |= message.Has(Message::kSettle);
  const Vote before = open_.vote();
  const bool understood = open_.Receive(from, message.vote, message.value);
  const Vote after = open_.vote();
  if (after != before) {
    (after.accepted == before.accepted ? kPromised : kAccepted).Hit();
    effects_.OnRival();
    if (activity_ == Activity::kReading) End(Outcome::kOvertaken);
  }
  if (Conclude(before)) return;
  const bool view_is_stale = message.view != after || chosen_ != message.chosen;
  if (after != before || !understood || message.Has(Message::kReadQuestion) ||
      (message.Has(Message::kAsks) && view_is_stale)) {
    Answer(from, message, 0);
  }
}

// Takes the steps that the votes now allow, and stores the result. Returns whether it told all.
bool Log::Conclude(const Vote& before) {
  State state = open_.state();
  if (state == State::kMajorityPromise && activity_ == Activity::kProposing) {
    if (open_.AcceptOwnBallot(proposal_)) {
      proposal_id_ = open_.vote().value_id;
    } else if (open_.vote().value_id != proposal_id_) {
      kAdopted.Hit();
    }
    state = open_.state();
  }
  const Vote vote = open_.vote();
  const bool leads = !vote.empty() && vote.promised == vote.prepared;
  if (state == State::kChosen) {
    Choose(chosen_ + 1, open_.highest_id(), open_.highest_value(), vote == before);
    // Where two make a majority, whoever accepts knows at once.
    const bool announces = leads && seat_.majority() > 2;
    if (announces) TellAll(0);
    return announces;
  }
  if (vote == before) return false;
  effects_.Store(OpenRecord());
  if (leads) TellAll(Message::kAsks);
  return leads;
}

void Log::Choose(Entry entry, ValueId id, std::string_view value, bool vote_is_stored) {
  const bool voted_for_it = entry == chosen_ + 1 && open_.vote().value_id == id;
  if (!voted_for_it || !vote_is_stored) {
    effects_.Store({entry, voted_for_it ? open_.vote() : Vote{.value_id = id},
                    entry == chosen_ + 1 ? chosen_id_ : ValueId{}, true, value});
  }
  effects_.Apply(entry, id, value);
  JumpTo(entry, id, value);
}

void Log::End(Outcome outcome) {
  if (activity_ == Activity::kReading) {
    (outcome == Outcome::kSucceeded ? kReadConfirmed : kReadOvertaken).Hit();
  } else if (outcome == Outcome::kSucceeded) {
    kChosen.Hit();
  }
  activity_ = Activity::kIdle;
  outcome_ = outcome;
  Recycle(proposal_);
}

Message Log::ChosenMessage(Entry entry, ValueId id, std::string_view value) const {
  FAULTLINE_ASSERT(entry <= chosen_);
  return {.entity = entity_,
          .entry = entry,
          .vote = {.value_id = id},
          .chosen = chosen_,
          .chosen_id = chosen_id_,
          .value = value};
}

void Log::Answer(Acceptor to, const Message& message, uint8_t flags) {
  if (message.Has(Message::kReadQuestion) && !seat_.learn_only) {
    return Tell(to, flags | Message::kReadAnswer, message.read_id);
  }
  Tell(to, flags);
}

void Log::Tell(Acceptor to, uint8_t flags, uint64_t read_id) {
  const Vote& vote = open_.vote();
  const Vote& view = open_.view(to);
  Message message{entity_, chosen_ + 1, vote, view, chosen_, chosen_id_, read_id, flags};
  if (vote.accepted != 0 && vote.value_id != view.value_id) message.value = open_.value();
  effects_.Send(to, message);
}

void Log::TellAll(uint8_t flags, uint64_t read_id) {
  for (Acceptor peer = 0; peer < seat_.acceptors; ++peer) {
    if (peer != seat_.self) Tell(peer, flags, read_id);
  }
}

}  // namespace faultline::paxos
