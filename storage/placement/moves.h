// Moving shards between stores. Each map already has its new version.
#pragma once

#include "storage/placement/options.h"
#include "storage/placement/protocol.h"
#include "storage/placement/survey.h"

namespace faultline::placement {

// The one that an operator asks for.
Ruling Move(const Order& order, Map& map);
// Those that take shards off dead and exiting stores, and those that balance.
void StartMoves(Map& map, const Survey& survey, const Options& options);

// Takes the next step, if the partition is moving and the reports allow it.
void AdvanceMove(const Map& map, Partition& partition, const Survey& survey);

}  // namespace faultline::placement
