// Opening the database, and changing it.
#include "storage/graph/partition/engine.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/env/instrumentation.h"
#include "core/env/record.h"
#include "storage/graph/partition/execute.h"

namespace faultline::graph {
namespace {

const Probe kReopened("graph.database-reopened", "A shard goes on from its database's last flush.");
const Probe kUnusable("graph.database-unusable",
                      "A shard started with a database that is damaged or unfinished.");
const Probe kDamageMet("graph.database-damaged", "A running shard met damage in its database.");

bool AsksForCompaction(const Command& command) {
  const auto* part = std::get_if<PartialWrite>(&command);
  const Write* write = part != nullptr ? &part->write : std::get_if<Write>(&command);
  return write != nullptr &&
         std::ranges::contains(write->call.mutations, Action::kCompact, &Mutation::action);
}

}  // namespace

absl::Status Engine::Open() {
  return Guarded([&]() -> absl::Status {
    FAULTLINE_ASSIGN_OR_RETURN(const auto numbers, Generation::List(files_, directory_));
    for (const uint64_t number : numbers) {
      last_generation_ = std::max(last_generation_, number);
      if (current_ == nullptr) {
        auto opened = Generation::Open(files_, directory_, number, rocks::Database::Mode::kExisting,
                                       options_);
        if (opened.ok()) {
          kReopened.Hit();
          current_ = *std::move(opened);
          continue;
        }
        if (!absl::IsDataLoss(opened.status())) return opened.status();
        FAULTLINE_TRACE("drops database {} of {}", number, directory_);
        kUnusable.Hit();
      }
      FAULTLINE_RETURN_IF_ERROR(Generation::Remove(files_, directory_, number));
    }
    return absl::OkStatus();
  });
}

void Engine::Close() {
  failure_.Update(absl::FailedPreconditionError("the shard is closed"));
  cursors_.clear();
  incoming_.reset();
  current_.reset();
}

void Engine::Fail(absl::Status error) {
  failure_ = std::move(error);
  if (!absl::IsDataLoss(failure_)) return;
  kDamageMet.Hit();
  cursors_.clear();
  // If it stays, the damage is met again.
  Discard(current_).IgnoreError();
}

Engine::Report Engine::TakeReport() {
  if (current_ == nullptr) return {};
  rocks::Database& db = current_->db();
  return {current_->status(), current_->digest(), db.TakeActivity(), db.compaction_due()};
}

absl::StatusOr<std::unique_ptr<Generation>> Engine::NewGeneration() {
  return Generation::Open(files_, directory_, ++last_generation_, rocks::Database::Mode::kCreate,
                          options_);
}

absl::Status Engine::Discard(std::unique_ptr<Generation>& generation) {
  if (generation == nullptr) return absl::OkStatus();
  const uint64_t number = generation->number();
  generation.reset();
  return Generation::Remove(files_, directory_, number);
}

absl::StatusOr<std::vector<Outcome>> Engine::Apply(std::span<const Entry> entries,
                                                   raft::LogIndex through) {
  return Guarded([&]() -> absl::StatusOr<std::vector<Outcome>> {
    if (current_ == nullptr) {
      FAULTLINE_ASSIGN_OR_RETURN(current_, NewGeneration());
    }
    std::vector<Outcome> outcomes;
    for (const Entry& entry : entries) {
      FAULTLINE_ASSIGN_OR_RETURN(const Outcome outcome, ApplyOne(entry));
      outcomes.push_back(outcome);
    }
    if (current_->status().applied < through) {
      Status next = current_->status();
      next.applied = through;
      FAULTLINE_RETURN_IF_ERROR(current_->Advance(next));
    }
    return outcomes;
  });
}

absl::StatusOr<Outcome> Engine::ApplyOne(const Entry& entry) {
  const std::optional<Command> command = DecodeRecord<Command>(kPartitionVersion, entry.bytes);
  if (!command) {
    return absl::InvalidArgumentError(
        fmt::format("entry {} is no command of version {}", entry.index, kPartitionVersion));
  }
  Status next = current_->status();
  next.applied = entry.index;
  Transaction changes(current_->db());
  FAULTLINE_ASSIGN_OR_RETURN(const Outcome outcome, Execute(*command, next, changes));
  FAULTLINE_RETURN_IF_ERROR(current_->Commit(changes, &next));
  if (AsksForCompaction(*command)) FAULTLINE_RETURN_IF_ERROR(current_->db().CompactAll());
  return outcome;
}

absl::Status Engine::RunCompaction() {
  return Guarded([&] { return current_->db().RunCompaction(); });
}

}  // namespace faultline::graph
