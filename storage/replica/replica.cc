#include "storage/replica/replica.h"

#include <string>
#include <utility>

#include "core/env/instrumentation.h"
#include "core/env/paths.h"

namespace faultline::replica {
namespace {

const Probe kRecovered("raft.recovered", "A replica read its log, and joins its group.");

// In election timeouts.
constexpr int kUnreadablePatience = 16;

std::string SnapshotDirectory(const Options& options) { return options.directory + "/snapshots"; }

}  // namespace

Replica::Replica(const Host& host, Options options)
    : host_(host),
      clock_(host.env.clock()),
      options_(std::move(options)),
      jobs_(host.env),
      snapshots_(host.env.files(), SnapshotDirectory(options_)) {
  options_.raft.self = host.env.self();
  staged_.SetIdentity(options_.raft);
  jobs_.Run(
      host_.log_queue, [this, &files = host.env.files()] { return OpenAndRecover(files); },
      [this](absl::StatusOr<Recovery> recovery) {
        if (jobs_.Check(recovery.status(), "recover")) Start(*std::move(recovery));
      });
}

absl::StatusOr<Recovery> Replica::OpenAndRecover(FileSystem& files) {
  const std::string& directory = options_.directory;
  FAULTLINE_RETURN_IF_ERROR(files.CreateDirectory(directory));
  FAULTLINE_RETURN_IF_ERROR(files.SyncDirectory(ParentOf(directory)));
  FAULTLINE_RETURN_IF_ERROR(files.CreateDirectory(SnapshotDirectory(options_)));
  FAULTLINE_RETURN_IF_ERROR(files.SyncDirectory(directory));
  FAULTLINE_ASSIGN_OR_RETURN(db_, logdb::LogDb::Open(files, directory + "/log", options_.log));
  FAULTLINE_RETURN_IF_ERROR(CheckIdentity(*db_, options_.raft));
  return Recover(*db_);
}

void Replica::Start(Recovery recovery) {
  raft::Recovered& recovered = recovery.recovered;
  read_error_ = std::move(recovery.read_error);
  restart_at_ = Now() + kUnreadablePatience * options_.raft.election_timeout;
  FAULTLINE_TRACE("recovered term {}, a snapshot through entry {} and a log through {}",
                  recovered.vote.term, recovered.snapshot.last.index, recovered.log.last_index());
  raft::Effects& effects = *this;
  raft_.emplace(options_.raft, std::move(recovered), effects, host_.listener,
                Random(host_.env.random().Next()), Now());
  applier_.emplace(host_, options_, *raft_, jobs_, snapshots_);
  kRecovered.Hit();
  applier_->Advance();
}

void Replica::Close(Task closed) {
  jobs_.Stop();
  host_.log_queue.Submit([this] { db_.reset(); },
                         [this, closed = std::move(closed)]() mutable {
                           host_.snapshot_queue.Submit([] {}, std::move(closed));
                         });
}

void Replica::Tick() {
  if (!running()) return;
  if (Now() >= restart_at_ && !raft_->state().log.damaged().empty() &&
      !jobs_.Check(read_error_, "read the log")) {
    return;
  }
  raft_->Tick(Now());
  applier_->OnTick();
  applier_->Advance();
}

void Replica::Receive(NodeId from, const raft::Message& message) {
  if (!running()) return;
  raft_->Receive(from, message, Now());
  applier_->Advance();
}

template <typename Request>
raft::Admission Replica::Ask(Request request) {
  if (!running()) return raft::Admission::kNotLeader;
  const raft::Admission admission = request();
  applier_->Advance();
  return admission;
}

raft::Admission Replica::Propose(std::string_view command, raft::Token token) {
  // Nothing can be applied or answered because of it until some write or message ends.
  return running() ? raft_->Propose(command, token, Now()) : raft::Admission::kNotLeader;
}

raft::Admission Replica::Read(raft::Token token) {
  return Ask([&] { return raft_->Read(token, Now()); });
}

raft::Admission Replica::ChangeMembers(raft::Configuration target) {
  return Ask([&] { return raft_->ChangeMembers(std::move(target), Now()); });
}

raft::Admission Replica::TransferLeadership(NodeId target) {
  return Ask([&] { return raft_->TransferLeadership(target, Now()); });
}

bool Replica::LeadsAndIsCurrent() const {
  if (!running() || raft_->role() != raft::Role::kLeader) return false;
  const raft::State& state = raft_->state();
  return state.applied >= state.log.base().index && state.log.TermAt(state.applied) == state.term();
}

void Replica::Send(NodeId to, std::string_view label, std::string_view bytes) {
  host_.transport.Send(to, label, bytes);
}

void Replica::StartWrite(const raft::Write& write, const raft::Log& log) {
  staged_.Stage(write, log);
  if (write.snapshot != nullptr) staged_snapshot_ = write.snapshot->last.index;
  host_.log_queue.Submit([this] { write_status_ = staged_.WriteTo(*db_); },
                         [this] { OnWritten(); });
}

void Replica::OnWritten() {
  // Entries that failed to reach this disk may be on others, so the node cannot take them back.
  if (!jobs_.Check(write_status_, "write the log")) return;
  if (staged_snapshot_) {
    jobs_.Run(
        host_.snapshot_queue,
        [this, index = *staged_snapshot_] { return snapshots_.RemoveOlderThan(index); },
        [this](const absl::Status& status) { jobs_.Check(status, "remove old snapshots"); });
    staged_snapshot_.reset();
  }
  raft_->OnWritten(Now());
  applier_->Advance();
}

void Replica::ReadChunk(NodeId peer, const raft::SnapshotInfo& snapshot, uint64_t offset) {
  jobs_.Run(
      host_.snapshot_queue,
      [this, snapshot, offset] { return snapshots_.ReadChunk(snapshot, offset); },
      [this, peer, id = snapshot.id, offset](absl::StatusOr<std::string> chunk) {
        raft_->OnChunkRead(peer, {id, offset, std::move(chunk).value_or("")}, Now());
        applier_->Advance();
      });
}

void Replica::StoreChunk(const raft::SnapshotInfo& snapshot, uint64_t offset,
                         std::string_view bytes) {
  jobs_.Run(
      host_.snapshot_queue,
      [this, snapshot, offset, chunk = std::string(bytes)] {
        return snapshots_.StoreChunk(snapshot, offset, chunk);
      },
      [this](const absl::Status& status) {
        if (!absl::IsDataLoss(status) && !jobs_.Check(status, "store a snapshot")) return;
        raft_->OnChunkStored(status.ok(), Now());
        applier_->Advance();
      });
}

}  // namespace faultline::replica
