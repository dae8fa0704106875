#include "sim/fault/firing.h"

#include <algorithm>

#include <fmt/format.h>

#include "sim/scenario/node_names.h"

namespace faultline::sim {

Firing::Firing(Stage& stage, FaultTable table)
    : stage_(stage),
      table_(std::move(table)),
      targets_(Nodes("target")),
      random_(stage.kernel.Stream("effect").Stream(table_.id)),
      fired_at_(stage.kernel.now()) {}

std::vector<NodeId> Firing::Nodes(std::string_view key) const {
  std::vector<NodeId> nodes;
  for (const std::string& word : values().Words(key)) {
    if (const std::optional<NodeId> server = ParseServerName(word)) nodes.push_back(*server);
  }
  return nodes;
}

void Firing::TookEffect(const std::string& detail) {
  if (took_effect()) return;
  number_ = ++stage_.effects;
  detail_ = detail;
  kernel().Absorb(Hash(table_.kind->name));
  if (kernel().tracing()) {
    kernel().Trace({TraceKind::kFault, targets_.front(), table_.kind->name,
                    Describe().substr(table_.kind->name.size() + 1), number_});
  }
  if (number_ == 1 && stage_.on_first_effect) stage_.on_first_effect();
}

void Firing::OnUndo(NodeId node, Task undo) { undoings_.push_back({node, std::move(undo)}); }

void Firing::Undo() {
  if (took_effect() && !undoings_.empty() && kernel().tracing()) {
    kernel().Trace({TraceKind::kHeal, targets_.front(), table_.kind->name,
                    fmt::format("{}", fmt::join(targets_, " ")), number_});
  }
  for (Undoing& undoing : std::exchange(undoings_, {})) undoing.task();
}

void Firing::EndNow() {
  table_.values.Set("for", Value::Number((kernel().now() - fired_at_).count()));
  Undo();
}

void Firing::UndoOn(std::span<const NodeId> nodes) {
  for (Undoing& undoing : std::exchange(undoings_, {})) {
    if (std::ranges::contains(nodes, undoing.node)) {
      undoing.task();
    } else {
      undoings_.push_back(std::move(undoing));
    }
  }
}

std::string Firing::Describe() const {
  const bool everywhere =
      table_.kind->default_target == "all" && targets_.size() == cluster().servers().size();
  std::string text = everywhere ? table_.kind->name + " anywhere"
                                : fmt::format("{} {}", table_.kind->name, fmt::join(targets_, " "));
  for (const Key& key : table_.kind->keys) {
    if (!values().Has(key.name)) continue;
    const std::string value = FormatValue(key, values().Get(key.name));
    const bool is_default = key.fallback.size() == 1 &&
                            value == FormatValue(key, ParseValue(key, key.fallback, "default"));
    if (!is_default) text += fmt::format(" {}={}", key.name, value);
  }
  std::erase(text, '"');
  if (values().Has("for")) text += " for " + FormatRoughly(values().Time("for"));
  if (!detail_.empty()) text += ": " + detail_;
  return text;
}

}  // namespace faultline::sim
