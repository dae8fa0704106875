#pragma once

#include "sim/scenario/key.h"
#include "sim/scenario/settings.h"
#include "sim/workload/kv_workload.h"

namespace faultline::paxos_binding {

// The drivers' own option.
sim::Key CasKey();

// They make the key-value workload's calls through the store's own client.
sim::KvWorkload::DriverFactory KvDriversOf(const sim::Settings& settings);

}  // namespace faultline::paxos_binding
