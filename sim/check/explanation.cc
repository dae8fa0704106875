#include "sim/check/explanation.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

namespace faultline::sim::check {
namespace {

// Beyond this size a witness is no easier to read for the writes that its reads saw.
constexpr size_t kMostWitnessesWithContext = 8;

// The last action, among those called in time, that can produce what the observer needs; or kNone.
uint32_t LatestProducer(const Problem& problem, const Action& observer) {
  std::vector<uint32_t> tokens;
  for (const Edge& edge : std::ranges::equal_range(problem.edges, observer.from, {}, &Edge::to)) {
    tokens.push_back(edge.token);
  }
  uint32_t latest = kNone;
  for (uint32_t index = 0; index < problem.actions.size(); ++index) {
    const Action& action = problem.actions[index];
    if (action.call > observer.deadline) {
      break;
    }
    if (action.effect == Effect::kAppend ? std::ranges::contains(tokens, action.to)
                                         : action.SetsValue() && action.to == observer.from) {
      latest = index;
    }
  }
  return latest;
}

std::string ExplainUnordered(const Problem& problem, const std::vector<uint32_t>& indices,
                             const Describer& describe) {
  const Action& first = problem.actions[indices.front()];
  const Action& last = problem.actions[indices.back()];
  if (problem.opaque != nullptr) {
    return fmt::format("No order of the operations invoked before it returned allows {}.",
                       describe(first.id));
  }
  if (indices.size() == 1) {
    return fmt::format(
        last.effect == Effect::kDiffers
            ? fmt::runtime("{} is wrong: the value cannot have differed.")
            : fmt::runtime("{} saw a value that nothing could have written by then."),
        describe(last.id));
  }
  if (indices.size() == 2 && first.deadline < last.call && last.TestsValue()) {
    if (first.Mutates() && last.NeedsValue()) {
      return fmt::format(
          "{} missed {}, which had finished before it began. The write was lost, or the value "
          "seen was stale.",
          describe(last.id), describe(first.id));
    }
    return fmt::format(
        "{} contradicts {}, which had finished before it began. No other write accounts for the "
        "difference.",
        describe(last.id), describe(first.id));
  }
  return fmt::format(
      "No order that respects real time gives these operations their results, whichever of the "
      "others took effect. The last to begin was {}.",
      describe(last.id));
}

std::string Reason(const Problem& problem, const Conflict& conflict, const Describer& describe) {
  const auto name = [&](size_t nth) { return describe(problem.actions[conflict.actions[nth]].id); };
  switch (conflict.kind) {
    case Conflict::Kind::kNeverWritten:
      return fmt::format("{} saw a value that no operation wrote, or only one that failed.",
                         name(0));
    case Conflict::Kind::kWrittenLater:
      return fmt::format("{} saw the effect of {}, which began only after it had finished.",
                         name(0), name(1));
    case Conflict::Kind::kAppendedTwice:
      if (conflict.actions[0] == conflict.actions[1]) {
        return fmt::format("{} took effect twice, as {} shows.", name(2), name(0));
      }
      return fmt::format("{} took effect twice: {} saw it in one place, and {} in another.",
                         name(2), name(0), name(1));
    case Conflict::Kind::kReplacedTwice:
      return fmt::format(
          "{} and {} both took effect directly on the same value, which the key held only once. "
          "One of them was lost.",
          name(2), name(3));
    case Conflict::Kind::kUnordered:
      break;
  }
  return ExplainUnordered(problem, conflict.actions, describe);
}

}  // namespace

void Explain(const Problem& problem, const Conflict& conflict, const Describer& describe,
             Verdict& verdict) {
  verdict.reason = Reason(problem, conflict, describe);
  const bool wants_context = conflict.kind == Conflict::Kind::kUnordered &&
                             conflict.actions.size() < kMostWitnessesWithContext;
  std::vector<OperationId>& witness = verdict.witness;
  for (const uint32_t index : conflict.actions) {
    const Action& action = problem.actions[index];
    witness.push_back(action.id);
    if (wants_context && action.NeedsValue()) {
      if (const uint32_t producer = LatestProducer(problem, action); producer != kNone) {
        witness.push_back(problem.actions[producer].id);
      }
    }
  }
  std::ranges::sort(witness);
  witness.erase(std::ranges::unique(witness).begin(), witness.end());
}

}  // namespace faultline::sim::check
