// The commands that print more than an answer. They throw InputError.
#pragma once

#include <string>

#include "tools/node/host/config.h"
#include "tools/node/host/local_cluster.h"

namespace faultline::node {

// What the operator knows of a node's past. Unless it is lost or never ran, its peers are asked.
struct InitOptions {
  bool new_cluster = false;
  bool lost = false;
  bool never_ran = false;
};

Outcome RunInit(const Config& config, NodeId self, const InitOptions& options);

// Runs until SIGINT or SIGTERM, or until no node is left.
Outcome RunLocal(const LocalOptions& options);

Outcome RunStatus(const Config& config, Duration timeout);

// An empty path asks for no history.
Outcome RunStress(const Config& config, const std::string& history_path);

Outcome RunEcho(const Config& config, size_t bytes);

}  // namespace faultline::node
