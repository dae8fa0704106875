// A client that writes its own vertices, and reads and scans everyone's, for the ledger to check.
// It never gives up on a call.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "scenarios/graph/ledger.h"
#include "scenarios/graph/scan_log.h"
#include "sim/run/context.h"
#include "storage/graph/client.h"

namespace faultline::graph_binding {

class Walker {
 public:
  static constexpr uint32_t kVerticesEach = 3;

  struct Shared {
    sim::ClientContext& context;
    const std::vector<NodeId>& stores;
    graph::ClientOptions options;
    sim::DurationDistribution think;
    Probability wide_batches;
    Probability writes_between_pages;
    Ledger ledger;
    // The walkers' own. The ledger's others are cold: no later write hides their loss.
    uint32_t hot_vertices;
    // As Ledger::Read::latest_time.
    std::function<graph::Timestamp()> latest_time;
    // Told of each page of the final scans.
    Task read_back_advanced;
  };

  // Walkers count from 0. It starts at once, and stops when recovery begins.
  Walker(Env& env, Shared& shared, uint32_t number);

  // Reads its own vertices, after any call that is under way. The first walker also scans every
  // table.
  void ReadBack(Task done);

  void OnMessage(NodeId from, std::string_view bytes) { client_.OnMessage(from, bytes); }

 private:
  // A wide batch has a part for every partition, whether or not it holds one of the vertices.
  enum class Span { kOwners, kWide };

  void Think();
  void Act();
  void Write(std::vector<uint32_t> vertices, Span span, Task done);
  void MultiGet(std::vector<uint32_t> vertices, Task done);
  uint32_t DrawVertex();
  graph::Selection DrawSelection();
  void ScanTablesFrom(size_t table);
  void Scan(const graph::Selection& selection, uint32_t page_rows, Task done);
  void NextPage();
  void OnPage(graph::Result page);
  void Count(bool is_write, Duration began);
  // Whether it is kOk, after reporting any outcome that no valid call can have.
  bool Succeeded(graph::Outcome outcome, graph::Outcome tolerated);
  graph::Timestamp DrawLiveAt();

  Env& env_;
  Shared& shared_;
  Ledger& ledger_;
  const uint32_t first_vertex_;
  Random random_;
  graph::Client client_;

  Duration began_{};
  std::optional<graph::Scan> scan_;
  std::optional<ScanLog> scan_log_;
  Task scan_done_;
  uint32_t partitions_scanned_ = 0;
  bool must_load_;
  bool stopped_ = false;
  Task read_back_done_;
};

}  // namespace faultline::graph_binding
