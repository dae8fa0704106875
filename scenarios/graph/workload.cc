#include "scenarios/graph/workload.h"

#include <algorithm>
#include <utility>

#include "scenarios/graph/caretaker.h"
#include "scenarios/graph/kv_driver.h"
#include "scenarios/graph/options.h"

namespace faultline::graph_binding {
namespace {

struct DriverWithWalker final : KvDriver {
  using KvDriver::KvDriver;

  void OnMessage(NodeId from, std::string_view bytes) override {
    KvDriver::OnMessage(from, bytes);
    if (walker) walker->OnMessage(from, bytes);
    if (caretaker) caretaker->OnMessage(from, bytes);
  }

  std::optional<Walker> walker;
  std::optional<Caretaker> caretaker;
};

uint32_t HotVerticesOf(const sim::Settings& settings) {
  const int64_t walkers =
      std::min(settings.Integer("workload.walkers"), settings.Integer("workload.clients"));
  return static_cast<uint32_t>(walkers) * Walker::kVerticesEach;
}

uint32_t ColdVerticesOf(const sim::Settings& settings) {
  return static_cast<uint32_t>(settings.Integer("workload.cold_vertices"));
}

}  // namespace

// clang-format off
void GraphWorkload::Declare(sim::Vocabulary& system) {
  sim::KvWorkload::Declare(system);
  system.AddKeys({
      {.name = "workload.walkers",
       .summary = "How many of the clients also write batches of vertices and edges, and scan.",
       .fallback = {"2"}, .swarm = {"1..4"}, .max = 1000},
      {.name = "workload.cold_vertices",
       .summary = "Vertices that the first walker writes once, in one batch, and that are then only "
                  "read.",
       .fallback = {"0"}, .swarm = {"0", "4..16", "16..48"}, .max = 4000},
      {.name = "workload.walker_think", .type = sim::ValueType::kDuration,
       .summary = "A walker's pause between calls.",
       .fallback = {"0ms..200ms"}, .swarm = {"0ms..60ms", "0ms..200ms"},
       .draw = sim::Draw::kEachUse},
      {.name = "workload.wide_batches", .type = sim::ValueType::kProbability,
       .summary = "The chance that a walker's call is a batch for all its vertices, with a part for "
                  "every partition.",
       .fallback = {"0"}, .swarm = {"0.2..0.7", "0"}},
      {.name = "workload.writes_between_pages", .type = sim::ValueType::kProbability,
       .summary = "The chance that a walker replaces its vertices before it asks for more of a "
                  "partition's scan.",
       .fallback = {"0"}, .swarm = {"0.2..1", "0"}},
      {.name = "workload.caretaker", .type = sim::ValueType::kFlag,
       .summary = "The first client also activates stores, and freezes and thaws a graph.",
       .fallback = {"false"}},
  });
  sim::Key& value_bytes = system.key("workload.value_bytes");
  value_bytes.max = graph::kMaxValueBytes / 2;
  value_bytes.swarm = {"0", "0", "0", "16..200"};
  system.key("workload.keys").swarm = {"1..3", "2..8", "8..32"};
  system.key("workload.think").swarm = {"0ms..60ms", "0ms..200ms"};
  // A cluster takes two elections to start: the driver's, and then the partitions'.
  system.key("workload.timeout").fallback = {"5s"};
}
// clang-format on

GraphWorkload::GraphWorkload(sim::ClientContext& context, const std::vector<NodeId>& stores,
                             std::function<graph::Timestamp()> latest_time, std::string key_prefix,
                             uint64_t first_vertex_name)
    : shared_{context,
              stores,
              ClientOptionsOf(context.settings()),
              context.settings().Distribution("workload.walker_think"),
              context.settings().Chance("workload.wide_batches"),
              context.settings().Chance("workload.writes_between_pages"),
              Ledger(context.kernel(),
                     HotVerticesOf(context.settings()) + ColdVerticesOf(context.settings()),
                     first_vertex_name),
              HotVerticesOf(context.settings()),
              std::move(latest_time)},
      keys_(
          context, [this](Env& env, sim::KvCaller& caller) { return MakeDriver(env, caller); },
          std::move(key_prefix)),
      wants_caretaker_(context.settings().Flag("workload.caretaker")) {}

std::unique_ptr<sim::KvDriver> GraphWorkload::MakeDriver(Env& env, sim::KvCaller& caller) {
  auto driver = std::make_unique<DriverWithWalker>(env, shared_.options, shared_.stores, caller);
  const auto number = static_cast<uint32_t>(walkers_.size());
  if (number * Walker::kVerticesEach < shared_.hot_vertices) {
    walkers_.push_back(&driver->walker.emplace(env, shared_, number));
  }
  if (std::exchange(wants_caretaker_, false)) {
    driver->caretaker.emplace(env, shared_.context, shared_.options, shared_.stores);
  }
  return driver;
}

void GraphWorkload::ReadBack(Task advanced, Task done) {
  shared_.read_back_advanced = std::move(advanced);
  read_back_done_ = std::move(done);
  readers_left_ = walkers_.size() + 1;
  const auto one_less = [this] {
    if (--readers_left_ == 0) read_back_done_();
  };
  for (Walker* walker : walkers_) walker->ReadBack(one_less);
  keys_.ReadBack([this] { shared_.read_back_advanced(); }, one_less);
}

}  // namespace faultline::graph_binding
