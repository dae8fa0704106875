// An entity is an image followed by write batches, which are folded into a new image once they
// outweigh it.
#include <bit>

#include "storage/plog/logdb_stores.h"
#include "storage/plog/record_store.h"

namespace faultline::plog {
namespace {

constexpr uint64_t kMinBatchesToFold = 16;
constexpr uint64_t kImageBytesPerBatch = 256;

class LogDbDatabase final : public Database {
 public:
  explicit LogDbDatabase(RecordStore store) : store_(std::move(store)) {}

  absl::Status Commit(std::span<const EntityRecord> chosen) override {
    for (const auto& [entity, record] : chosen) {
      const Entry applied = Applied(entity);
      if (record.entry <= applied) continue;
      FAULTLINE_ASSERT(record.entry == applied + 1, "entity {} would skip from entry {} to {}",
                       entity, applied, record.entry);
      store_.Put(entity, {.entry = record.entry}, record.vote.value_id, record.value);
    }
    FAULTLINE_RETURN_IF_ERROR(store_.Sync());
    for (const EntityRecord& committed : chosen) {
      FAULTLINE_RETURN_IF_ERROR(FoldIfDue(committed.entity));
    }
    return store_.Sync();
  }

  absl::StatusOr<bool> Replace(const EntityRecord& image) override {
    const paxos::Record& record = image.record;
    if (record.entry == Entry() || record.entry < Applied(image.entity)) return false;
    PutImage(image.entity, record.entry, record.vote.value_id, record.value);
    FAULTLINE_RETURN_IF_ERROR(store_.Sync());
    return true;
  }

  absl::StatusOr<Snapshot> Load(EntityId entity) override {
    Snapshot snapshot;
    for (const RecordStore::Slot& slot : store_.SlotsOf(entity)) {
      FAULTLINE_ASSIGN_OR_RETURN(const std::string_view body, store_.Read(slot));
      std::string_view batch;
      if (!Reader(body).Get(snapshot.value_id, batch) || !IsWriteBatch(batch)) {
        return absl::InvalidArgumentError("a record of the database has the wrong shape");
      }
      snapshot.rows.Apply(batch);
      snapshot.applied = slot.entry;
    }
    return snapshot;
  }

  Entry Applied(EntityId entity) const override {
    const std::span<const RecordStore::Slot> slots = store_.SlotsOf(entity);
    return slots.empty() ? Entry() : slots.back().entry;
  }

  absl::Status Tidy() override {
    return store_.Compact([](EntityId, Entry, std::string_view) { return false; });
  }

 private:
  // The note of an image is the width of its size in bits.
  void PutImage(EntityId entity, Entry entry, paxos::ValueId id, std::string_view image) {
    store_.Put(entity, {entry, entry, static_cast<uint8_t>(std::bit_width(image.size()))}, id,
               image);
  }

  absl::Status FoldIfDue(EntityId entity) {
    const std::span<const RecordStore::Slot> slots = store_.SlotsOf(entity);
    const uint64_t image_bytes = uint64_t{1} << slots.front().note;
    if (slots.size() <= kMinBatchesToFold + image_bytes / kImageBytesPerBatch) {
      return absl::OkStatus();
    }
    FAULTLINE_ASSIGN_OR_RETURN(const Snapshot snapshot, Load(entity));
    PutImage(entity, snapshot.applied, snapshot.value_id, snapshot.rows.Image());
    return absl::OkStatus();
  }

  RecordStore store_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenDatabase(FileSystem& files,
                                                       const std::string& directory,
                                                       const Options& options) {
  FAULTLINE_ASSIGN_OR_RETURN(RecordStore store,
                             RecordStore::Open(files, directory, options.logdb, kDatabaseFormat,
                                               options.compaction_bytes));
  return std::make_unique<LogDbDatabase>(std::move(store));
}

}  // namespace faultline::plog
