#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include <absl/functional/any_invocable.h>

#include "storage/entity/entity_cache.h"
#include "storage/entity/node.h"

namespace faultline::entity {

// Copies whole entities between replicas, in pages. A replica receives one at a time, and gives one
// to each peer. Only where there is a database.
class Transfers {
 public:
  // Told whether the copy replaced the replica's own, which it does unless that is newer. It is not
  // called if the peer stops answering.
  using OnEnd = absl::AnyInvocable<void(bool replaced)>;

  Transfers(Node& node, EntityCache& cache) : node_(node), cache_(cache) {}

  // False if it is receiving another.
  bool Begin(EntityId id, Acceptor from, OnEnd on_end = nullptr);

  // Each reads its frame, and returns false if that is malformed.
  bool OnExpired(Acceptor from, Reader& in);
  bool OnPageRequest(Acceptor from, Reader& in);
  bool OnPage(Acceptor from, Reader& in);

  void Upkeep();

 private:
  // Names a transfer, and a place in its image.
  struct Cursor {
    EntityId entity = 0;
    uint64_t transfer_id = 0;
    uint64_t offset = 0;
  };

  // All the pages of a transfer come from one image, taken when it began.
  struct Image {
    uint64_t transfer_id = 0;
    Entry entry;
    paxos::ValueId value_id;
    std::string bytes;
    uint32_t idle_upkeeps = 0;
  };

  struct Download {
    Acceptor from = 0;
    EntityId entity = 0;
    Image image;
    OnEnd on_end;
    bool complete = false;
  };

  void RequestPage();
  void Install();

  Node& node_;
  EntityCache& cache_;
  std::array<std::optional<Image>, paxos::kMaxAcceptors> uploads_;
  std::optional<Download> download_;
};

}  // namespace faultline::entity
