#include "scenarios/graph/caretaker.h"

#include <array>
#include <utility>

#include <fmt/core.h>

#include "core/env/instrumentation.h"
#include "scenarios/graph/ledger.h"

namespace faultline::graph_binding {
namespace {

constexpr graph::GraphId kCaretakersGraph = kLedgerGraph + 1;
constexpr int kWritesWhileFrozen = 30;
constexpr Duration kPauseBetweenChores = std::chrono::milliseconds(20);

}  // namespace

Caretaker::Caretaker(Env& env, sim::ClientContext& context, const graph::ClientOptions& options,
                     const std::vector<NodeId>& stores)
    : env_(env),
      context_(context),
      stores_(stores),
      random_(context.kernel().Stream("caretaker")),
      client_(env, options, stores) {
  DoNext();
}

void Caretaker::PlanOrders() {
  using Kind = placement::Order::Kind;
  using enum graph::Outcome;
  for (; activated_ < stores_.size(); ++activated_) {
    PlanOrder("activating a store", {.kind = Kind::kActivate, .store = stores_[activated_]}, kOk);
    chores_.back().too_soon = kInvalid;  // It has yet to register.
  }
  PlanOrder("splitting where a partition begins", {.kind = Kind::kSplit, .code = 0}, kOk);
  PlanOrder("splitting past the last code", {.kind = Kind::kSplit, .code = placement::kCodes},
            kInvalid);
  PlanOrder("merging the first partition", {.kind = Kind::kMerge, .code = 0}, kInvalid);
  PlanOrder("retiring no store", {.kind = Kind::kRetire}, kInvalid);
  PlanOrder("moving no partition", {.kind = Kind::kMove, .store = stores_[0], .to = stores_[0]},
            kInvalid);
}

// The owners vary, so the writes meet every partition, and those that a split makes meanwhile.
void Caretaker::PlanFreeze() {
  using graph::Action;
  using enum graph::Outcome;
  edge_ = {fmt::format("c{}", random_.Next()), "k", "t"};
  const graph::Key key =
      random_.OneIn(2) ? edge_.OutKey(kCaretakersGraph) : edge_.InKey(kCaretakersGraph);
  const graph::Key whole{.graph = kCaretakersGraph, .code = graph::kEveryOwner};
  PlanWrite("putting an edge", {Action::kPut, key, graph::Element{"k"}.Encode()}, kOk);
  PlanWrite("putting what is no element", {Action::kPut, key, "?"}, kInvalid);
  PlanWrite("freezing the graph", {Action::kFreeze, whole}, kOk);
  PlanGet("reading a frozen edge", key, kOk);
  PlanWrite("deleting a frozen edge", {Action::kDelete, key}, kExcess);
  for (int left = kWritesWhileFrozen; left > 0; --left) {
    const graph::Key vertex = graph::VertexKey(kCaretakersGraph, std::to_string(random_.Next()));
    PlanWrite("deleting a frozen vertex", {Action::kDelete, vertex}, kExcess);
  }
  PlanWrite("thawing the graph", {Action::kThaw, whole}, kOk);
  PlanGet("reading a thawed edge", key, kOk);
  const std::array<std::vector<graph::Mutation>, 3> deletions = {
      {{{Action::kDelete, key}},
       graph::ClearTable(kCaretakersGraph, key.table),
       graph::ClearGraph(kCaretakersGraph)}};
  PlanBatch("deleting a thawed edge", random_.Pick(deletions), kOk);
  PlanGet("reading a deleted edge", key, kNotExist);
}

void Caretaker::PlanOrder(std::string name, const placement::Order& order,
                          graph::Outcome expected) {
  const auto call = [this, order](auto done) { client_.Administer(order, std::move(done)); };
  chores_.push_back({std::move(name), call, expected});
}

void Caretaker::PlanBatch(std::string name, const std::vector<graph::Mutation>& batch,
                          graph::Outcome expected) {
  const auto call = [this, batch](auto done) { client_.Write(batch, std::move(done)); };
  chores_.push_back({std::move(name), call, expected});
}

void Caretaker::PlanGet(std::string name, const graph::Key& key, graph::Outcome expected) {
  const auto call = [this, key](auto done) { client_.Get(key, 0, std::move(done)); };
  chores_.push_back({std::move(name), call, expected});
}

void Caretaker::DoNext() {
  if (chores_.empty()) {
    PlanOrders();
    PlanFreeze();
  }
  env_.clock().After(kPauseBetweenChores, [this] {
    chores_.front().call([this](const graph::Result& result) { OnResult(result); });
  });
}

void Caretaker::OnResult(const graph::Result& result) {
  const Chore& chore = chores_.front();
  FAULTLINE_TRACE("{}: {}", chore.name, NameOf(result.outcome));
  if (result.outcome == chore.too_soon) return DoNext();
  if (result.outcome != chore.expected) {
    return Fail(fmt::format("gave {}, not {}", NameOf(result.outcome), NameOf(chore.expected)));
  }
  for (const graph::Row& row : result.rows) {
    if (graph::Edge::FromKey(row.key) != edge_) return Fail("gave another edge");
  }
  chores_.pop_front();
  DoNext();
}

void Caretaker::Fail(const std::string& complaint) {
  context_.kernel().Fail({.kind = sim::FailureKind::kInvariant,
                          .check = "caretaker",
                          .message = fmt::format("{} {}", chores_.front().name, complaint),
                          .seen_by_client = true});
}

}  // namespace faultline::graph_binding
