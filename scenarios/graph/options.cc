#include "scenarios/graph/options.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/logdb/options.h"
#include "scenarios/raft_kv/options.h"

namespace faultline::graph_binding {
namespace {

constexpr size_t kDrivers = 3;

// The swarm draws from all the values, and the last is the default.
sim::Key Amount(const std::string& name, std::string summary, std::vector<std::string> values,
                int64_t max = int64_t{1} << 28) {
  return {.name = "options." + name,
          .summary = std::move(summary),
          .fallback = {values.back()},
          .swarm = std::move(values),
          .min = 1,
          .max = max};
}

sim::Key Span(const std::string& name, std::string summary, std::vector<std::string> values) {
  sim::Key key = Amount(name, std::move(summary), std::move(values), sim::kMaxDuration.count());
  key.type = sim::ValueType::kDuration;
  key.min = Duration(std::chrono::milliseconds(1)).count();
  return key;
}

}  // namespace

// clang-format off
void DeclareOptions(sim::Vocabulary& system) {
  std::vector<sim::Key> raft = scenarios::RaftKvOptionKeys();
  std::erase_if(raft, [](const sim::Key& key) { return !key.name.starts_with("options.raft."); });
  system.AddKeys(raft);
  system.AddKeys(logdb_model::OptionKeys());
  system.AddKeys({
      {.name = "options.leader_of", .type = sim::ValueType::kWord,
       .summary = "Whose leader a fault's \"leader\" is: that of the partition with key 0, or of "
                  "the placement driver.",
       .fallback = {"key-0"}, .swarm = {"key-0", "key-0", "placement"},
       .words = {"key-0", "placement"}},
      Amount("placement.partitions", "Partitions at the start.",
             {"1", "1..3", "2..6", "2..16", "4"}, placement::kMaxPartitions),
      Amount("placement.replicas", "Shards of each partition, if there are so many stores.",
             {"1", "5", "3", "3", "3", "3", "3", "3"}, raft::kMaxMembers),
      Span("placement.heartbeat_interval", "Between a healthy store's heartbeats to the driver.",
           {"100ms..400ms", "400ms"}),
      Span("placement.time_to_live", "A store that is silent so long is offline.",
           {"700ms..2s", "2s"}),
      Span("placement.replace_after", "A store that is offline so long has its shards replaced.",
           {"1ms..2s", "2s"}),
      Amount("placement.max_moves", "Moves under way, beyond which the driver starts no more.",
             {"2..4", "8"}),
      {.name = "options.placement.activate_stores", .type = sim::ValueType::kFlag,
       .summary = "Whether a new store is up without an operator's order.", .fallback = {"true"}},
      Amount("graph.disk_queues", "Queues for a store's logs, and as many for its databases.",
             {"4..16", "16"}, 256),
      Amount("graph.rows_per_entry", "The most rows in one entry of a split or an expiry.",
             {"2..8", "8..40", "2000"}),
      Amount("graph.max_sessions", "Clients that a partition remembers.", {"2..8", "4096", "4096"}),
      Span("graph.expiry_interval", "Between a leader's searches for expired elements.",
           {"300ms..2s", "2s"}),
      Span("graph.cursor_lifetime", "How long a scan may pause between pages.",
           {"20ms..500ms", "10s"}),
      Span("graph.leader_wait", "How long a request waits for its partition to have a leader.",
           {"1ms..300ms", "300ms"}),
      Span("graph.attempt_timeout", "How long a client waits for a store before it tries the next.",
           {"100ms..200ms", "400ms"}),
      Amount("rocks.flush_bytes", "Bytes written to a database's memory before it is flushed.",
             {"2000..8000", "8000..40000", "16777216"}),
      Amount("rocks.compaction_trigger", "Flushed tables in a family that call for a compaction.",
             {"2", "2..8", "4"}, 1000),
      Amount("rocks.table_bytes", "The size of a compacted table. Level 1 holds four.",
             {"50..200", "200..1000", "67108864"}),
      Amount("rocks.block_bytes", "The size of a table's blocks.", {"16..64", "64..512", "4096"}),
      Amount("rocks.restart_interval", "Keys in a block between those that are stored whole.",
             {"1..4", "16"}),
      Amount("rocks.filter_bits", "Bits for each key in a table's Bloom filter, or 0 for none.",
             {"0", "0", "10"}, 100),
  });
  system.key("options.rocks.filter_bits").min = 0;
  // The swarm's are short, so that a run sees them pass.
  const graph::ServerOptions real;
  for (const auto& [name, time] : {
           std::pair("options.placement.heartbeat_interval", real.placement.heartbeat_interval),
           {"options.placement.time_to_live", real.placement.time_to_live},
           {"options.placement.replace_after", real.placement.replace_after},
           {"options.graph.expiry_interval", real.expiry_interval}}) {
    system.key(name).fallback = {FormatDuration(time)};
  }
}
// clang-format on

graph::ServerOptions ServerOptionsOf(const sim::Settings& settings) {
  const auto amount = [&](const std::string& name) {
    return static_cast<uint32_t>(settings.Integer("options." + name));
  };
  const auto span = [&](const std::string& name) { return settings.Time("options." + name); };
  const kv::ServerOptions raft = scenarios::ServerOptionsOf(settings);
  std::vector<NodeId> drivers = raft.replica.raft.founders.voters;
  const auto stores = static_cast<uint32_t>(drivers.size());
  drivers.resize(std::min(drivers.size(), kDrivers));
  return {
      .drivers = std::move(drivers),
      .placement = {.partitions = amount("placement.partitions"),
                    .replicas = amount("placement.replicas"),
                    .min_stores = std::min(amount("placement.replicas"), stores),
                    .activate_stores = settings.Flag("options.placement.activate_stores"),
                    .heartbeat_interval = span("placement.heartbeat_interval"),
                    .time_to_live = span("placement.time_to_live"),
                    .replace_after = span("placement.replace_after"),
                    .max_moves = amount("placement.max_moves")},
      .replica = raft.replica,
      .engine = {.rocks = {.block_bytes = amount("rocks.block_bytes"),
                           .restart_interval = static_cast<int>(amount("rocks.restart_interval")),
                           .filter_bits = static_cast<int>(amount("rocks.filter_bits")),
                           .compaction_trigger =
                               static_cast<int>(amount("rocks.compaction_trigger")),
                           .table_bytes = amount("rocks.table_bytes"),
                           .block_cache_bytes = 0},
                 .flush_bytes = amount("rocks.flush_bytes"),
                 .audit = true},
      .disk_queues = amount("graph.disk_queues"),
      .leader_wait = span("graph.leader_wait"),
      .cursor_lifetime = span("graph.cursor_lifetime"),
      .expiry_interval = span("graph.expiry_interval"),
      .rows_per_entry = amount("graph.rows_per_entry"),
      .max_sessions = amount("graph.max_sessions"),
      .local_reads = raft.local_reads};
}

graph::ClientOptions ClientOptionsOf(const sim::Settings& settings) {
  return {.attempt_timeout = settings.Time("options.graph.attempt_timeout")};
}

}  // namespace faultline::graph_binding
