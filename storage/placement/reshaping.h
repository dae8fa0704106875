// Splits and merges, as the driver sees them through. Each map already has its new version.
#pragma once

#include "storage/placement/protocol.h"
#include "storage/placement/survey.h"

namespace faultline::placement {

// As Order::Kind describes them.
Ruling Split(Code code, Map& map);
Ruling Merge(Code code, Map& map);

// Each takes the next step, if the partition has that part and the reports allow it.
void AdvanceSplit(Map& map, Partition& source, const Survey& survey);
void AdvanceMerge(Map& map, Partition& heir, const Survey& survey);

}  // namespace faultline::placement
