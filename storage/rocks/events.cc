#include "storage/rocks/events.h"

#include "core/env/instrumentation.h"

namespace faultline::rocks {
namespace {

const Probe kFlushedTable("rocks.table-flushed",
                          "A flush wrote a table, which the manifest does not yet name.");
const Probe kCompactedTable("rocks.table-compacted",
                            "A compaction wrote a table, which the manifest does not yet name.");
const Probe kDeletedTable("rocks.table-deleted", "RocksDB removed a table that it had replaced.");

class Events final : public rocksdb::EventListener {
 public:
  Events(Trouble& trouble, Activity& activity) : trouble_(trouble), activity_(activity) {}

  void OnTableFileCreated(const rocksdb::TableFileCreationInfo& table) override {
    if (!table.status.ok()) return;
    (table.reason == rocksdb::TableFileCreationReason::kFlush ? kFlushedTable : kCompactedTable)
        .Hit();
  }
  void OnFlushCompleted(rocksdb::DB*, const rocksdb::FlushJobInfo&) override {
    ++activity_.flushes;
  }
  void OnCompactionCompleted(rocksdb::DB*, const rocksdb::CompactionJobInfo&) override {
    ++activity_.compactions;
  }
  void OnTableFileDeleted(const rocksdb::TableFileDeletionInfo&) override {
    ++activity_.deleted_tables;
    kDeletedTable.Hit();
  }
  void OnBackgroundError(rocksdb::BackgroundErrorReason, rocksdb::Status* error) override {
    if (trouble_.background.ok()) trouble_.background = *error;
  }
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status,
                            bool* recover) override {
    *recover = false;
  }

 private:
  Trouble& trouble_;
  Activity& activity_;
};

}  // namespace

std::shared_ptr<rocksdb::EventListener> NewEventListener(Trouble& trouble, Activity& activity) {
  return std::make_shared<Events>(trouble, activity);
}

}  // namespace faultline::rocks
