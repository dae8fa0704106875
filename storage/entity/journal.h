#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/env/env.h"
#include "storage/entity/monitor.h"
#include "storage/entity/options.h"
#include "storage/entity/outbox.h"
#include "storage/entity/record_list.h"
#include "storage/entity/statistics.h"
#include "storage/plog/interfaces.h"

namespace faultline::entity {

// A replica's only way to its disk and to the network. Work gathers in one batch while the batch
// before is on the disk, so many entities share a sync, and messages wait for the batch that they
// depend on. A disk error halts the process.
class Journal {
 public:
  // Names a batch. They count from 1, and finish in order.
  using Ticket = uint64_t;

  Journal(Env& env, const Options& options, Monitor* monitor, Statistics& statistics)
      : env_(env),
        options_(options),
        monitor_(monitor),
        statistics_(statistics),
        queue_(env.NewDiskQueue()) {}

  Ticket Store(EntityId entity, const paxos::Record& record);
  Ticket SetStanding(const plog::Standing& standing);

  // Chosen entries reach the database later, in order: once there are many, or on request.
  void Commit(EntityId entity, const paxos::Record& chosen);
  void HurryCommits() { commits_are_due_ = !commits_.empty(); }

  // Runs `work` on the disk queue, after all that has been stored so far, and then gives its result
  // to `done` on the event loop. `work` returns a StatusOr, and shares nothing with the loop.
  template <typename Work, typename Done>
  void Run(Work work, Done done) {
    open_->errands.push_back(
        std::make_unique<ErrandOf<Work, Done>>(std::move(work), std::move(done)));
  }

  // For what may leave only once that batch is durable.
  Outbox& After(Ticket ticket) {
    if (ticket <= finished_) return ready_;
    return ticket == open_ticket_ ? open_->outbox : running_->outbox;
  }
  Outbox& Now() { return ready_; }

  bool full() const;

  // Ends each event: sends what is ready, and gives the disk its next batch if it is idle.
  void Flush();

  // Ends a client's request. While the peers have not answered the last batch, the next one fills
  // up, and starts with the next Flush.
  void FlushUnhurried();

  // Goes on every packet.
  PacketHeader& header() { return header_; }

 private:
  struct Errand {
    virtual ~Errand() = default;
    virtual absl::Status Perform(plog::Stores& stores) = 0;
    virtual void Finish() = 0;
  };

  // One allocation, since each load of an entity is one of these.
  template <typename Work, typename Done>
  struct ErrandOf final : Errand {
    ErrandOf(Work own_work, Done own_done) : work(std::move(own_work)), done(std::move(own_done)) {}

    absl::Status Perform(plog::Stores& stores) override {
      result = work(stores);
      return result.status();
    }
    void Finish() override { done(*result); }

    Work work;
    Done done;
    std::invoke_result_t<Work, plog::Stores&> result;
  };

  struct Batch {
    RecordList records;
    RecordList commits;
    std::optional<plog::Standing> standing;
    std::vector<std::unique_ptr<Errand>> errands;
    WallTime now;
    absl::Status status;

    // The job leaves this alone.
    Outbox outbox;
  };

  bool has_work() const;
  void Submit();
  absl::Status Perform(Batch& batch);
  void Complete();
  void Send(Outbox& outbox);

  Env& env_;
  const Options& options_;
  Monitor* monitor_;
  Statistics& statistics_;
  DiskQueue& queue_;
  PacketHeader header_;

  std::array<Batch, 2> batches_;
  Batch* open_ = batches_.data();
  Batch* running_ = open_ + 1;
  Ticket open_ticket_ = 1;
  Ticket finished_ = 0;
  bool disk_is_busy_ = false;
  bool awaits_peers_ = false;
  bool hurried_ = false;  // The open batch has a record that no client's request caused.
  size_t records_at_flush_ = 0;
  Instant submitted_at_;

  Outbox ready_;
  RecordList commits_;
  bool commits_are_due_ = false;

  // Only jobs touch these, and the first opens them.
  plog::Stores stores_;
};

}  // namespace faultline::entity
