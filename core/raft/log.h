// The entries that no snapshot has replaced, held in memory, and how far the disk has followed.
#pragma once

#include <optional>
#include <vector>

#include "core/env/assert.h"
#include "core/raft/payload_arena.h"
#include "core/raft/types.h"

namespace faultline::raft {

// What brings the stored log level with the one in memory, in this order.
struct LogWrite {
  // Drop every stored entry. The next one is `first`.
  bool reset = false;
  // Stored entries from `first` on are void, and [first, end) takes their place.
  LogIndex first;
  LogIndex end;
  // Stored entries up to here are no longer needed.
  LogIndex base;
  // Stored entries that were damaged, and can now be rewritten.
  std::vector<LogIndex> mended;
};

// A damaged entry keeps its place, term and kind. Only its payload is missing.
class Log {
 public:
  explicit Log(EntryId base = {});

  // The entry before the first. It is committed.
  EntryId base() const { return base_; }
  LogIndex last_index() const { return base_.index + slots_.size(); }
  EntryId last() const { return IdAt(last_index()); }

  // From the base to the last entry.
  Term TermAt(LogIndex index) const {
    return index == base_.index ? base_.term : SlotAt(index).term;
  }
  EntryId IdAt(LogIndex index) const { return {index, TermAt(index)}; }
  bool Holds(EntryId id) const {
    return id.index >= base_.index && id.index <= last_index() && TermAt(id.index) == id.term;
  }

  // The entry must be intact. Its payload stays in place until the next EndWrite at least.
  Entry At(LogIndex index) const {
    const Slot& slot = SlotAt(index);
    FAULTLINE_ASSERT(!slot.damaged);
    return {slot.term, slot.kind, {slot.payload, slot.size}};
  }

  // The last index at which this log could agree with one that holds `id`, unless that lies
  // before the base.
  std::optional<LogIndex> LastPossibleMatch(EntryId id) const;

  // Of the payloads held after the first index and up to the second. Mended ones may not count.
  uint64_t BytesBetween(LogIndex after, LogIndex through) const;

  // Both in order.
  const std::vector<LogIndex>& configurations() const { return configurations_; }
  const std::vector<LogIndex>& damaged() const { return damaged_; }

  bool IsDamaged(LogIndex index) const { return SlotAt(index).damaged; }
  LogIndex intact_through() const { return damaged_.empty() ? last_index() : damaged_.front() - 1; }

  void Append(const Entry& entry);
  void AppendDamaged(Term term, EntryKind kind);
  void Mend(LogIndex index, std::string_view payload);
  void TruncateFrom(LogIndex index);
  void CompactThrough(LogIndex index);
  void Reset(EntryId base);

  // The disk holds every entry up to the first, and an intact copy of each up to the second.
  LogIndex stored_through() const { return stored_; }
  LogIndex durable_through() const;

  // Entries up to here have been handed to the disk.
  LogIndex issued_through() const { return issued_; }
  bool NeedsWrite() const { return issued_ < last_index() || reshaped_; }

  // One write is under way at a time. The log may change meanwhile.
  const LogWrite& BeginWrite();
  void EndWrite();

  // For a log that was just read from the disk.
  void MarkStored() { issued_ = stored_ = last_index(); }

 private:
  struct Slot {
    Term term;
    const char* payload = nullptr;
    uint32_t size = 0;
    EntryKind kind = EntryKind::kCommand;
    bool damaged = false;
    // A running sum of sizes, with this one.
    uint64_t total = 0;
  };

  const Slot& SlotAt(LogIndex index) const {
    const uint64_t place = index - base_.index - 1;
    FAULTLINE_ASSERT(place < slots_.size());
    return slots_[place];
  }
  void KeepListed(LogIndex after, LogIndex through);

  EntryId base_;
  std::vector<Slot> slots_;
  // Those up to the base are released when a write ends, since it may have been reading them.
  PayloadArena payloads_;
  std::vector<LogIndex> configurations_;
  std::vector<LogIndex> damaged_;

  // The stored log equals this one up to `stored_`, and will up to `issued_` once `write_` ends.
  LogIndex stored_;
  LogIndex issued_;
  LogWrite write_;
  // What the next write must do beside appending.
  bool reshaped_ = false;
  bool reset_ = false;
  std::vector<LogIndex> mended_;
};

}  // namespace faultline::raft
