#include "tests/core/paxos/search.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/env/codec.h"
#include "core/paxos/instance.h"

namespace faultline::paxos {
namespace {

constexpr uint32_t kAcceptors = 3;
constexpr std::array<Seat, kAcceptors> kSeats = {{{.self = 0}, {.self = 1}, {.self = 2}}};

// A value is one byte, which holds one bit, so that sets of values are masks.
using Values = uint32_t;
Values MaskOf(std::string_view value) { return value.empty() ? 0 : static_cast<uint8_t>(value[0]); }

// One acceptor's state. Equal ones are stored once, and a state of the whole is three numbers.
struct Local {
  Acceptor self = 0;
  Instance instance;
  uint32_t prepares = 0;
  bool proposing = false;
  Values believed_chosen = 0;

  // Numbers in Search::sent_.
  std::vector<uint32_t> sent;
};

struct Sent {
  Acceptor from = 0;
  Vote vote;
  std::string value;
};

// Any other step is the delivery of a message.
enum Step : uint32_t { kRestart, kPrepare, kUseReservedBallot, kFirstDelivery };

class Search {
 public:
  explicit Search(const SearchRules& rules) : rules_(rules) {}

  SearchResult Run() {
    using Global = std::array<uint32_t, kAcceptors>;
    std::deque<Global> queue(1);
    for (Acceptor self = 0; self < kAcceptors; ++self) {
      queue[0][self] = Number({self, Instance(kSeats[self])});
    }
    absl::flat_hash_set<Global> seen = {queue[0]};
    Values ever_chosen = 0;
    while (!queue.empty()) {
      const Global state = queue.front();
      queue.pop_front();
      const Values chosen = Chosen(state);
      ever_chosen |= chosen;
      if (std::popcount(chosen) > 1) return {seen.size(), 0, true};
      const auto take = [&](Acceptor self, uint32_t step) {
        Global next = state;
        next[self] = After(state[self], step);
        if (next != state && seen.insert(next).second) queue.push_back(next);
      };
      for (Acceptor self = 0; self < kAcceptors; ++self) {
        for (uint32_t step = 0; step < kFirstDelivery; ++step) take(self, step);
        for (const uint32_t message : locals_[state[self]].sent) {
          take((self + 1) % kAcceptors, kFirstDelivery + message);
          take((self + 2) % kAcceptors, kFirstDelivery + message);
        }
      }
    }
    return {seen.size(), static_cast<uint64_t>(std::popcount(ever_chosen)), false};
  }

 private:
  // What two acceptors have accepted under one ballot, and what any of them believes.
  Values Chosen(const std::array<uint32_t, kAcceptors>& state) const {
    Values chosen = 0;
    for (Acceptor self = 0; self < kAcceptors; ++self) {
      chosen |= locals_[state[self]].believed_chosen;
      for (const uint32_t one : locals_[state[self]].sent) {
        for (const uint32_t other : locals_[state[(self + 1) % kAcceptors]].sent) {
          if (sent_[one].vote.accepted != sent_[other].vote.accepted) continue;
          chosen |= MaskOf(sent_[one].value) | MaskOf(sent_[other].value);
        }
      }
    }
    return chosen;
  }

  uint32_t After(uint32_t number, uint32_t step) {
    const auto known = steps_.find(std::pair(number, step));
    if (known != steps_.end()) return known->second;
    Local local = locals_[number];
    Take(local, step);
    if (local.proposing && local.instance.state() == State::kMajorityPromise) {
      local.instance.AcceptOwnBallot(ProposalOf(local));
    }
    local.believed_chosen =
        local.instance.state() == State::kChosen ? MaskOf(local.instance.highest_value()) : 0;
    if (local.instance.vote() != locals_[number].instance.vote()) NoteSent(local);
    return steps_[{number, step}] = Number(std::move(local));
  }

  // Each attempt has a value of its own.
  static std::string ProposalOf(const Local& local) {
    return std::string(1, static_cast<char>(1U << (4 * local.self + local.prepares)));
  }

  void Take(Local& local, uint32_t step) const {
    Instance& instance = local.instance;
    Vote vote = instance.vote();
    if (step == kRestart) {
      if (rules_.restart_forgets_promise) vote.promised = vote.accepted;
      instance.Reset(vote, std::string(instance.value()));
      local.proposing = false;
    } else if (local.believed_chosen != 0) {
      return;  // It has gone on to the next entry.
    } else if (step == kPrepare) {
      if (local.self >= rules_.prepares.size() || local.prepares == rules_.prepares[local.self]) {
        return;
      }
      ++local.prepares;
      local.proposing = true;
      instance.Prepare();
    } else if (step == kUseReservedBallot) {
      if (local.self == 0 && vote.empty()) instance.AcceptPreauthorised(ProposalOf(local));
    } else {
      const Sent& message = sent_[step - kFirstDelivery];
      if (rules_.accepts_below_promise && message.vote.accepted > vote.accepted &&
          message.vote.accepted < vote.promised) {
        instance.Reset({vote.prepared, vote.promised, message.vote.accepted, message.vote.value_id},
                       message.value);
      }
      instance.Receive(message.from, message.vote, message.value);
    }
  }

  void NoteSent(Local& local) {
    Writer key;
    key.Put(local.self, local.instance.vote(), local.instance.value());
    const auto [found, is_new] = sent_numbers_.try_emplace(std::string(key.bytes()), sent_.size());
    if (is_new) {
      sent_.push_back({local.self, local.instance.vote(), std::string(local.instance.value())});
    }
    if (!std::ranges::contains(local.sent, found->second)) local.sent.push_back(found->second);
  }

  uint32_t Number(Local local) {
    const Instance& instance = local.instance;
    Writer key;
    key.Put(local.self, local.prepares, local.proposing, local.believed_chosen, instance.vote(),
            instance.value(), instance.highest_id(), instance.highest_value());
    for (Acceptor peer = 0; peer < kAcceptors; ++peer) {
      // A peer's promise matters only while it is to this acceptor's own ballot.
      const Vote& view = instance.view(peer);
      key.Put(local.proposing && view.promised == instance.vote().prepared, view.accepted);
    }
    for (const uint32_t message : local.sent) key.Put(message);
    const auto [found, is_new] = numbers_.try_emplace(std::string(key.bytes()), locals_.size());
    if (is_new) locals_.push_back(std::move(local));
    return found->second;
  }

  SearchRules rules_;
  std::deque<Local> locals_;
  std::map<std::string, uint32_t> numbers_;
  std::vector<Sent> sent_;
  std::map<std::string, uint32_t> sent_numbers_;
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> steps_;
};

}  // namespace

SearchResult SearchOneEntry(const SearchRules& rules) { return Search(rules).Run(); }

}  // namespace faultline::paxos
