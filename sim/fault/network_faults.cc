#include <algorithm>

#include "sim/fault/firing.h"
#include "sim/fault/kinds.h"
#include "sim/fault/partition.h"

namespace faultline::sim {
namespace {

using Action = MessageFilter::Action;

// The fault takes effect when `matches` first says yes.
template <typename Matches>
void Filter(Firing& firing, Action action, Matches matches, std::string detail = "") {
  MessageFilter filter{action, firing.table().kind->name,
                       [&firing, matches = std::move(matches),
                        detail = std::move(detail)](const Envelope& envelope) mutable {
                         if (!matches(envelope)) return false;
                         firing.TookEffect(detail);
                         return true;
                       }};
  if (action == Action::kDuplicate) filter.delay = firing.values().Time("delay");
  if (firing.values().Has("count")) filter.limit = firing.values().Integer("count");
  Fabric& fabric = firing.cluster().fabric();
  const Fabric::FilterId id = fabric.AddFilter(std::move(filter));
  firing.OnUndo(NodeId::kNone, [&fabric, id] { fabric.RemoveFilter(id); });
}

bool Touches(const Envelope& envelope, std::span<const NodeId> nodes) {
  return std::ranges::contains(nodes, envelope.from) || std::ranges::contains(nodes, envelope.to);
}

bool HasClient(const Envelope& envelope) {
  return IsClient(envelope.from) || IsClient(envelope.to);
}

// The key has no default, for that would be drawn for every shape and appear in its reports.
bool IsOutbound(const Firing& firing) {
  if (firing.values().Has("direction")) return firing.values().Word("direction") == "outbound";
  const Random choices = firing.kernel().Stream("choice").Stream(firing.table().id);
  return choices.Stream("direction").Below(2) == 1;
}

void StartPartition(Firing& firing) {
  const Settings& values = firing.values();
  Partition partition(values.Word("shape"), IsOutbound(firing), firing.targets(),
                      firing.cluster().servers(), firing.random());
  std::string layout = partition.layout();
  Filter(
      firing, Action::kDrop,
      [partition = std::move(partition),
       cut_clients = values.Flag("cut_clients")](const Envelope& envelope) {
        return HasClient(envelope) ? cut_clients && Touches(envelope, partition.side())
                                   : partition.Cuts(envelope.from, envelope.to);
      },
      std::move(layout));
}

void Clog(Firing& firing) {
  Filter(firing, Action::kHold,
         [&firing, cut_clients = firing.values().Flag("cut_clients")](const Envelope& envelope) {
           return Touches(envelope, firing.targets()) && (cut_clients || !HasClient(envelope));
         });
}

// One end of the messages that a fault picks out.
struct LinkEnd {
  LinkEnd(const Firing& firing, std::string_view key)
      : anyone(!firing.values().Has(key)),
        clients(std::ranges::contains(firing.values().Words(key), "clients")),
        servers(firing.Nodes(key)) {}

  bool Admits(NodeId node) const {
    return anyone || (IsClient(node) ? clients : std::ranges::contains(servers, node));
  }

  bool anyone;
  bool clients;
  std::vector<NodeId> servers;
};

void FilterMessages(Firing& firing, Action action) {
  Filter(firing, action,
         [&firing, from = LinkEnd(firing, "from"), to = LinkEnd(firing, "to"),
          labels = firing.values().Words("message")](const Envelope& envelope) {
           return from.Admits(envelope.from) && to.Admits(envelope.to) &&
                  Touches(envelope, firing.targets()) &&
                  (labels.empty() || std::ranges::contains(labels, envelope.label));
         });
}

// clang-format off
FaultKind MessageFault(std::string name, std::string summary, Action action) {
  FaultKind kind{
      .name = std::move(name), .summary = std::move(summary),
      .keys = {{.name = "message", .type = ValueType::kMessage,
                .summary = "Only messages with these labels.", .draw = Draw::kAll},
               {.name = "from", .type = ValueType::kNodes,
                .summary = "Only messages from these nodes, or from \"clients\".",
                .draw = Draw::kAll},
               {.name = "to", .type = ValueType::kNodes,
                .summary = "Only messages to these nodes, or to \"clients\".", .draw = Draw::kAll},
               {.name = "count", .type = ValueType::kInteger,
                .summary = "Only the first so many.", .swarm = {"1..3", "1000000"}, .min = 1}},
      .start = [action](Firing& firing) { FilterMessages(firing, action); },
      .default_target = "all", .reaches_down_nodes = true,
      .swarm_targets = {"any", "leader", "follower", "all"}, .swarm_weight = 2};
  if (action == Action::kDuplicate) {
    kind.keys.push_back({.name = "delay", .type = ValueType::kDuration,
                         .summary = "How long after the original the copy arrives.",
                         .fallback = {"0s"}, .swarm = {"0s", "0ms..100ms", "100ms..3s"}});
  }
  return kind;
}

}  // namespace

std::vector<FaultKind> NetworkFaults() {
  const Key cut_clients{.name = "cut_clients", .type = ValueType::kFlag,
                        .summary = "Clients lose the targets too.",
                        .fallback = {"false"}, .swarm = {"false", "false", "true"}};
  return {
      {.name = "partition", .summary = "Links between servers lose every message.",
       .keys = {{.name = "shape", .type = ValueType::kWord,
                 .summary = "isolate cuts each target from everyone; split, the targets (or half "
                            "the cluster, with a lone target) from the rest; bridge, two halves "
                            "that both see the target; one-way, one direction; partial, the first "
                            "target from the others (or from one node); ring, all but neighbours.",
                 .fallback = {"isolate"}, .swarm = Partition::Shapes(),
                 .words = Partition::Shapes()},
                {.name = "direction", .type = ValueType::kWord,
                 .summary = "For one-way: whether messages to or from the targets are lost. "
                            "By default, each firing draws one.",
                 .words = {"inbound", "outbound"}},
                cut_clients},
       .start = StartPartition, .reaches_down_nodes = true, .swarm_weight = 6},
      {.name = "clog", .summary = "The targets' messages queue up, and all arrive at the end.",
       .keys = {cut_clients}, .start = Clog, .reaches_down_nodes = true, .swarm_weight = 2},
      MessageFault("drop", "Chosen messages are lost.", Action::kDrop),
      MessageFault("hold", "Chosen messages wait until the end, across elections and restarts.",
                   Action::kHold),
      MessageFault("duplicate", "Chosen messages arrive twice.", Action::kDuplicate),
  };
}
// clang-format on

}  // namespace faultline::sim
