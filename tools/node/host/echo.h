#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "sim/workload/client_workload.h"

namespace faultline::node {

// A client may have no more than this waiting for it.
inline constexpr size_t kMostEchoBytes = size_t{1} << 20;

// Messages that a node sends straight back, which time its connections and event loop alone.
// Clients are spread over the servers, and one that gets no answer moves on to the next.
class EchoWorkload final : public sim::ClientWorkload {
 public:
  EchoWorkload(sim::ClientContext& context, std::vector<NodeId> servers, size_t bytes)
      : ClientWorkload(context), servers_(std::move(servers)), payload_(bytes, '.') {}

  // An echo counts only if it is what was sent, so nothing is left to check.
  std::string Check() override { return ""; }

 private:
  struct Caller;

  std::unique_ptr<Process> MakeClient(Env& env) override;
  void Invoke(const Order& order, Random& random) override;
  void Abandon(uint32_t client) override;
  std::string Judge(uint32_t /*client*/, const sim::Settings& /*step*/) override {
    return "an echo is no step";
  }

  std::vector<NodeId> servers_;
  std::string payload_;
  std::vector<Caller*> callers_;
  uint64_t sent_ = 0;
};

}  // namespace faultline::node
