#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "sim/check/history.h"
#include "sim/check/keys.h"
#include "sim/check/kv_model.h"
#include "sim/check/kv_problem.h"
#include "sim/check/opaque_problem.h"
#include "sim/check/reordering.h"
#include "sim/check/verdict.h"

namespace faultline::sim {
namespace check {

// Replays the completed operations in order of invocation, which respects real time and costs next
// to nothing. Returns the keys that this does not explain, and places the operations of the rest.
template <SequentialModel Model>
std::vector<KeyOperations> KeysToSearch(const History<Model>& history,
                                        std::vector<Placement>* placements) {
  struct Replay {
    typename Model::State state{};
    uint32_t index_to_search = kNone;
  };
  absl::flat_hash_map<uint32_t, uint32_t> replay_of_key;
  std::vector<Replay> replays;
  std::vector<uint32_t> replay_of(history.size(), kNone);
  std::vector<KeyOperations> keys;
  for (OperationId id = 0; id < history.size(); ++id) {
    const Operation<Model>& operation = history[id];
    if (operation.outcome == OperationOutcome::kFailed) continue;
    const auto [entry, is_new] = replay_of_key.try_emplace(operation.key, replays.size());
    Replay& replay = is_new ? replays.emplace_back() : replays[entry->second];
    replay_of[id] = entry->second;
    if (replay.index_to_search == kNone && operation.outcome == OperationOutcome::kCompleted &&
        !Model::Step(replay.state, operation.input, &operation.output)) {
      replay.index_to_search = static_cast<uint32_t>(keys.size());
      keys.push_back({operation.key, {}});
    }
  }
  for (OperationId id = 0; id < history.size() && (!keys.empty() || placements != nullptr); ++id) {
    if (replay_of[id] == kNone) continue;
    if (const uint32_t index = replays[replay_of[id]].index_to_search; index != kNone) {
      keys[index].ids.push_back(id);
    } else if (placements != nullptr && history[id].outcome == OperationOutcome::kCompleted) {
      placements->push_back({history[id].invoked_position, id});
    }
  }
  return keys;
}

}  // namespace check

// Could each operation have taken effect at one instant between its invocation and its return?
// Keys are independent. `describe` names an operation in the reason.
template <SequentialModel Model>
Verdict CheckLinearizable(const History<Model>& history, const CheckLimits& limits,
                          const check::Describer& describe) {
  const auto reduce = [&](std::span<const OperationId> ids,
                          [[maybe_unused]] std::vector<check::Placement>* settled) {
    if constexpr (std::same_as<Model, KvModel>) {
      return check::MakeKvProblem(history, ids, settled);
    } else {
      return check::MakeOpaqueProblem(history, ids);
    }
  };
  std::vector<check::Placement> placements;
  std::vector<check::Placement>* const order = limits.wants_order ? &placements : nullptr;
  std::vector<check::KeyOperations> keys = check::KeysToSearch(history, order);
  if constexpr (std::same_as<Model, KvModel>) {
    std::erase_if(keys, [&](const check::KeyOperations& key) {
      return !limits.always_searches && check::FindNearbyOrder(history, key.ids, order);
    });
  }
  return check::CheckKeys(keys, std::move(placements), reduce, describe, limits);
}

template <SequentialModel Model>
Verdict CheckLinearizable(const History<Model>& history, const CheckLimits& limits = {}) {
  return CheckLinearizable(history, limits, [&](OperationId id) { return Describe(history, id); });
}

}  // namespace faultline::sim
