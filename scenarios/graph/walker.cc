#include "scenarios/graph/walker.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <numeric>
#include <utility>

#include <fmt/core.h>

namespace faultline::graph_binding {
namespace {

using graph::Outcome;

constexpr uint64_t kLongestLifeMillis = 1500;
constexpr uint64_t kCompactOneIn = 150;
constexpr uint32_t kReadBackPageRows = 1000;
// A scan takes them in turn while all of them tick, which costs the square of their number.
constexpr uint32_t kMostPartitionsReadBack = 32;

std::vector<uint32_t> Consecutive(uint32_t first, uint32_t count) {
  std::vector<uint32_t> vertices(count);
  std::iota(vertices.begin(), vertices.end(), first);
  return vertices;
}

}  // namespace

Walker::Walker(Env& env, Shared& shared, uint32_t number)
    : env_(env),
      shared_(shared),
      ledger_(shared.ledger),
      first_vertex_(number * kVerticesEach),
      random_(shared.context.kernel().Stream("walker", number)),
      client_(env, shared.options, shared.stores),
      must_load_(number == 0 && shared.hot_vertices < ledger_.vertices()) {
  Think();
}

void Walker::Think() {
  env_.clock().After(shared_.think.Draw(random_), [this] { Act(); });
}

void Walker::Act() {
  if (shared_.context.recovering()) {
    stopped_ = true;
    if (read_back_done_) ReadBack(std::exchange(read_back_done_, {}));
    return;
  }
  began_ = shared_.context.kernel().now();
  const uint32_t cold = ledger_.vertices() - shared_.hot_vertices;
  const auto think = [this] { Think(); };
  if (std::exchange(must_load_, false)) {
    return Write(Consecutive(shared_.hot_vertices, cold), Span::kOwners, think);
  }
  if (random_.Chance(shared_.wide_batches)) {
    return Write(Consecutive(first_vertex_, kVerticesEach), Span::kWide, think);
  }
  const uint64_t choice = random_.Below(5);
  if (choice < 3) {
    const uint32_t count = random_.OneIn(4) ? 2 : 1;
    const auto first = static_cast<uint32_t>(random_.Below(kVerticesEach - count + 1));
    return Write(Consecutive(first_vertex_ + first, count), Span::kOwners, think);
  }
  if (choice == 3) {
    const uint32_t one = DrawVertex();
    return MultiGet({one, (one + 1) % ledger_.vertices()}, think);
  }
  const graph::Selection selection = DrawSelection();
  Scan(selection, static_cast<uint32_t>(random_.Between(1, 8 + cold / 2)), think);
}

void Walker::ReadBack(Task done) {
  read_back_done_ = std::move(done);
  if (!stopped_) return;
  MultiGet(Consecutive(first_vertex_, kVerticesEach),
           [this] { ScanTablesFrom(first_vertex_ == 0 ? 0 : kLedgerTables.size()); });
}

void Walker::ScanTablesFrom(size_t table) {
  if (table == kLedgerTables.size()) return read_back_done_();
  Scan({kLedgerTables[table], kLedgerGraph}, kReadBackPageRows,
       [this, table] { ScanTablesFrom(table + 1); });
}

void Walker::Write(std::vector<uint32_t> vertices, Span span, Task done) {
  const graph::Timestamp now = graph::TimestampOf(env_.clock().WallNow());
  std::vector<graph::Mutation> batch;
  for (const uint32_t vertex : vertices) {
    const graph::Timestamp expiry = random_.OneIn(2) ? now + random_.Below(kLongestLifeMillis) : 0;
    std::ranges::move(ledger_.BeginWrite(vertex, expiry), std::back_inserter(batch));
  }
  for (graph::Mutation& mutation : batch) {
    // The prefix names the vertex, so the same rows go.
    if (span == Span::kWide && mutation.action == graph::Action::kDeletePrefix) {
      mutation.key.code = graph::kEveryOwner;
    }
  }
  if (random_.OneIn(kCompactOneIn)) batch.push_back({graph::Action::kCompact, batch.front().key});
  client_.Write(std::move(batch),
                [this, vertices = std::move(vertices), began = shared_.context.kernel().now(),
                 done = std::move(done)](const graph::Result& result) mutable {
                  const bool applied = Succeeded(result.outcome, Outcome::kSessionExpired);
                  for (const uint32_t vertex : vertices) ledger_.EndWrite(vertex, applied);
                  applied ? Count(true, began) : shared_.context.CountUnanswered();
                  done();
                });
}

void Walker::MultiGet(std::vector<uint32_t> vertices, Task done) {
  std::vector<graph::Key> keys;
  for (const uint32_t vertex : vertices) {
    std::ranges::move(Ledger::KeysOf(ledger_.NameNumberOf(vertex)), std::back_inserter(keys));
  }
  const graph::Timestamp live_at = DrawLiveAt();
  client_.MultiGet(std::move(keys), live_at,
                   [this, vertices = std::move(vertices), live_at, began = ledger_.Now(),
                    done = std::move(done)](graph::Result result) mutable {
                     if (Succeeded(result.outcome, Outcome::kOk)) {
                       ledger_.CheckMultiGet(
                           vertices, live_at,
                           {began, ledger_.Now(), std::move(result.rows), shared_.latest_time()});
                       Count(false, began_);
                     }
                     done();
                   });
}

uint32_t Walker::DrawVertex() {
  const uint32_t among = random_.OneIn(4) ? ledger_.vertices() : shared_.hot_vertices;
  return static_cast<uint32_t>(random_.Below(among));
}

graph::Selection Walker::DrawSelection() {
  using enum graph::Table;
  constexpr std::array kScanned = {kVertex, kOutEdge, kOutEdge, kInEdge, kIndex, kOlap};
  graph::Selection selection{.table = random_.Pick(kScanned), .graph = kLedgerGraph};
  const auto some_vertex = [&] { return ledger_.NameOf(DrawVertex()); };
  const bool of_edges = selection.table == kOutEdge || selection.table == kInEdge;
  const auto start_of = [&](const std::string& name) {
    return of_edges ? graph::EdgePrefix(name) : name;
  };
  if (random_.OneIn(2)) {
    // The partition of one vertex, or that vertex's rows alone.
    const std::string name = some_vertex();
    const graph::Code code = graph::CodeOf(name);
    const auto reach =
        static_cast<int>(random_.OneIn(3) ? 0 : random_.Below(placement::kCodes / 4));
    selection.codes = {
        static_cast<graph::Code>(std::max(code - reach, 0)),
        static_cast<graph::Code>(std::min<int>(code + reach + 1, placement::kCodes))};
    if (reach == 0) selection.prefix = start_of(name);
  }
  for (std::optional<graph::Bound>* bound : {&selection.low, &selection.high}) {
    if (!random_.OneIn(4)) continue;
    std::string name = start_of(some_vertex());
    *bound = {std::move(name), random_.OneIn(2)};
  }
  selection.live_at = DrawLiveAt();
  selection.backward = random_.OneIn(2);
  return selection;
}

void Walker::Scan(const graph::Selection& selection, uint32_t page_rows, Task done) {
  scan_.emplace(selection, page_rows);
  scan_log_.emplace(ledger_, selection);
  scan_done_ = std::move(done);
  partitions_scanned_ = 0;
  NextPage();
}

void Walker::NextPage() {
  scan_log_->OnAsking();
  client_.NextPage(*scan_, [this](graph::Result page) { OnPage(std::move(page)); });
}

void Walker::OnPage(graph::Result page) {
  if (!Succeeded(page.outcome, Outcome::kInterrupted) && page.outcome != Outcome::kInterrupted) {
    return std::exchange(scan_done_, {})();
  }
  if (stopped_ && page.outcome == Outcome::kOk) shared_.read_back_advanced();
  using enum ScanLog::Then;
  const ScanLog::Then then = scan_->midway()     ? kSameInstant
                             : scan_->finished() ? kEnd
                                                 : kNewInstant;
  scan_log_->OnPage(std::move(page), then, shared_.latest_time());
  const bool cut_short = then == kNewInstant && shared_.context.recovering() &&
                         (!stopped_ || ++partitions_scanned_ == kMostPartitionsReadBack);
  if (then == kSameInstant && !shared_.context.recovering() &&
      random_.Chance(shared_.writes_between_pages)) {
    return Write(Consecutive(first_vertex_, kVerticesEach), Span::kOwners, [this] { NextPage(); });
  }
  if (!scan_->finished() && !cut_short) return NextPage();
  Count(false, began_);
  std::exchange(scan_done_, {})();
}

void Walker::Count(bool is_write, Duration began) {
  if (!stopped_) shared_.context.CountAcknowledged(is_write, began);
}

bool Walker::Succeeded(Outcome outcome, Outcome tolerated) {
  if (outcome == Outcome::kOk || outcome == tolerated) return outcome == Outcome::kOk;
  shared_.context.kernel().Fail(
      {.kind = sim::FailureKind::kInvariant,
       .check = "valid-call-refused",
       .message = fmt::format("{} was told {} for a valid call", env_.self(), NameOf(outcome)),
       .seen_by_client = true});
  return false;
}

graph::Timestamp Walker::DrawLiveAt() {
  return random_.OneIn(2) ? graph::TimestampOf(env_.clock().WallNow()) : 0;
}

}  // namespace faultline::graph_binding
