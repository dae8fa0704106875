#include "tools/node/graph/calls.h"

#include <optional>
#include <string>
#include <utility>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "scenarios/graph/options.h"
#include "sim/check/kv_model.h"
#include "sim/scenario/document.h"
#include "storage/graph/client.h"
#include "tools/node/host/config.h"

namespace faultline::node {
namespace {

constexpr graph::GraphId kGraph = 0;

// In the order of GraphOperations().
enum class GraphOperation {
  kPutVertex,
  kGetVertex,
  kDeleteVertex,
  kPutEdge,
  kGetEdge,
  kDeleteEdge,
  kVertices,
  kOutEdges,
  kInEdges,
};

std::string ElementOf(const std::string& label, Words properties) {
  graph::Element element{label};
  for (const std::string& word : properties) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) throw sim::InputError(word, "write a property as NAME=VALUE");
    element.properties.push_back({word.substr(0, equals), word.substr(equals + 1)});
  }
  return element.Encode();
}

// "alice" "person" "age"="31", or "alice" "knows" "bob" "since"="2020"
std::string DescribeElement(const graph::Row& row) {
  using sim::QuoteValue;
  const graph::Element element = graph::Element::Decode(row.value).value_or(graph::Element{});
  const std::optional<graph::Edge> edge =
      row.key.table == graph::Table::kVertex ? std::nullopt : graph::Edge::FromKey(row.key);
  std::string text = fmt::format("{} {}", QuoteValue(edge ? edge->source : row.key.name),
                                 QuoteValue(element.label));
  if (edge) text += " " + QuoteValue(edge->target);
  for (const graph::Property& property : element.properties) {
    text += fmt::format(" {}={}", QuoteValue(property.name), QuoteValue(property.value));
  }
  return text;
}

class OneGraphCall final : public Process {
 public:
  OneGraphCall(Env& env, const Config& config, OnAnswer on_answer)
      : now_(graph::TimestampOf(env.clock().WallNow())),
        on_answer_(std::move(on_answer)),
        client_(env, graph_binding::ClientOptionsOf(config.settings), config.servers) {}

  void OnMessage(NodeId from, std::string_view bytes) override { client_.OnMessage(from, bytes); }

  void Write(graph::Action action, const std::vector<graph::Key>& keys, const std::string& value) {
    std::vector<graph::Mutation> batch;
    batch.reserve(keys.size());
    for (const graph::Key& key : keys) batch.push_back({action, key, value});
    client_.Write(std::move(batch), EndWith("ok"));
  }

  void Get(graph::Key key) { client_.Get(std::move(key), now_, EndWith("")); }

  void List(graph::Selection selection) {
    selection.live_at = now_;
    client_.NextPage(scan_.emplace(std::move(selection)), EndWith(""));
  }

  void Administer(const placement::Order& order) { client_.Administer(order, EndWith("accepted")); }

 private:
  graph::Client::Done EndWith(std::string_view word) {
    if (!word.empty()) lines_.emplace_back(word);
    return [this](const graph::Result& result) { OnResult(result); };
  }

  void OnResult(const graph::Result& result) {
    if (result.outcome == graph::Outcome::kSessionExpired) return on_answer_(Forgotten());
    if (result.outcome != graph::Outcome::kOk && result.outcome != graph::Outcome::kInterrupted) {
      const std::string name = sim::FoldWord(NameOf(result.outcome));
      return on_answer_({Outcome::kRefused, absl::StrReplaceAll(name, {{"_", "-"}})});
    }
    for (const graph::Row& row : result.rows) lines_.push_back(DescribeElement(row));
    if (scan_ && !scan_->finished()) return client_.NextPage(*scan_, EndWith(""));
    on_answer_({Outcome::kDone, fmt::format("{}", fmt::join(lines_, "\n"))});
  }

  const graph::Timestamp now_;
  OnAnswer on_answer_;
  std::optional<graph::Scan> scan_;
  std::vector<std::string> lines_;
  graph::Client client_;
};

graph::Selection EdgesOf(const std::string& vertex, graph::Table table) {
  return {.table = table,
          .graph = kGraph,
          .codes = graph::VertexKey(kGraph, vertex).codes(),
          .prefix = graph::EdgePrefix(vertex)};
}

void StartGraphCall(OneGraphCall& call, GraphOperation operation, Words words) {
  using enum GraphOperation;
  const auto vertex = [&] { return graph::VertexKey(kGraph, words[0]); };
  const auto edge_rows = [&] {
    const graph::Edge edge{words[0], words[1], words[2]};
    return std::vector{edge.OutKey(kGraph), edge.InKey(kGraph)};
  };
  switch (operation) {
    case kPutVertex:
      return call.Write(graph::Action::kPut, {vertex()}, ElementOf(words[1], words.subspan(2)));
    case kGetVertex:
      return call.Get(vertex());
    case kDeleteVertex:
      return call.Write(graph::Action::kDelete, {vertex()}, "");
    case kPutEdge:
      return call.Write(graph::Action::kPut, edge_rows(), ElementOf(words[1], words.subspan(3)));
    case kGetEdge:
      return call.Get(edge_rows().front());
    case kDeleteEdge:
      return call.Write(graph::Action::kDelete, edge_rows(), "");
    case kVertices:
      return call.List({.table = graph::Table::kVertex, .graph = kGraph});
    case kOutEdges:
      return call.List(EdgesOf(words[0], graph::Table::kOutEdge));
    case kInEdges:
      return call.List(EdgesOf(words[0], graph::Table::kInEdge));
  }
}

}  // namespace

std::vector<Verb> GraphOperations() {
  return {{"put-vertex", {"VERTEX", "LABEL", "NAME=VALUE..."}},
          {"get-vertex", {"VERTEX"}},
          {"delete-vertex", {"VERTEX"}},
          {"put-edge", {"SOURCE", "LABEL", "TARGET", "NAME=VALUE..."}},
          {"get-edge", {"SOURCE", "LABEL", "TARGET"}},
          {"delete-edge", {"SOURCE", "LABEL", "TARGET"}},
          {"vertices", {}},
          {"out-edges", {"VERTEX"}},
          {"in-edges", {"VERTEX"}}};
}

// In the order of placement::Order::Kind.
std::vector<Verb> GraphActions() {
  return {{"split", {"CODE"}},    {"move", {"PARTITION", "NODE", "NEW-NODE"}},
          {"activate", {"NODE"}}, {"retire", {"NODE"}},
          {"balance-shards", {}}, {"balance-leaders", {}},
          {"merge", {"CODE"}}};
}

std::unique_ptr<Process> CallGraph(Env& env, const Config& config, const Request& request,
                                   OnAnswer on_answer) {
  auto call = std::make_unique<OneGraphCall>(env, config, std::move(on_answer));
  StartGraphCall(*call, static_cast<GraphOperation>(request.verb), request.arguments);
  return call;
}

std::unique_ptr<Process> ActOnGraph(Env& env, const Config& config, const Request& request,
                                    OnAnswer on_answer) {
  using Kind = placement::Order::Kind;
  const Words words = request.arguments;
  placement::Order order{static_cast<Kind>(request.verb)};
  if (order.kind == Kind::kSplit || order.kind == Kind::kMerge) {
    order.code = ParseInteger<placement::Code>("CODE", words[0]);
  } else if (order.kind == Kind::kMove) {
    order.partition = placement::PartitionId{ParseInteger<uint32_t>("PARTITION", words[0])};
    order.store = config.ServerNamed(words[1]);
    order.to = config.ServerNamed(words[2]);
  } else if (!words.empty()) {
    order.store = config.ServerNamed(words[0]);
  }
  auto call = std::make_unique<OneGraphCall>(env, config, std::move(on_answer));
  call->Administer(order);
  return call;
}

}  // namespace faultline::node
