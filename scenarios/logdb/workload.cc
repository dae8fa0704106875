#include "scenarios/logdb/workload.h"

#include <utility>

#include <fmt/core.h>

namespace faultline::logdb_model {
namespace {

constexpr int64_t kLargestPayload = kTagSizes - 1;

LogState Slice(const LogState& state, uint64_t begin, uint64_t end) {
  LogState slice{.first = begin, .markers = state.markers};
  for (uint64_t index = begin; index < end; ++index) slice.tags.push_back(state.TagOf(index));
  return slice;
}

}  // namespace

// clang-format off
std::vector<sim::Key> ModelWorkload::Keys() {
  return {
      {.name = "workload.think", .type = sim::ValueType::kDuration,
       .summary = "The pause between calls.",
       .fallback = {"0ms..10ms"}, .swarm = {"0ms..10ms", "0ms..40ms"}, .draw = sim::Draw::kEachUse},
      {.name = "workload.operations", .type = sim::ValueType::kInteger,
       .summary = "End the faults once so many calls have begun.", .min = 1},
      {.name = "workload.value_bytes", .type = sim::ValueType::kInteger,
       .summary = "The largest payload.",
       .fallback = {"300"}, .swarm = {"0..40", "100..400", "400..2000"}, .max = kLargestPayload},
      {.name = "workload.misuse", .type = sim::ValueType::kProbability,
       .summary = "The chance that in place of a call come those that must be refused.",
       .fallback = {"0"}},
      {.name = "workload.peer", .type = sim::ValueType::kFlag,
       .summary = "A peer has every entry, and budgeted damage hits both files of sealed segments.",
       .fallback = {"false"}},
  };
}
// clang-format on

ModelWorkload::ModelWorkload(sim::Context& context)
    : context_(context),
      random_(context.kernel().Stream("workload")),
      operations_(random_.Stream("operations"), context.settings().Integer("workload.value_bytes")),
      think_(context.settings().Distribution("workload.think")),
      operations_left_(context.settings().Has("workload.operations")
                           ? context.settings().Integer("workload.operations")
                           : sim::kMaxInteger),
      misuse_(context.settings().Chance("workload.misuse")),
      has_peer_(context.settings().Flag("workload.peer")) {}

bool ModelWorkload::MayLoseEntries() {
  owes_scrub_ |= at_rest_;
  return at_rest_;
}

void ModelWorkload::ReadBack(Task /*advanced*/, Task done) { on_read_back_ = std::move(done); }

Order ModelWorkload::NextOrder() {
  if (--operations_left_ == 0) context_.EndFaultPhase();
  at_rest_ = false;
  harms_at_order_ = harmful_.size();
  Order order = on_read_back_ || owes_scrub_ ? Order{.kind = Order::Kind::kScrub} : DrawOrder();
  if (order.kind == Order::Kind::kCall) attempted_.Apply(order.operation);
  if (order.kind == Order::Kind::kDestroy) attempted_ = {};
  if (order.kind == Order::Kind::kCall || order.kind == Order::Kind::kDestroy) last_write_ = order;
  return order;
}

Order ModelWorkload::DrawOrder() {
  if (misuse_.billionths != 0 && random_.Chance(misuse_)) return {.kind = Order::Kind::kMisuse};
  const uint64_t draw = context_.recovering() ? 999 : random_.Below(1000);
  if (draw < 2) return {.kind = Order::Kind::kDestroy};
  if (draw < 7) return {.kind = Order::Kind::kOpen};
  if (draw < 17) return {.kind = Order::Kind::kScrub};
  if (draw < 150) {
    const uint64_t begin = acknowledged_.first + random_.Below(acknowledged_.tags.size() + 1);
    const uint64_t end = begin + random_.Below(acknowledged_.next() - begin + 1);
    return {.kind = Order::Kind::kRead, .begin = begin, .end = end};
  }
  return {.kind = Order::Kind::kCall, .operation = operations_.Next(acknowledged_)};
}

std::optional<Duration> ModelWorkload::OnOutcome(const Order& order, const Outcome& outcome) {
  if (!outcome.status.ok()) {
    if (!absl::IsUnavailable(outcome.status) && !absl::IsResourceExhausted(outcome.status)) {
      Fail(sim::FailureKind::kInvariant, "refusal",
           "the store failed a valid call: " + outcome.status.ToString());
    }
    return std::nullopt;
  }
  outcome.seen ? CheckSeen(order, outcome) : OnWritten();
  if (failed_) return std::nullopt;
  at_rest_ = true;
  if (order.kind == Order::Kind::kScrub && outcome.seen->damaged.empty()) {
    owes_scrub_ = false;
    harms_scrubbed_ = harms_at_order_;
  }
  if (on_read_back_ && order.kind == Order::Kind::kScrub) {
    if (!outcome.seen->damaged.empty()) {
      Fail(
          sim::FailureKind::kDurability, "repair",
          fmt::format("entry {} is still damaged after its repair", outcome.seen->damaged.front()));
    }
    std::exchange(on_read_back_, nullptr)();
    return std::nullopt;
  }
  return think_.Draw(random_);
}

void ModelWorkload::OnWritten() {
  acknowledged_ = attempted_;
  context_.CountAcknowledged(/*is_write=*/true, context_.kernel().now());
  if (on_progress_) std::exchange(on_progress_, nullptr)();
}

void ModelWorkload::CheckSeen(const Order& order, const Outcome& outcome) {
  const Observation& seen = *outcome.seen;
  if (!outcome.not_refused.empty()) {
    return Fail(sim::FailureKind::kInvariant, "misuse", outcome.not_refused);
  }
  if (!seen.fault.empty()) return Fail(sim::FailureKind::kInvariant, "read", seen.fault);

  std::optional<std::string> wrong;
  if (order.kind == Order::Kind::kRead) {
    const LogState slice = Slice(acknowledged_, order.begin, order.end);
    wrong = Judge(seen.state, slice, slice);
    context_.CountAcknowledged(/*is_write=*/false, context_.kernel().now());
  } else {
    wrong = Judge(seen.state, acknowledged_, attempted_);
    acknowledged_ = attempted_ = seen.state;
  }
  if (wrong) return Fail(sim::FailureKind::kDurability, "model", *wrong);
  if (outcome.reported_damage && !damage_expected_ &&
      std::ranges::none_of(harmful_, &sim::Firing::took_effect)) {
    Fail(sim::FailureKind::kInvariant, "false-damage",
         "nothing was damaged, yet the store reports damage to " + *outcome.reported_damage);
  } else if (!seen.damaged.empty() && IsStillScrubbed()) {
    Fail(
        sim::FailureKind::kDurability, "repair",
        fmt::format("entry {} is damaged, though nothing has harmed it since a scrub left it whole",
                    seen.damaged.front()));
  }
}

// Only `corrupt` does all its harm at once, and where a scrub can see it.
bool ModelWorkload::IsStillScrubbed() const {
  if (damage_expected_ || !harms_scrubbed_) return false;
  for (size_t harm = 0; harm < harmful_.size(); ++harm) {
    const sim::Firing& firing = *harmful_[harm];
    const bool is_mended = harm < *harms_scrubbed_ && firing.table().kind->name == "corrupt";
    if (firing.took_effect() && !is_mended) return false;
  }
  return true;
}

// The run then ends at once, since the model no longer says what to expect.
void ModelWorkload::Fail(sim::FailureKind kind, std::string check, std::string message) {
  failed_ = true;
  const bool destroyed = last_write_.kind == Order::Kind::kDestroy;
  std::vector<std::string> details;
  if (last_write_.kind != Order::Kind::kOpen) {
    details.push_back("the last write: " +
                      (destroyed ? "destroy" : last_write_.operation.ToString()));
  }
  sim::Failure failure{kind, std::move(check), std::move(message), std::move(details)};
  // The model is the store's client.
  failure.seen_by_client = true;
  context_.kernel().Fail(std::move(failure));
  context_.kernel().Stop();
}

}  // namespace faultline::logdb_model
