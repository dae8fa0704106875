#include "core/paxos/instance.h"

#include <algorithm>
#include <limits>

#include "core/env/assert.h"
#include "core/env/recycle.h"

namespace faultline::paxos {

std::string_view NameOf(State state) {
  constexpr std::array<std::string_view, 7> kNames = {
      "normal",       "promise-local", "promise-remote", "majority-promise",
      "accept-local", "accept-remote", "chosen"};
  return kNames.at(static_cast<size_t>(state));
}

void Instance::Reset(const Vote& vote, std::string_view value) {
  vote_ = vote;
  Recycle(value_);
  if (!value.empty()) value_.assign(value);
  refused_ballot_ = 0;
  refused_id_ = {};
  Recycle(refused_value_);
  ForgetPeers();
}

void Instance::ResetInto(std::string& value) {
  value.swap(value_);
  Reset();
}

void Instance::Prepare() {
  const uint32_t acceptors = seat_->acceptors;
  const Ballot floor = std::max(vote_.promised, acceptors);
  FAULTLINE_ASSERT(floor < std::numeric_limits<Ballot>::max() - 2 * acceptors);
  Ballot ballot = floor / acceptors * acceptors + seat_->reserved_ballot();
  if (ballot <= floor) ballot += acceptors;
  vote_.prepared = vote_.promised = ballot;
}

void Instance::AcceptPreauthorised(std::string_view value) {
  vote_.prepared = seat_->reserved_ballot();
  Accept(vote_.prepared, {vote_.prepared, seat_->generation}, value);
}

bool Instance::AcceptOwnBallot(std::string_view proposal) {
  FAULTLINE_ASSERT(state() == State::kMajorityPromise);
  const bool is_free = highest_id() == ValueId{};
  if (is_free) {
    Accept(vote_.prepared, {vote_.prepared, seat_->generation}, proposal);
  } else {
    Accept(vote_.prepared, highest_id(), highest_value());
  }
  return is_free;
}

void Instance::Accept(Ballot ballot, ValueId id, std::string_view value) {
  value_.assign(value);
  vote_.value_id = id;
  vote_.accepted = ballot;
  vote_.promised = std::max(vote_.promised, ballot);
}

bool Instance::Receive(Acceptor from, const Vote& theirs, std::optional<std::string_view> value) {
  if (theirs.accepted > std::max(vote_.accepted, refused_ballot_)) {
    if (!value) value = Find(theirs.value_id);
    if (!value) return false;
    if (theirs.accepted >= vote_.promised) {
      Accept(theirs.accepted, theirs.value_id, *value);
    } else {
      refused_ballot_ = theirs.accepted;
      refused_id_ = theirs.value_id;
      refused_value_.assign(*value);
    }
  }
  if (theirs.promised > theirs.accepted) vote_.promised = std::max(vote_.promised, theirs.promised);

  // Messages overtake each other, but a peer's votes only grow.
  Vote& view = views_[from];
  if (theirs.promised >= view.promised && theirs.accepted >= view.accepted) view = theirs;
  return true;
}

std::optional<std::string_view> Instance::Find(ValueId id) const {
  if (vote_.accepted != 0 && id == vote_.value_id) return value_;
  if (refused_ballot_ != 0 && id == refused_id_) return refused_value_;
  return std::nullopt;
}

uint32_t Instance::Count(Ballot Vote::* field, Ballot ballot) const {
  uint32_t count = vote_.*field == ballot ? 1 : 0;
  for (Acceptor peer = 0; peer < seat_->acceptors; ++peer) {
    count += views_[peer].*field == ballot ? 1 : 0;
  }
  return count;
}

bool Instance::IsChosen() const {
  const auto has_majority = [this](const Vote& vote) {
    return vote.accepted != 0 && Count(&Vote::accepted, vote.accepted) >= seat_->majority();
  };
  if (has_majority(vote_)) return true;
  for (Acceptor peer = 0; peer < seat_->acceptors; ++peer) {
    if (views_[peer].accepted != vote_.accepted && has_majority(views_[peer])) return true;
  }
  return false;
}

State Instance::state() const {
  if (vote_.empty()) return State::kNormal;
  if (IsChosen()) return State::kChosen;
  const bool is_local = vote_.promised == vote_.prepared;
  if (vote_.accepted == vote_.promised) {
    return is_local ? State::kAcceptLocal : State::kAcceptRemote;
  }
  if (!is_local) return State::kPromiseRemote;
  return Count(&Vote::promised, vote_.prepared) >= seat_->majority() ? State::kMajorityPromise
                                                                     : State::kPromiseLocal;
}

}  // namespace faultline::paxos
