// What the key-value systems share, given the driver with which the simulator calls each.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/workload/kv_workload.h"
#include "tools/node/host/system.h"

namespace faultline::node {

std::vector<Verb> KvOperations();

// Throws InputError.
std::string_view ParseKey(std::string_view word);

std::unique_ptr<Process> CallKv(Env& env, const sim::KvWorkload::DriverFactory& make_driver,
                                const Request& request, OnAnswer on_answer);

// Of the keys of one stress run.
std::string KeyPrefixOf(uint64_t run);

std::unique_ptr<sim::Workload> StressKv(sim::ClientContext& context,
                                        sim::KvWorkload::DriverFactory make_driver, uint64_t run);

}  // namespace faultline::node
