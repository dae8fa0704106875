#include "storage/logdb/appender.h"

#include <algorithm>
#include <array>
#include <utility>

namespace faultline::logdb {
namespace {

// A larger batch is written in pieces, and a larger payload is not copied.
constexpr size_t kMaxBufferedBytes = size_t{512} << 10;

// A sync costs less when it does not grow the file, so zeros are written ahead: half as many as
// the file holds, up to a limit. For a large batch, writing everything twice would cost more.
constexpr size_t kMaxBytesAhead = size_t{256} << 10;
constexpr size_t kLargeBatchBytes = size_t{48} << 10;
constexpr size_t kAllocationUnit = 512;
constexpr std::array<char, size_t{16} << 10> kZeroRun{};

uint64_t SizeToAllocate(uint64_t needed) {
  const uint64_t size = needed + std::min<uint64_t>(needed / 2, kMaxBytesAhead);
  return (size / kAllocationUnit + 1) * kAllocationUnit;
}

void PutZeros(Writer& out, uint64_t count) {
  while (count > 0) {
    const size_t step = std::min<uint64_t>(count, kZeroRun.size());
    out.PutRaw({kZeroRun.data(), step});
    count -= step;
  }
}

}  // namespace

Appender::Appender(std::unique_ptr<Segment> segment, const Options& options)
    : segment_(std::move(segment)), options_(options) {
  for (Tail* tail : {&records_, &slots_}) segment_->header().Encode(tail->kind, tail->pending);
}

absl::Status Appender::Append(uint64_t index, std::span<const Entry> entries) {
  FAULTLINE_ASSERT(segment_->SlotOf(index) == slots_.written + slots_.pending.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    const uint64_t offset = records_.written + records_.pending.size();
    const Identifier id = Identifier::Of(segment_->seed(), index + i, offset, entries[i], i == 0);
    id.PutSlot(slots_.pending);
    FAULTLINE_RETURN_IF_ERROR(PutRecord(id, entries[i].payload));
    if (i + 1 == entries.size()) last_ = id;
  }
  FAULTLINE_RETURN_IF_ERROR(Commit(records_));
  return Commit(slots_);
}

absl::Status Appender::Finish() { return last_ ? segment_->TrimAfter(*last_) : absl::OkStatus(); }

absl::Status Appender::PutRecord(const Identifier& id, std::string_view payload) {
  id.PutHeader(records_.pending);
  if (records_.pending.size() + payload.size() > kMaxBufferedBytes) [[unlikely]] {
    FAULTLINE_RETURN_IF_ERROR(WriteEarly(records_.pending.bytes()));
    records_.pending.Clear();
    if (payload.size() > kMaxBufferedBytes) return WriteEarly(payload);
  }
  records_.pending.PutRaw(payload);
  return absl::OkStatus();
}

absl::Status Appender::WriteEarly(std::string_view bytes) {
  const uint64_t offset = std::exchange(records_.written, records_.written + bytes.size());
  return segment_->Write(FileKind::kLog, offset, bytes);
}

absl::Status Appender::Commit(Tail& tail) {
  const uint64_t end = tail.written + tail.pending.size();
  const bool uncached = tail.pending.size() >= options_.uncached_bytes;
  if (end > tail.allocated && tail.pending.size() < kLargeBatchBytes) {
    const uint64_t limit = std::max(end, options_.segment_bytes);
    tail.allocated = std::min(SizeToAllocate(end), limit);
    PutZeros(tail.pending, tail.allocated - end);
  }
  const std::string_view bytes = tail.pending.bytes();
  FAULTLINE_RETURN_IF_ERROR(uncached ? segment_->WriteLast(tail.kind, tail.written, bytes)
                                     : segment_->Write(tail.kind, tail.written, bytes));
  tail.written = end;
  tail.pending.Clear();
  return segment_->Sync(tail.kind);
}

}  // namespace faultline::logdb
