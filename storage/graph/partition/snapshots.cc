// The engine's content as a replica's snapshot: pieces of rows, the status among them. Tables are
// not sent as files, whose bytes differ from run to run.
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "core/env/instrumentation.h"
#include "core/env/record.h"
#include "storage/graph/partition/engine.h"

namespace faultline::graph {
namespace {

const Probe kPieceRestored("graph.snapshot-piece-written",
                           "A shard wrote part of a snapshot to a new database.");
const Probe kSwitching(
    "graph.database-replaced",
    "A database made from a snapshot is durable, and the old one is still there.");

absl::Status NoPartitionIn(std::string_view what) {
  return absl::InvalidArgumentError(fmt::format("the snapshot holds no {}", what));
}

}  // namespace

class Engine::Source final : public replica::SnapshotSource {
 public:
  Source(Engine& engine, raft::LogIndex index) : engine_(engine), index_(index) {}

  absl::Status Next(size_t size_hint, Writer& piece) override {
    if (finished_) return absl::OkStatus();
    return engine_.Guarded([&]() -> absl::Status {
      Generation& current = *engine_.current_;
      FAULTLINE_ASSERT(current.status().applied == index_);
      // The log is trimmed once the snapshot is saved, and a restart should need neither.
      if (!rows_) FAULTLINE_RETURN_IF_ERROR(current.Flush());
      Rows rows = rows_ ? std::exchange(rows_, nullptr) : AllRows({current.db()}, std::nullopt);
      FAULTLINE_ASSIGN_OR_RETURN(const Page page,
                                 TakePage(rows, std::numeric_limits<size_t>::max(), size_hint));
      finished_ = page.last;
      if (!finished_) rows_ = std::move(rows);
      piece.PutRaw(EncodeRecord(kPartitionVersion, page.rows));
      return absl::OkStatus();
    });
  }

 private:
  Engine& engine_;
  const raft::LogIndex index_;
  Rows rows_;
  bool finished_ = false;
};

// The engine owns the new database, since a sink may be dropped on the event loop.
class Engine::Sink final : public replica::SnapshotSink {
 public:
  explicit Sink(Engine& engine) : engine_(engine) {}

  // The replica would take an error here for damage to its snapshot, so Restore reports it.
  absl::Status Add(std::string_view piece) override {
    engine_.Guarded([&] { return Store(piece); }).IgnoreError();
    return absl::OkStatus();
  }

  const std::optional<Status>& status() const { return status_; }

 private:
  absl::Status Store(std::string_view piece) {
    auto rows = DecodeRecord<std::vector<Row>>(kPartitionVersion, piece);
    if (!rows) return NoPartitionIn(fmt::format("rows of version {}", kPartitionVersion));
    if (!std::exchange(begun_, true)) {
      FAULTLINE_RETURN_IF_ERROR(engine_.Discard(engine_.incoming_));
      FAULTLINE_ASSIGN_OR_RETURN(engine_.incoming_, engine_.NewGeneration());
    }
    Transaction changes(engine_.incoming_->db());
    const Key status_key = StatusKey();
    for (Row& row : *rows) {
      if (row.key == status_key) {
        status_ = DecodeRecord<Status>(kPartitionVersion, row.value);
      } else {
        changes.Put(row.key, std::move(row.value));
      }
    }
    FAULTLINE_RETURN_IF_ERROR(engine_.incoming_->Commit(changes, nullptr));
    kPieceRestored.Hit();
    return absl::OkStatus();
  }

  Engine& engine_;
  bool begun_ = false;
  std::optional<Status> status_;
};

std::unique_ptr<replica::SnapshotSource> Engine::NewSource(raft::LogIndex index) {
  return std::make_unique<Source>(*this, index);
}

std::unique_ptr<replica::SnapshotSink> Engine::NewSink() { return std::make_unique<Sink>(*this); }

absl::Status Engine::Restore(replica::SnapshotSink& sink, raft::LogIndex index) {
  return Guarded([&]() -> absl::Status {
    const std::optional<Status>& status = static_cast<Sink&>(sink).status();
    if (!status || status->applied != index) {
      return NoPartitionIn(fmt::format("status as of entry {}", index));
    }
    FAULTLINE_RETURN_IF_ERROR(incoming_->Advance(*status));
    FAULTLINE_RETURN_IF_ERROR(incoming_->Flush());
    kSwitching.Hit();
    cursors_.clear();
    std::swap(current_, incoming_);
    return Discard(incoming_);
  });
}

}  // namespace faultline::graph
