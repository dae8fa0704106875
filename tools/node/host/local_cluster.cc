#include "tools/node/host/local_cluster.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "sim/scenario/document.h"
#include "sim/scenario/input_error.h"
#include "storage/posix/file_system.h"
#include "tools/node/host/data_directory.h"
#include "tools/node/host/requests.h"

namespace faultline::node {
namespace {

constexpr Duration kLongestStart = std::chrono::seconds(60);

}  // namespace

LocalCluster::LocalCluster(std::span<const System> systems, LocalOptions options)
    : options_(std::move(options)) {
  const std::string file = std::filesystem::path(options_.directory) / "cluster.toml";
  if (std::error_code absent; !std::filesystem::exists(file, absent)) Create(systems, file);
  config_ = LoadConfig(systems, file);
  if (config_.system->spec.name != sim::FoldWord(options_.system)) {
    throw sim::InputError(file, fmt::format("this cluster runs {}, not {}",
                                            config_.system->spec.name, options_.system));
  }
  children_.resize(config_.servers.size());
}

void LocalCluster::Create(std::span<const System> systems, const std::string& file) {
  std::vector<std::string> addresses(options_.nodes);
  for (std::string& address : addresses) {
    address = sim::QuoteToml(ports_.emplace_back().address().ToString());
  }
  const std::string text =
      fmt::format("system = {}\ncluster.name = \"local-{:016x}\"\ncluster.addresses = [{}]\n{}",
                  sim::QuoteToml(options_.system), posix::PosixFileSystem().UniqueNumber(),
                  fmt::join(addresses, ", "), options_.more);
  const Config config = ParseConfig(systems, text, file);

  std::error_code error;
  std::filesystem::create_directories(options_.directory, error);
  if (error) throw sim::InputError(options_.directory, error.message());
  for (const NodeId server : config.servers) InitDirectory(config, server, /*lost=*/false);
  if (!(std::ofstream(file) << text << std::flush)) throw sim::InputError(file, "cannot write it");
}

std::string LocalCluster::LogOf(NodeId server) const {
  return std::filesystem::path(options_.directory) / fmt::format("{}.log", server);
}

void LocalCluster::Start() {
  for (const NodeId server : config_.servers) {
    std::unique_ptr<Child>& slot = children_[NumberOf(server) - 1];
    if (slot != nullptr && !slot->Ended()) continue;
    slot = std::make_unique<Child>(std::vector<std::string>{options_.program, "serve", config_.file,
                                                            fmt::format("{}", server)},
                                   LogOf(server));
  }
  const Instant deadline = std::chrono::steady_clock::now() + kLongestStart;
  while (std::ranges::contains(AskStatus(config_, std::chrono::seconds(1)), Outcome::kUnknown,
                               &Answer::outcome)) {
    for (const NodeId server : config_.servers) {
      if (!child(server).Ended()) continue;
      throw std::runtime_error(fmt::format("{} ended at once; see {}", server, LogOf(server)));
    }
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("the nodes do not answer; see the logs in " + options_.directory);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace faultline::node
