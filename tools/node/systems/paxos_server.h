// A node of paxos-cards or paxos-kv, whichever the config names.
#pragma once

#include <memory>
#include <string>

#include "tools/node/host/system.h"

namespace faultline::node {

// Its actions are describe, evict and copy, in that order.
std::unique_ptr<Server> ServePaxos(Env& env, const Config& config);

absl::Status MarkPaxosLost(FileSystem& files, const std::string& directory, const Config& config);

}  // namespace faultline::node
