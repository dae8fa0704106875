#pragma once

#include <cstddef>
#include <span>

#include <absl/container/inlined_vector.h>

#include "core/env/codec.h"
#include "core/env/recycle.h"
#include "storage/plog/interfaces.h"

namespace faultline::entity {

// Copies of records with their values, on their way to or from the disk queue.
class RecordList {
 public:
  void Add(plog::EntityId entity, const paxos::Record& record) {
    records_.push_back({entity, record});
    values_.Put(record.value);
  }

  // Points each record at its value. They are valid until the next change.
  std::span<const plog::EntityRecord> Seal() {
    Reader in(values_.bytes());
    for (plog::EntityRecord& stored : records_) FAULTLINE_ASSERT(in.Get(stored.record.value));
    return records_;
  }
  std::span<const plog::EntityRecord> sealed() const { return records_; }

  void Clear() {
    records_.resize(0);  // Unlike clear, it keeps the memory.
    Recycle(values_);
  }

  bool empty() const { return records_.empty(); }
  size_t size() const { return records_.size(); }
  size_t bytes() const { return values_.size(); }

 private:
  // Loading an entity seldom reads more than two.
  absl::InlinedVector<plog::EntityRecord, 2> records_;
  Writer values_;
};

}  // namespace faultline::entity
