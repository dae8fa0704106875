#include "sim/check/kv_problem.h"

#include <utility>

#include "sim/check/value_graph.h"

namespace faultline::sim::check {

namespace {

class KvReducer {
 public:
  KvReducer(const History<KvModel>& history, std::vector<Placement>* settled)
      : history_(history), settled_(settled) {}

  Problem Reduce(std::span<const OperationId> ids) && {
    problem_.actions.reserve(ids.size());
    // A guess, which spares most of the rehashing.
    writes_.Reserve(ids.size() / 3);
    tokens_.Reserve(ids.size() / 3);
    for (size_t i = 0; i < ids.size(); ++i) {
      PrefetchOperations(history_, ids.subspan(i));
      Add(ids[i]);
    }
    NumberValues();
    return std::move(problem_);
  }

 private:
  // Leaves the number of a word in `to`.
  void Add(OperationId id) {
    const Operation<KvModel>& operation = history_[id];
    const bool completed = operation.outcome == OperationOutcome::kCompleted;
    // Built in place, since copying what was just written would stall the processor.
    Action& action = problem_.actions.emplace_back();
    action.id = id;
    action.call = operation.invoked_position;
    action.deadline = completed ? operation.returned_position : kNever;
    action.effect = EffectOf(operation);
    action.required = completed;
    const std::string_view word = operation.input.value;
    if ((!completed && !action.Mutates()) || (action.effect == Effect::kAppend && word.empty())) {
      Settle(action);
      problem_.actions.pop_back();
      return;
    }
    if (action.effect == Effect::kAppend) {
      action.to = tokens_.Add(word);
    } else if (action.SetsValue()) {
      action.to = word.empty() ? kNone : writes_.Add(word);
    }
  }

  void NumberValues() {
    ValueGraph graph(writes_, tokens_);
    // What a cas expects is often far older than what the gets around it return.
    ValueGraph::Cursor returned;
    ValueGraph::Cursor expected;
    for (Action& action : problem_.actions) {
      if (action.TestsValue()) {
        const Operation<KvModel>& operation = history_[action.id];
        action.from = operation.input.function == KvFunction::kGet
                          ? graph.Resolve(operation.output.value, returned)
                          : graph.Resolve(operation.input.expected, expected);
      }
    }
    size_t kept = 0;
    for (const Action& action : problem_.actions) {
      if (action.from == ValueGraph::kImpossible &&
          (action.effect == Effect::kDiffers || !action.required)) {
        Settle(action);
        continue;
      }
      Action& staying = problem_.actions[kept++] = action;
      if (staying.SetsValue()) {
        staying.to = staying.to == kNone ? kInitial : graph.Written(staying.to);
      }
    }
    problem_.actions.resize(kept);
    std::move(graph).MoveInto(problem_);
  }

  void Settle(const Action& action) {
    if (settled_ != nullptr && action.required) {
      settled_->push_back({action.call, action.id});
    }
  }

  const History<KvModel>& history_;
  std::vector<Placement>* settled_;
  Problem problem_;
  Vocabulary writes_;
  Vocabulary tokens_;
};

}  // namespace

Problem MakeKvProblem(const History<KvModel>& history, std::span<const OperationId> ids,
                      std::vector<Placement>* settled) {
  return KvReducer(history, settled).Reduce(ids);
}

}  // namespace faultline::sim::check
