#include "storage/graph/server/shard.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/env/instrumentation.h"

namespace faultline::graph {
namespace {

const Probe kPurging("graph.shard-purged",
                     "A store removed the database of a shard that has moved, and not yet its "
                     "snapshots.");

// In election timeouts.
constexpr int kStallPatience = 4;

}  // namespace

std::string ShardDirectory(PartitionId id) {
  return fmt::format("partition-{}", placement::GroupNumber(id));
}

absl::Status PurgeShard(FileSystem& files, PartitionId id) {
  const std::string directory = ShardDirectory(id);
  FAULTLINE_ASSIGN_OR_RETURN(const auto generations, Generation::List(files, directory));
  for (const uint64_t number : generations) {
    FAULTLINE_RETURN_IF_ERROR(Generation::Remove(files, directory, number));
  }
  // A database that came back alone would hide that its snapshot is gone.
  if (!generations.empty()) {
    FAULTLINE_RETURN_IF_ERROR(files.SyncDirectory(directory));
    kPurging.Hit();
  }
  return rocks::RemoveDirectory(files, directory + "/snapshots");
}

Shard::Shard(const Host& host, const placement::Partition& partition)
    : host_(host),
      id_(partition.id),
      machine_(host.env, host.engine_queue, ShardDirectory(id_), host.options.engine, *this),
      desk_({host.env, host.transport, host.options, id_, machine_, replica_}),
      steward_({host.env, host.transport, host.options, id_, machine_, replica_}) {
  machine_.Open([this, founders = partition.founders] { StartReplica({.voters = founders}); });
}

void Shard::StartReplica(const raft::Configuration& founders) {
  replica::Listener& watch = host_.listener.ForReplica(id_, founders);
  const raft::LogIndex durable = machine_.DurableIndex();
  if (durable > raft::LogIndex(0)) watch.OnApplied(durable);
  replica::Options options = host_.options.replica;
  options.raft.group = id_;
  options.raft.founders = founders;
  options.raft.max_command_bytes = kMaxEntryBytes;
  options.directory = ShardDirectory(id_);
  replica_.emplace(replica::Host{host_.env, host_.transport, host_.log_queue, host_.engine_queue,
                                 machine_, *this, watch},
                   std::move(options));
}

void Shard::Close(Task closed) {
  closing_ = true;
  machine_.Stop();
  Task rest = [this, closed = std::move(closed)]() mutable { machine_.Close(std::move(closed)); };
  replica_ ? replica_->Close(std::move(rest)) : rest();
  desk_.Close();
}

void Shard::Tick() {
  if (replica_) replica_->Tick();
  // Raft notices neither a disk that hangs while there is nothing to write, nor that an heir's
  // source is out of this node's reach.
  const Duration patience = kStallPatience * host_.options.replica.raft.election_timeout;
  if (steward_.TakeStall(patience) || machine_.Stall() >= patience) HandOver(NodeId::kNone);
  // The leader has the first chance to notice.
  steward_.WatchLeader(2 * patience);
  Announce();
  desk_.Advance();
  steward_.OnTick();
}

void Shard::Advance() {
  desk_.Advance();
  steward_.Advance();
}

void Shard::Receive(NodeId from, const raft::Message& message) {
  if (steward_.Shuns(message.term) && std::holds_alternative<raft::Append>(message.body)) return;
  if (replica_) replica_->Receive(from, message);
  Announce();
}

void Shard::OnExportRequest(NodeId from, const ExportRequest& request) {
  if (machine_.descriptor().heir != request.heir) return;
  machine_.Run([request, rows = host_.options.rows_per_entry](
                   Engine& engine) { return engine.Export(request.heir, request.after, rows); },
               [this, from, heir = request.heir](std::optional<Import> import) {
                 if (!import) return;
                 host_.transport.Send(from, kExportLabel,
                                      EncodePeerMessage(Export{id_, heir, *std::move(import)}));
               });
}

void Shard::HandOver(NodeId to) {
  if (raft() == nullptr || !raft()->MayTransfer()) return;
  // In an idle group, a voter that has gone is as far on as any.
  const auto fitness = [&](NodeId voter) {
    const raft::Progress* progress = raft()->ProgressOf(voter);
    return progress != nullptr ? std::pair(progress->match(), progress->heard())
                               : std::pair(raft::LogIndex(0), Instant::min());
  };
  replica_->TransferLeadership(
      to != NodeId::kNone ? to
                          : std::ranges::max(raft()->state().configuration().voters, {}, fitness));
}

placement::ShardReport Shard::Report() const {
  const Descriptor& own = machine_.descriptor();
  const bool leads = raft() != nullptr && raft()->role() == raft::Role::kLeader;
  return {.partition = id_,
          .leads = leads ? raft()->state().term() : raft::Term(0),
          .epoch = own.epoch,
          .has_heir = own.heir != placement::kNoPartition,
          .revision = own.aim.revision,
          .settled = steward_.Settled()};
}

void Shard::OnOutcome(raft::Token token, Outcome outcome) {
  token == kStewardToken ? steward_.OnProposalEnded() : desk_.Answer(token, {.outcome = outcome});
}

void Shard::OnProgress(const Descriptor& before, const rocks::Activity& activity) {
  if (before != machine_.descriptor()) host_.listener.OnPartition(id_, machine_.descriptor());
  if (activity != rocks::Activity()) host_.listener.OnTables(id_, activity);
  Announce();
  if (steward_.busy()) steward_.Advance();
}

void Shard::Announce() {
  if (raft() == nullptr) return;
  const raft::State& state = raft()->state();
  if (std::exchange(leader_, raft()->leader()) != raft()->leader()) {
    host_.listener.OnLeader(id_, state.term(), leader_);
  }
  if (state.membership.index <= state.commit && members_ != state.configuration()) {
    members_ = state.configuration();
    host_.listener.OnReplicators(id_, members_);
  }
}

}  // namespace faultline::graph
