// What stores say to each other beside Raft, and the network as a store's replicas see it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/env/env.h"
#include "storage/graph/partition/commands.h"

namespace faultline::graph {

inline constexpr uint8_t kPeerWireVersion = 0xc2;
inline constexpr std::string_view kExportRequestLabel = "export-request";
inline constexpr std::string_view kExportLabel = "export";

// Raft messages of several groups.
struct Bundle {
  static auto Fields(auto& self) { return std::tie(self.messages); }

  std::vector<std::string> messages;
};

// From the leader of an heir to any shard of its source.
struct ExportRequest {
  static auto Fields(auto& self) { return std::tie(self.source, self.heir, self.after); }

  PartitionId source = placement::kNoPartition;
  PartitionId heir = placement::kNoPartition;
  std::optional<Key> after;
};

struct Export {
  static auto Fields(auto& self) { return std::tie(self.source, self.heir, self.import); }

  PartitionId source = placement::kNoPartition;
  PartitionId heir = placement::kNoPartition;
  Import import;
};

using PeerMessage = std::variant<Bundle, ExportRequest, Export>;
std::string EncodePeerMessage(const PeerMessage& message);
std::optional<PeerMessage> DecodePeerMessage(std::string_view bytes);

class Transport final : public Network {
 public:
  // What the store sends to itself goes to `self`, later.
  Transport(Env& env, Process& self) : env_(env), self_(self) {}

  void Send(NodeId to, std::string_view label, std::string_view bytes) override;

  // Messages with this label that are sent during `work` leave after it, as one for each store.
  void Coalesce(std::string_view label, absl::FunctionRef<void()> work);

 private:
  Env& env_;
  Process& self_;
  std::string_view held_label_;
  std::map<NodeId, Bundle> held_;
};

}  // namespace faultline::graph
