// What a database hears from RocksDB outside the results of its calls.
#pragma once

#include <memory>

#include <rocksdb/listener.h>

#include "storage/rocks/database.h"

namespace faultline::rocks {

// What went wrong under a database, or in its background work.
struct Trouble {
  absl::Status Explain(const rocksdb::Status& status) const {
    if (!files.ok()) return files;
    const rocksdb::Status& cause = background.ok() ? status : background;
    return cause.ok() ? absl::OkStatus() : absl::DataLossError(cause.ToString());
  }

  absl::Status files;
  rocksdb::Status background;
};

// It adds to both, which must outlive it.
std::shared_ptr<rocksdb::EventListener> NewEventListener(Trouble& trouble, Activity& activity);

}  // namespace faultline::rocks
