#pragma once

#include <span>
#include <vector>

#include "sim/check/history.h"
#include "sim/check/kv_model.h"
#include "sim/check/problem.h"

namespace faultline::sim::check {

// Looks for an order of one key's operations, none of them failed, that is close to their order of
// invocation. That is several times cheaper than the search, and enough where few of them overlap.
// It takes linear time, so false proves nothing. Adds what it finds to `order`, if that is given.
bool FindNearbyOrder(const History<KvModel>& history, std::span<const OperationId> ids,
                     std::vector<Placement>* order);

}  // namespace faultline::sim::check
