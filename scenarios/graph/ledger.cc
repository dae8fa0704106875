#include "scenarios/graph/ledger.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "sim/check/kv_model.h"

namespace faultline::graph_binding {
namespace {

using graph::Action;
using graph::Row;
using graph::Table;

constexpr size_t kRowsReported = 12;

graph::Key OwnedKey(Table table, const std::string& owner, std::string name) {
  return {table, kLedgerGraph, graph::CodeOf(owner), std::move(name)};
}

graph::Key VisitKey(const std::string& name) { return OwnedKey(Table::kVertex, name, name + "~"); }
graph::Key CounterKey(const std::string& name) { return OwnedKey(Table::kOlap, name, name); }
graph::Key IndexKey(const std::string& name, uint64_t number) {
  return OwnedKey(Table::kIndex, name, fmt::format("{}#{}", name, number % 2));
}
graph::Edge EdgeTo(const std::string& name, uint64_t other) {
  return {name, "k", fmt::format("t{}", other % 5)};
}
graph::Edge EdgeFrom(const std::string& name, uint64_t other) {
  return {fmt::format("t{}", other % 2), "k", name};
}

// All but the counter.
std::vector<Row> RowsOf(const std::string& name, uint64_t number, graph::Timestamp expiry) {
  if (number == 0) return {};
  const auto element = [&](std::string label, graph::Timestamp until) {
    return graph::Element{std::move(label), {{"version", std::to_string(number)}}, until}.Encode();
  };
  std::vector<Row> rows = {{graph::VertexKey(kLedgerGraph, name), element("person", 0)},
                           {VisitKey(name), element("visit", expiry)},
                           {EdgeFrom(name, number).InKey(kLedgerGraph), element("k", 0)},
                           {IndexKey(name, number), std::to_string(number)}};
  for (uint64_t i = 0; i <= number % 3; ++i) {
    rows.push_back({EdgeTo(name, number + i).OutKey(kLedgerGraph), element("k", 0)});
  }
  return rows;
}

std::string DescribeRow(const Row& row) {
  const auto element = graph::Element::Decode(row.value);
  const bool versioned = element && !element->properties.empty();
  return fmt::format(
      "{} {}: {}", graph::kTableNames.at(static_cast<size_t>(row.key.table)),
      sim::AbbreviateValue(row.key.name),
      versioned ? "version " + element->properties.front().value : sim::AbbreviateValue(row.value));
}

}  // namespace

std::string VertexName(uint64_t vertex) { return fmt::format("v{:05}", vertex); }

Ledger::Ledger(sim::Kernel& kernel, uint32_t vertices, uint64_t first_name)
    : kernel_(kernel), first_name_(first_name) {
  for (uint32_t vertex = 0; vertex < vertices; ++vertex) {
    vertices_.push_back({graph::CodeOf(NameOf(vertex))});
  }
}

std::vector<graph::Mutation> Ledger::BeginWrite(uint32_t vertex, graph::Timestamp expiry) {
  Vertex& record = vertices_.at(vertex);
  const uint64_t number = record.versions.size();
  record.versions.push_back({{Now(), kForever}, expiry, record.doubtful});
  const std::string name = NameOf(vertex);
  std::vector<graph::Mutation> batch = {
      {Action::kDeletePrefix, OwnedKey(Table::kOutEdge, name, graph::EdgePrefix(name))},
      {Action::kDeleteRange, OwnedKey(Table::kInEdge, name, graph::EdgePrefix(name, "a")),
       graph::EdgePrefix(name, "z")},
      {Action::kSingleDelete, IndexKey(name, number + 1)},
      {Action::kAdd, CounterKey(name), graph::EncodeCount(1)}};
  for (Row& row : RowsOf(name, number, expiry)) {
    batch.push_back({Action::kPut, std::move(row.key), std::move(row.value)});
  }
  return batch;
}

void Ledger::EndWrite(uint32_t vertex, bool acknowledged) {
  Vertex& record = vertices_.at(vertex);
  if (acknowledged) {
    Supersede(vertex, record.versions.size() - 1, Now());
  } else {
    ++record.doubtful;
  }
}

void Ledger::Supersede(uint32_t vertex, uint64_t number, Moment by) {
  std::vector<Version>& versions = vertices_[vertex].versions;
  for (; number > 0 && versions[number - 1].window.until > by; --number) {
    versions[number - 1].window.until = by;
  }
}

std::vector<graph::Key> Ledger::KeysOf(uint64_t name_number) {
  const std::string name = VertexName(name_number);
  return {graph::VertexKey(kLedgerGraph, name),
          VisitKey(name),
          EdgeTo(name, 0).OutKey(kLedgerGraph),
          EdgeFrom(name, 0).InKey(kLedgerGraph),
          IndexKey(name, 0),
          CounterKey(name)};
}

bool Ledger::Matches(uint32_t vertex, uint64_t number, Filter asked, std::vector<Row> seen,
                     graph::Timestamp latest_time) const {
  const Version& version = vertices_[vertex].versions[number];
  const auto take = [&](const graph::Key& key) -> std::optional<std::string> {
    const auto found = std::ranges::find(seen, key, &Row::key);
    if (found == seen.end()) return std::nullopt;
    std::string value = std::move(found->value);
    seen.erase(found);
    return value;
  };
  for (const Row& row : RowsOf(NameOf(vertex), number, version.expiry)) {
    if (!asked(row)) continue;
    const std::optional<std::string> value = take(row.key);
    if (value ? *value != row.value : !graph::IsExpired(row.key.table, row.value, latest_time)) {
      return false;
    }
  }
  const Row counter{CounterKey(NameOf(vertex))};
  if (number > 0 && asked(counter)) {
    const uint64_t count = graph::DecodeCount(take(counter.key).value_or("")).value_or(0);
    if (count > number || count + version.doubtful < number) return false;
  }
  return seen.empty();
}

Ledger::Owned Ledger::ByOwner(const Read& read) const {
  const std::string sample = NameOf(0);
  Owned owned;
  for (const Row& row : read.rows) {
    // An edge's name begins with a length.
    const size_t start = std::min(row.key.name.find(sample.front()), row.key.name.size());
    owned[row.key.name.substr(start, sample.size())].push_back(row);
  }
  return owned;
}

std::optional<Ledger::Window> Ledger::Explain(uint32_t vertex, Filter asked, const Read& read,
                                              const std::vector<Row>& seen) {
  const std::string name = NameOf(vertex);
  const std::vector<Version>& versions = vertices_[vertex].versions;
  std::optional<Window> hull;
  uint64_t least = 0;
  for (uint64_t number = versions.size(); number-- > 0;) {
    const Window window = versions[number].window;
    const bool stale = window.until < read.began;
    if (stale && hull) break;
    if (window.from > read.ended || !Matches(vertex, number, asked, seen, read.latest_time))
      continue;
    if (stale) {
      Fail(sim::FailureKind::kLinearizability, "stale-vertex",
           fmt::format("a read shows version {} of {}, which had been replaced before it began",
                       number, name),
           seen);
      return std::nullopt;
    }
    hull = {window.from, hull ? hull->until : window.until};
    least = number;
  }
  if (!hull) {
    Fail(sim::FailureKind::kInvariant, "whole-batches",
         fmt::format("a read shows rows of {} that are not those of any one of its {} batches",
                     name, versions.size() - 1),
         seen);
  }
  Supersede(vertex, least, read.ended);
  return hull;
}

void Ledger::CheckMultiGet(std::span<const uint32_t> asked, graph::Timestamp live_at,
                           const Read& read) {
  Owned owned = ByOwner(read);
  for (const uint32_t vertex : asked) {
    const std::vector<graph::Key> keys = KeysOf(NameNumberOf(vertex));
    const auto wanted = [&](const Row& row) {
      return std::ranges::contains(keys, row.key) &&
             !graph::IsExpired(row.key.table, row.value, live_at);
    };
    Explain(vertex, wanted, read, owned[NameOf(vertex)]);
  }
}

void Ledger::CheckScan(const graph::Selection& selection, const Read& read) {
  const auto admits = [&](const Row& row) { return selection.Admits(row); };
  const auto out_of_order = [&](const Row& left, const Row& right) {
    const auto order =
        std::tie(left.key.name, left.key.code) <=> std::tie(right.key.name, right.key.code);
    return selection.backward ? std::is_lteq(order) : std::is_gteq(order);
  };
  if (!std::ranges::all_of(read.rows, admits) ||
      std::ranges::adjacent_find(read.rows, out_of_order) != read.rows.end()) {
    return Fail(sim::FailureKind::kInvariant, "scan-order",
                "a scan returns rows out of order, twice, or unasked", read.rows);
  }
  Owned owned = ByOwner(read);
  Window common{read.began, read.ended};
  for (uint32_t vertex = 0; vertex < vertices(); ++vertex) {
    if (!selection.codes.Contains(vertices_[vertex].code)) continue;
    const std::optional<Window> window = Explain(vertex, admits, read, owned[NameOf(vertex)]);
    if (!window) return;
    common = {std::max(common.from, window->from), std::min(common.until, window->until)};
  }
  if (common.from <= common.until) return;
  Fail(sim::FailureKind::kLinearizability, "scan-instant",
       fmt::format("a scan of codes {} shows versions that were never current together",
                   selection.codes.ToString()),
       read.rows);
}

void Ledger::Fail(sim::FailureKind kind, std::string check, std::string message,
                  std::span<const Row> rows) {
  sim::Failure failure{kind, std::move(check), std::move(message)};
  for (const Row& row : rows.first(std::min(rows.size(), kRowsReported))) {
    failure.details.push_back(DescribeRow(row));
  }
  failure.seen_by_client = true;
  kernel_.Fail(std::move(failure));
}

}  // namespace faultline::graph_binding
