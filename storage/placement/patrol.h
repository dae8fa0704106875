#pragma once

#include "storage/placement/map.h"
#include "storage/placement/options.h"
#include "storage/placement/survey.h"

namespace faultline::placement {

// Makes every change that the reports call for: to the states of stores, the first allocation, the
// next step of each split, merge and move, and new moves. `next` already has its new version.
void Patrol(Map& next, const Survey& survey, const Options& options);

}  // namespace faultline::placement
