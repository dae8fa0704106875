// A client that does an operator's work over the network, round after round: it activates the
// stores, gives orders that must change nothing, and freezes and thaws a graph of its own. Nobody
// else writes that graph, so every call has one right outcome.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "sim/run/context.h"
#include "storage/graph/client.h"

namespace faultline::graph_binding {

class Caretaker {
 public:
  // `stores` may grow, and must outlive it. It starts at once, and never stops.
  Caretaker(Env& env, sim::ClientContext& context, const graph::ClientOptions& options,
            const std::vector<NodeId>& stores);

  void OnMessage(NodeId from, std::string_view bytes) { client_.OnMessage(from, bytes); }

 private:
  struct Chore {
    std::string name;
    std::function<void(graph::Client::Done)> call;
    graph::Outcome expected = graph::Outcome::kOk;
    // The outcome after which it is tried again.
    graph::Outcome too_soon = graph::Outcome::kSessionExpired;
  };

  void PlanOrders();
  void PlanFreeze();
  void PlanOrder(std::string name, const placement::Order& order, graph::Outcome expected);
  void PlanWrite(std::string name, const graph::Mutation& mutation, graph::Outcome expected) {
    PlanBatch(std::move(name), {mutation}, expected);
  }
  void PlanBatch(std::string name, const std::vector<graph::Mutation>& batch,
                 graph::Outcome expected);
  void PlanGet(std::string name, const graph::Key& key, graph::Outcome expected);
  void DoNext();
  void OnResult(const graph::Result& result);
  void Fail(const std::string& complaint);

  Env& env_;
  sim::ClientContext& context_;
  const std::vector<NodeId>& stores_;
  Random random_;
  graph::Client client_;
  size_t activated_ = 0;
  graph::Edge edge_;
  std::deque<Chore> chores_;
};

}  // namespace faultline::graph_binding
