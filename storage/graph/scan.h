// Where a scan has got to. It visits partitions one after another, in order of code or against it.
// Within one, rows come in order of name, and all its pages show one instant.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "storage/graph/protocol.h"

namespace faultline::graph {

// A copy is a position from which to resume, through any client.
class Scan {
 public:
  static constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();

  explicit Scan(Selection selection, uint32_t page_rows = 256, uint64_t limit = kNoLimit);

  bool finished() const { return stretches_.empty() || rows_left_ == 0; }
  // Whether the next page belongs to the same instant as the last.
  bool midway() const { return cursor_ != 0; }

 private:
  friend class Client;

  // Codes of which the rows beyond `after` are yet to come.
  struct Stretch {
    CodeRange codes;
    std::optional<Key> after;
  };

  Code NextCode() const;
  // Leaves for later what lies outside the partition that owns NextCode(), and returns the rest.
  CodeRange ConfineTo(CodeRange partition);
  ScanCall NextCall() const;
  void OnPage(NodeId from, PartitionId partition, const Reply& page);

  Selection selection_;
  uint32_t page_rows_;
  uint64_t rows_left_;
  // The next is last.
  std::vector<Stretch> stretches_;

  uint64_t cursor_ = 0;
  NodeId store_ = NodeId::kNone;
  PartitionId partition_ = placement::kNoPartition;
};

}  // namespace faultline::graph
