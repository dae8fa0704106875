#include "core/raft/log.h"

#include <algorithm>
#include <utility>

#include "core/env/prefetch.h"

namespace faultline::raft {

Log::Log(EntryId base) : base_(base), stored_(base.index), issued_(base.index) {}

std::optional<LogIndex> Log::LastPossibleMatch(EntryId id) const {
  if (id.index < base_.index || id.term < base_.term) return std::nullopt;
  const auto count = static_cast<ptrdiff_t>(std::min(id.index, last_index()) - base_.index);
  const auto later =
      std::ranges::upper_bound(slots_.begin(), slots_.begin() + count, id.term, {}, &Slot::term);
  return base_.index + (later - slots_.begin());
}

uint64_t Log::BytesBetween(LogIndex after, LogIndex through) const {
  after = std::max(after, base_.index);
  if (through <= after) return 0;
  const Slot& first = SlotAt(after + 1);
  return first.size + SlotAt(through).total - first.total;
}

void Log::Append(const Entry& entry) {
  FAULTLINE_ASSERT(entry.term >= (slots_.empty() ? base_.term : slots_.back().term));
  const uint64_t before = slots_.empty() ? 0 : slots_.back().total;
  const auto size = static_cast<uint32_t>(entry.payload.size());
  const char* payload = payloads_.Keep(last_index() + 1, entry.payload);
  slots_.emplace_back(entry.term, payload, size, entry.kind, /*damaged=*/false, before + size);
  PrefetchAhead(&slots_.back(), sizeof(Slot));
  if (entry.kind == EntryKind::kConfiguration) configurations_.push_back(last_index());
}

void Log::AppendDamaged(Term term, EntryKind kind) {
  Append({term, kind, {}});
  slots_.back().damaged = true;
  damaged_.push_back(last_index());
}

void Log::Mend(LogIndex index, std::string_view payload) {
  FAULTLINE_ASSERT(IsDamaged(index));
  Slot& slot = slots_[index - base_.index - 1];
  slot.payload = payloads_.Keep(index, payload);
  slot.size = static_cast<uint32_t>(payload.size());
  slot.damaged = false;
  damaged_.erase(std::ranges::lower_bound(damaged_, index));
  mended_.insert(std::ranges::lower_bound(mended_, index), index);
  reshaped_ = true;
}

void Log::TruncateFrom(LogIndex index) {
  FAULTLINE_ASSERT(index > base_.index && index <= last_index());
  slots_.resize(index - base_.index - 1);
  KeepListed(base_.index, last_index());
  stored_ = std::min(stored_, last_index());
  issued_ = std::min(issued_, last_index());
  reshaped_ = true;
}

void Log::CompactThrough(LogIndex index) {
  if (index <= base_.index) return;
  const EntryId base = IdAt(index);
  slots_.erase(slots_.begin(), slots_.begin() + static_cast<ptrdiff_t>(index - base_.index));
  base_ = base;
  KeepListed(index, last_index());
  // Entries that went before the disk saw them would leave a gap there.
  reset_ = reset_ || issued_ < index;
  reshaped_ = true;
}

void Log::Reset(EntryId base) {
  FAULTLINE_ASSERT(base.index > base_.index);
  if (!slots_.empty()) TruncateFrom(base_.index + 1);
  base_ = base;
  reset_ = reshaped_ = true;
}

void Log::KeepListed(LogIndex after, LogIndex through) {
  for (std::vector<LogIndex>* list : {&configurations_, &damaged_, &mended_, &write_.mended}) {
    std::erase_if(*list, [&](LogIndex index) { return index <= after || index > through; });
  }
}

LogIndex Log::durable_through() const {
  const auto before = [&](const std::vector<LogIndex>& unsound) {
    return unsound.empty() ? stored_ : std::min(stored_, unsound.front() - 1);
  };
  return std::min(before(damaged_), std::min(before(mended_), before(write_.mended)));
}

const LogWrite& Log::BeginWrite() {
  write_.reset = std::exchange(reset_, false);
  write_.first = (write_.reset ? base_.index : issued_) + 1;
  write_.end = last_index() + 1;
  write_.base = base_.index;
  write_.mended.swap(mended_);
  issued_ = last_index();
  reshaped_ = false;
  return write_;
}

void Log::EndWrite() {
  stored_ = issued_;
  write_.mended.clear();
  payloads_.ReleaseThrough(base_.index);
}

}  // namespace faultline::raft
