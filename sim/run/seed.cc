#include "sim/run/seed.h"

#include <ctime>

#include "sim/run/bypass.h"
#include "sim/run/crash_guard.h"

namespace faultline::sim {
namespace {

// Kept, because destroying it could crash again.
Simulation* wreck = nullptr;

bool blind_to_threads = false;

}  // namespace

RunResult RunSeed(const Catalog& catalog, const Scenario& scenario, uint64_t seed,
                  const SeedOptions& options) {
  const std::clock_t started = std::clock();
  const SystemSpec& spec = catalog.SystemOf(scenario);
  const bool had_thread = ProcessHasStartedThread();
  auto simulation = std::make_unique<Simulation>(spec, scenario, seed, options.trace);
  if (options.before) options.before(*simulation);

  std::optional<Failure> death =
      RunGuarded(&simulation->kernel().events(), [&] { simulation->Run(); });
  if (!spec.allows_threads && !had_thread && ProcessHasStartedThread()) {
    simulation->kernel().Fail(ThreadFailure());
  }
  // Checks have limits of their own, and may take longer than any event should.
  if (!death) death = RunGuarded(nullptr, [&] { simulation->Check(); });
  if (death) simulation->kernel().Fail(*death);
  blind_to_threads |= !spec.allows_threads && ProcessHasStartedThread();

  // First, since `after` may throw.
  if (death) wreck = simulation.release();
  const Simulation& ended = death ? *wreck : *simulation;
  RunResult result = ended.Result();
  if (options.after) options.after(ended);
  simulation.reset();
  static_assert(CLOCKS_PER_SEC == 1'000'000);
  result.counts.cpu_micros = std::clock() - started;
  return result;
}

bool ProcessIsTainted() { return wreck != nullptr || blind_to_threads; }

}  // namespace faultline::sim
