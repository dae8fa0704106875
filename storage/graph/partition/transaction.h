// The changes of one command, which it can read back, and which are then written as one batch.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "storage/graph/partition/rows.h"

namespace faultline::graph {

// Added up over the rows, in any order, it stands for a partition's content.
uint64_t DigestOf(const Key& key, std::string_view value);

class Transaction {
 public:
  explicit Transaction(rocks::Database& db) : db_(db) {}

  // Without this transaction's changes.
  View before() const { return {db_}; }

  absl::StatusOr<std::optional<std::string>> Get(const Key& key);
  void Put(const Key& key, std::string value) { written_[key].value = std::move(value); }
  void Delete(const Key& key) { written_[key].value.reset(); }
  absl::Status DeleteAll(const Selection& selection);
  void Discard() { written_.clear(); }
  bool empty() const { return written_.empty(); }

  // What it adds to the digest. It reads every row that it replaces.
  absl::StatusOr<uint64_t> DigestChange();
  absl::Status Commit();

 private:
  struct Written {
    std::optional<std::string> value;
    // The digest of the row that it replaces, if that was met on the way.
    std::optional<uint64_t> replaced;
  };

  absl::StatusOr<const std::optional<std::string>*> Stored(const Key& key);

  rocks::Database& db_;
  std::map<Key, std::optional<std::string>> read_;
  std::map<Key, Written> written_;
};

}  // namespace faultline::graph
