#include "sim/shrink/evidence.h"

#include <algorithm>

#include "sim/search/seed_workers.h"

namespace faultline::sim {
namespace {

class ProbeLog final : public TraceSink {
 public:
  void Record(const TraceRecord& record) override {
    if (record.kind == TraceKind::kProbe) hits.Put(record.label, record.at);
  }

  Writer hits;
};

}  // namespace

std::optional<Duration> Evidence::FiredAt(const std::string& fault_id) const {
  if (!decided) return std::nullopt;
  const auto fault = std::ranges::find(decided->faults, fault_id, &FaultTable::id);
  if (fault == decided->faults.end()) return std::nullopt;
  return fault->values.Time("at");
}

Evidence Observe(const Catalog& catalog, const Scenario& scenario, uint64_t seed,
                 SeedOptions options) {
  const SeedAnswer answer = RunInWorker([&] {
    ProbeLog log;
    Writer out;
    options.trace = &log;
    options.after = [&](const Simulation& run) { out.Put(FormatScenario(run.Decided())); };
    RunResult result = RunSeed(catalog, scenario, seed, options);
    out.PutRaw(log.hits.bytes());
    return SeedAnswer{std::move(result), std::string(out.bytes())};
  });
  Evidence evidence{answer.result};
  Reader reader(answer.attachment);
  std::string_view text;
  if (!reader.Get(text)) return evidence;

  evidence.decided = catalog.Parse(text, scenario.source);
  std::string_view probe;
  for (Duration at{}; reader.Get(probe, at);) evidence.hits.push_back({std::string(probe), at});
  return evidence;
}

}  // namespace faultline::sim
