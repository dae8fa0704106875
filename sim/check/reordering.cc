#include "sim/check/reordering.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "sim/check/kv_problem.h"

namespace faultline::sim::check {
namespace {

// Each operation that is looked at costs one credit, and getting further than before earns some.
constexpr int64_t kFirstCredit = 1'000;
constexpr int64_t kCreditPerOperation = 64;
constexpr int64_t kMostCredit = 20'000;
constexpr size_t kBytesPerCredit = 64;
// Of the writes that had no answer, only so many of the latest are considered.
constexpr size_t kMostUnanswered = 16;

// A depth-first search that remembers nothing, and copies no string.
class Reordering {
 public:
  Reordering(const History<KvModel>& history, std::span<const OperationId> ids) {
    completed_.reserve(ids.size());
    moves_.reserve(ids.size() + 1);
    for (size_t index = 0; index < ids.size(); ++index) {
      PrefetchOperations(history, ids.subspan(index));
      Add(history[ids[index]], ids[index]);
    }
  }

  bool Find() {
    size_t furthest = 0;
    for (size_t choice = 0; placed_ < completed_.size();) {
      choice = Advance(choice) ? 0 : Retreat();
      if (choice == kNone || credit_ < 0) return false;
      if (placed_ > furthest) {
        furthest = placed_;
        credit_ = std::min(credit_ + kCreditPerOperation, kMostCredit);
      }
    }
    return true;
  }

  void Place(std::vector<Placement>& order) const {
    Position position = 0;
    size_t placed = 0;
    for (const Move& move : std::span(moves_).subspan(1)) {
      const Entry& entry = move.choice < kFirstUnanswered
                               ? completed_[placed++]
                               : unanswered_[move.choice - kFirstUnanswered];
      position = std::max(position, entry.call);
      order.push_back({position, entry.id});
    }
  }

 private:
  // Choices below this count the completed operations that are not yet placed.
  static constexpr uint32_t kFirstUnanswered = kMaxOperations;

  struct Entry {
    bool Mutates() const { return Action{.effect = effect}.Mutates(); }

    OperationId id;
    Position call;
    Position deadline;
    Effect effect;
    bool is_taken;  // Of one that had no answer.
    std::string_view tested;
    std::string_view written;
  };

  // A value, as its last piece and the move that left all before that.
  struct Text {
    std::string_view piece;
    size_t size = 0;
    size_t before = 0;
  };

  struct Move {
    Text value;  // That it leaves.
    uint32_t choice = 0;
    bool is_forced = false;
  };

  void Add(const Operation<KvModel>& operation, OperationId id) {
    const bool is_get = operation.input.function == KvFunction::kGet;
    const bool is_completed = operation.outcome == OperationOutcome::kCompleted;
    Entry& entry = (is_completed ? completed_ : unanswered_).emplace_back();
    entry.id = id;
    entry.call = operation.invoked_position;
    entry.deadline = operation.returned_position;
    entry.effect = EffectOf(operation);
    entry.tested = is_get ? operation.output.value : operation.input.expected;
    entry.written = operation.input.value;
    if (!is_completed && !entry.Mutates()) unanswered_.pop_back();
  }

  // Makes the first possible move from this choice on.
  bool Advance(size_t choice) {
    const std::span<Entry> rest = std::span(completed_).subspan(placed_);
    Position horizon = kNever;
    size_t open = 0;
    for (; open < rest.size() && rest[open].call < horizon; ++open) {
      // A test that passes is best placed at once.
      if (choice == 0 && !rest[open].Mutates() && Allows(rest[open])) return Take(open, true);
      horizon = std::min(horizon, rest[open].deadline);
      if (--credit_ < 0) return false;
    }
    for (size_t index = choice; index < open; ++index) {
      if (rest[index].Mutates() && Allows(rest[index])) return Take(index, false);
    }
    if (unanswered_.empty()) return false;
    if (choice == 0 && placed_ >= stuck_at_) {
      stuck_at_ = placed_;
      wanted_ = std::ranges::min(rest.first(open), {}, &Entry::deadline).tested;
    }
    return TakeUnanswered(std::max<size_t>(choice, kFirstUnanswered) - kFirstUnanswered, horizon);
  }

  bool Take(size_t choice, bool is_forced) {
    Entry* const next = &completed_[placed_++];
    for (size_t index = choice; index > 0; --index) std::swap(next[index], next[index - 1]);
    Apply(*next, choice).is_forced = is_forced;
    return true;
  }

  // Takes a write that had no answer only if it could be part of the value that is wanted.
  bool TakeUnanswered(size_t first, Position horizon) {
    const size_t called =
        std::ranges::lower_bound(unanswered_, horizon, {}, &Entry::call) - unanswered_.begin();
    for (size_t index = std::max(first, called - std::min(called, kMostUnanswered));
         index < called && credit_ >= 0; ++index) {
      Entry& entry = unanswered_[index];
      if (entry.is_taken) continue;
      credit_ -= static_cast<int64_t>(wanted_.size() / kBytesPerCredit);
      const bool is_wanted = entry.effect == Effect::kAppend ? wanted_.contains(entry.written)
                                                             : wanted_.starts_with(entry.written);
      if (is_wanted && Allows(entry)) {
        entry.is_taken = true;
        Apply(entry, kFirstUnanswered + index);
        return true;
      }
    }
    return false;
  }

  // Undoes moves up to the last that had an alternative. Returns the next choice there, or kNone.
  size_t Retreat() {
    while (moves_.size() > 1) {
      const Move move = moves_.back();
      moves_.pop_back();
      if (move.choice >= kFirstUnanswered) {
        unanswered_[move.choice - kFirstUnanswered].is_taken = false;
      } else {
        Entry* const next = &completed_[--placed_];
        for (size_t index = 0; index < move.choice; ++index) {
          std::swap(next[index], next[index + 1]);
        }
      }
      if (!move.is_forced) return move.choice + 1;
    }
    return kNone;
  }

  bool Allows(const Entry& entry) const {
    return entry.effect == Effect::kWrite || entry.effect == Effect::kAppend ||
           Holds(entry.tested) == (entry.effect != Effect::kDiffers);
  }

  bool Holds(std::string_view text) const {
    const Text* value = &moves_.back().value;
    if (value->size != text.size()) return false;
    for (; !text.empty() && text.ends_with(value->piece); value = &moves_[value->before].value) {
      text.remove_suffix(value->piece.size());
    }
    return text.empty();
  }

  Move& Apply(const Entry& entry, size_t choice) {
    const size_t before = moves_.size() - 1;
    Move& move = moves_.emplace_back();
    move.choice = static_cast<uint32_t>(choice);
    const Text& old = moves_[before].value;
    if (entry.effect == Effect::kAppend && !entry.written.empty()) {
      move.value = {entry.written, old.size + entry.written.size(), before};
    } else if (entry.effect == Effect::kAppend || entry.effect == Effect::kDiffers) {
      move.value = old;
    } else {
      const std::string_view whole = entry.effect == Effect::kRead ? entry.tested : entry.written;
      move.value = {whole, whole.size()};
    }
    return move;
  }

  // The first `placed_` are in the order found so far, and the rest in order of call.
  std::vector<Entry> completed_;
  size_t placed_ = 0;
  std::vector<Entry> unanswered_;
  std::vector<Move> moves_{1};  // The first leaves the empty string.
  int64_t credit_ = kFirstCredit;

  // The furthest dead end, and the value that would have got past it.
  size_t stuck_at_ = 0;
  std::string_view wanted_;
};

}  // namespace

bool FindNearbyOrder(const History<KvModel>& history, std::span<const OperationId> ids,
                     std::vector<Placement>* order) {
  Reordering reordering(history, ids);
  if (!reordering.Find()) return false;
  if (order != nullptr) reordering.Place(*order);
  return true;
}

}  // namespace faultline::sim::check
