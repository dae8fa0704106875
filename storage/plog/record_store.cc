#include "storage/plog/record_store.h"

#include <algorithm>

#include "core/env/instrumentation.h"
#include "core/env/recycle.h"

namespace faultline::plog {
namespace {

constexpr size_t kHeaderBytes = sizeof(uint16_t) + 2 * sizeof(paxos::Entry) + 2 * sizeof(uint8_t);
constexpr uint64_t kSlotIndexMask = (uint64_t{1} << 55) - 1;
constexpr size_t kEntitiesPerStep = 256;
constexpr size_t kBytesPerStep = size_t{4} << 20;

const Probe kMovedForward("plog.moved-forward",
                          "Live records were written again, and their old copies are about to go.");
const Probe kCompactionPaused("plog.compaction-paused",
                              "A step of compaction ended, and entities remain for the next.");
const Probe kExpired("database.records-expired", "An old record of an applied entry was dropped.");
const Probe kValueApart("plog.value-apart", "A large value was written apart from its record.");
const Probe kValueKept("plog.value-kept", "A record changed, and its large value stayed in place.");
const Probe kValueRead("plog.value-read", "A large value was read back.");
const Probe kValueMoved("plog.value-moved", "Compaction wrote a large value again.");

}  // namespace

absl::StatusOr<RecordStore> RecordStore::Open(FileSystem& files, const std::string& directory,
                                              const logdb::Options& options, uint16_t format,
                                              uint64_t compaction_bytes) {
  FAULTLINE_ASSIGN_OR_RETURN(auto log, logdb::LogDb::Open(files, directory, options));
  RecordStore store(std::move(log), format, compaction_bytes);
  FAULTLINE_RETURN_IF_ERROR(store.Replay());
  return store;
}

absl::Status RecordStore::Replay() {
  absl::Status verdict;
  const auto visit = [&](uint64_t index, const logdb::Entry& entry) {
    uint16_t format = 0;
    Key key;
    Shape shape{};
    Link link;
    Reader in(entry.payload);
    if (!in.Get(format, key.entry, key.keep_from, key.note, shape) || format != format_ ||
        key.keep_from > key.entry || shape > Shape::kValue ||
        (shape == Shape::kLinked && (!in.Get(link) || link.index >= index))) {
      verdict = absl::InvalidArgumentError(
          fmt::format("entry {} is not a record of format {:#06x}", index, format_));
      return false;
    }
    if (shape != Shape::kValue) {
      Place(entry.tag, key, index, shape == Shape::kLinked ? &link : nullptr);
    }
    new_bytes_ += entry.payload.size();
    return true;
  };
  FAULTLINE_RETURN_IF_ERROR(log_->Read(log_->first_index(), log_->next_index(), visit));
  records_after_sweep_ = live_records();
  return verdict;
}

uint64_t RecordStore::BeginStaged(paxos::EntityId entity) {
  staged_offsets_.push_back(staged_bytes_.size());
  staged_.push_back({.tag = entity});
  return log_->next_index() + staged_.size() - 1;
}

RecordStore::Link RecordStore::LinkTo(paxos::EntityId entity, paxos::Entry entry, paxos::ValueId id,
                                      std::string_view value) {
  const auto held = links_.find({entity, entry});
  if (held != links_.end() && held->second.id == id) {
    kValueKept.Hit();
    return held->second;
  }
  kValueApart.Hit();
  return {id, Stage(entity, {.entry = entry}, Shape::kValue, id, value)};
}

inline void RecordStore::Unlink(paxos::EntityId entity, const Slot& slot) {
  if (slot.has_value) [[unlikely]]
    links_.erase({entity, slot.entry});
}

inline void RecordStore::DropFirst(paxos::EntityId entity, Slots& slots, size_t count) {
  if (count == 0) return;
  for (const Slot& slot : std::span(slots).first(count)) Unlink(entity, slot);
  slots.erase(slots.begin(), slots.begin() + count);
  live_slots_ -= count;
}

void RecordStore::Place(paxos::EntityId entity, const Key& key, uint64_t index, const Link* link) {
  Slots& slots = slots_[entity];
  if (slots.empty()) entities_.insert(entity);
  size_t outdated = 0;
  while (outdated < slots.size() && slots[outdated].entry < key.keep_from) ++outdated;
  DropFirst(entity, slots, outdated);
  const Slot slot{key.entry, index & kSlotIndexMask, link != nullptr, key.note};
  if (slots.empty() || slots.back().entry < key.entry) [[likely]] {
    slots.push_back(slot);
    ++live_slots_;
  } else if (Slot* const place = std::ranges::lower_bound(slots, key.entry, {}, &Slot::entry);
             place->entry == key.entry) {
    Unlink(entity, std::exchange(*place, slot));
  } else {
    slots.insert(place, slot);
    ++live_slots_;
  }
  if (link != nullptr) links_[{entity, key.entry}] = *link;
}

absl::Status RecordStore::Sync() {
  if (staged_.empty()) return absl::OkStatus();
  staged_offsets_.push_back(staged_bytes_.size());
  for (size_t i = 0; i < staged_.size(); ++i) {
    staged_[i].payload = staged_bytes_.bytes().substr(staged_offsets_[i],
                                                      staged_offsets_[i + 1] - staged_offsets_[i]);
  }
  FAULTLINE_RETURN_IF_ERROR(log_->Append(log_->next_index(), staged_));
  new_bytes_ += staged_bytes_.size();
  Recycle(staged_bytes_);
  staged_offsets_.clear();
  staged_.clear();
  return absl::OkStatus();
}

absl::Status RecordStore::Fetch(uint64_t index, std::string& payload) {
  return log_->Read(index, index + 1, [&](uint64_t, const logdb::Entry& entry) {
    Recycle(payload);
    payload.assign(entry.payload);
    return true;
  });
}

// Returns the index that the copy will have.
absl::StatusOr<uint64_t> RecordStore::Restage(uint64_t index) {
  uint64_t copy = 0;
  FAULTLINE_RETURN_IF_ERROR(log_->Read(index, index + 1, [&](uint64_t, const logdb::Entry& entry) {
    copy = BeginStaged(entry.tag);
    staged_bytes_.PutRaw(entry.payload);
    return true;
  }));
  return copy;
}

absl::StatusOr<std::string_view> RecordStore::Read(const Slot& slot) {
  FAULTLINE_RETURN_IF_ERROR(Fetch(slot.index, payload_));
  return std::string_view(payload_).substr(kHeaderBytes + (slot.has_value ? sizeof(Link) : 0));
}

absl::StatusOr<std::string_view> RecordStore::ReadValue(paxos::EntityId entity, paxos::Entry entry,
                                                        paxos::ValueId id) {
  const auto link = links_.find({entity, entry});
  if (link == links_.end() || link->second.id != id) {
    return absl::NotFoundError("no record has that value stored apart");
  }
  FAULTLINE_RETURN_IF_ERROR(Fetch(link->second.index, value_payload_));
  kValueRead.Hit();
  Reader in(std::string_view(value_payload_).substr(kHeaderBytes - sizeof(Shape)));
  Shape shape{};
  paxos::ValueId stored_id;
  std::string_view value;
  if (in.Get(shape, stored_id, value) && shape == Shape::kValue && stored_id == id) return value;
  return absl::InvalidArgumentError("a record points at something other than its value");
}

std::span<const RecordStore::Slot> RecordStore::SlotsOf(paxos::EntityId entity) const {
  const auto found = slots_.find(entity);
  if (found == slots_.end()) return {};
  return found->second;
}

absl::Status RecordStore::Compact(Expired expired) {
  if (!sweep_) {
    // Waiting until the log has doubled keeps the copying in proportion to what is written.
    const uint64_t records = log_->next_index() - log_->first_index();
    if (new_bytes_ < std::max(compaction_bytes_, bytes_after_sweep_) ||
        records < 2 * records_after_sweep_) {
      return absl::OkStatus();
    }
    sweep_ = Sweep{.goal = log_->next_index()};
  }
  auto entity = entities_.lower_bound(sweep_->next);
  for (size_t left = kEntitiesPerStep;
       left > 0 && entity != entities_.end() && staged_bytes_.size() < kBytesPerStep;
       --left, ++entity) {
    FAULTLINE_RETURN_IF_ERROR(MoveForward(*entity, expired));
  }
  sweep_->moved_bytes += staged_bytes_.size();
  FAULTLINE_RETURN_IF_ERROR(Sync());
  if (entity != entities_.end()) {
    kCompactionPaused.Hit();
    sweep_->next = *entity;
    return absl::OkStatus();
  }
  kMovedForward.Hit();
  FAULTLINE_RETURN_IF_ERROR(log_->DeleteUpTo(sweep_->goal - 1));
  bytes_after_sweep_ = sweep_->moved_bytes;
  sweep_.reset();
  new_bytes_ = 0;
  records_after_sweep_ = live_records();
  return absl::OkStatus();
}

absl::Status RecordStore::MoveForward(paxos::EntityId entity, Expired expired) {
  Slots& slots = slots_.at(entity);
  size_t dropped = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    Slot& slot = slots[i];
    Link* const link = slot.has_value ? &links_.at({entity, slot.entry}) : nullptr;
    if ((link != nullptr ? link->index : slot.index) >= sweep_->goal) continue;
    FAULTLINE_ASSIGN_OR_RETURN(const std::string_view body, Read(slot));

    // A record that the trim spares would come back at the next start, so it keeps its value.
    const bool is_trimmed = slot.index < sweep_->goal;
    if (is_trimmed && i == dropped && i + 1 < slots.size() && expired(entity, slot.entry, body)) {
      kExpired.Hit();
      ++dropped;
      continue;
    }
    if (link != nullptr) {
      kValueMoved.Hit();
      FAULTLINE_ASSIGN_OR_RETURN(link->index, Restage(link->index));
    }
    const size_t offset = staged_bytes_.size();
    slot.index = BeginStaged(entity) & kSlotIndexMask;
    staged_bytes_.PutRaw(payload_);
    if (link != nullptr) staged_bytes_.Patch(offset + kHeaderBytes, *link);
  }
  DropFirst(entity, slots, dropped);
  return absl::OkStatus();
}

}  // namespace faultline::plog
