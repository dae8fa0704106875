#include "storage/graph/server/steward.h"

#include <utility>

#include "core/env/instrumentation.h"
#include "core/env/record.h"

namespace faultline::graph {
namespace {

const Probe kImportStalled("graph.import-stalled",
                           "An heir's leader has long waited for rows, and hands over.");
const Probe kLeaderShunned("graph.leader-shunned",
                           "A follower gave up on a leader that holds up a split or a merge.");

}  // namespace

using placement::Phase;

Steward::Steward(const ShardParts& parts)
    : parts_(parts),
      imported_at_(parts.now()),
      sweep_at_(parts.now() + parts.options.expiry_interval) {}

void Steward::OnMap(const placement::Map& map) {
  wanted_ = *map.FindPartition(parts_.id);
  if (const placement::Partition* partner = map.FindPartition(wanted_.partner)) partner_ = *partner;
}

void Steward::Advance() {
  busy_ = parts_.leader() == parts_.env.self();
  if (!busy_ || proposing_ || !parts_.replica->LeadsAndIsCurrent()) return;
  if (const std::optional<Command> command = NextCommand()) return Propose(*command);
  if (Importing()) AskForExport();
  if (!Settled() && parts_.replica->raft()->MayChangeMembers()) {
    parts_.replica->ChangeMembers(Target());
  }
  busy_ = Importing() || !Settled();
}

std::optional<Command> Steward::NextCommand() const {
  const Descriptor& own = parts_.machine.descriptor();
  if (own.epoch == 0 && wanted_.epoch == 1) return Found{wanted_.range};
  if (own.aim.revision < wanted_.revision) {
    Aim aim{wanted_.revision, wanted_.voters};
    if (wanted_.joining != NodeId::kNone) aim.learners = {wanted_.joining};
    return aim;
  }
  if (Fencing()) {
    return Fence{own.epoch, partner_.id,
                 wanted_.phase == Phase::kYielding ? own.range.first : partner_.range.first};
  }
  if (wanted_.phase == Phase::kCleaning && own.heir == partner_.id) {
    return Clean{own.heir, parts_.options.rows_per_entry};
  }
  return std::nullopt;
}

raft::Configuration Steward::Target() const {
  const Aim& aim = parts_.machine.descriptor().aim;
  return {.voters = aim.revision > 0 ? aim.voters : wanted_.founders, .learners = aim.learners};
}

bool Steward::Settled() const {
  if (!parts_.replica || !parts_.replica->LeadsAndIsCurrent()) return false;
  const raft::State& state = parts_.replica->raft()->state();
  return state.membership.index <= state.commit && state.configuration() == Target();
}

bool Steward::Importing() const {
  const uint64_t epoch = parts_.machine.descriptor().epoch;
  return (wanted_.phase == Phase::kImporting && epoch == 0) ||
         (wanted_.phase == Phase::kAbsorbing && epoch == wanted_.epoch);
}

bool Steward::Fencing() const {
  return (wanted_.phase == Phase::kHandingOver || wanted_.phase == Phase::kYielding) &&
         parts_.machine.descriptor().epoch == wanted_.epoch;
}

void Steward::AskForExport() {
  if (parts_.now() < ask_again_at_) return;
  ask_again_at_ = parts_.now() + parts_.options.replica.raft.heartbeat_interval;
  const NodeId store = partner_.voters[++export_turn_ % partner_.voters.size()];
  const ExportRequest request{partner_.id, parts_.id, parts_.machine.descriptor().position};
  parts_.transport.Send(store, kExportRequestLabel, EncodePeerMessage(request));
}

void Steward::OnExport(Export rows) {
  if (!busy_ || proposing_ || !Importing() || rows.source != partner_.id ||
      rows.import.after != parts_.machine.descriptor().position) {
    return;
  }
  // The same store is asked for the next rows, as soon as these are in.
  ask_again_at_ = Instant::min();
  --export_turn_;
  imported_at_ = parts_.now();
  if (wanted_.phase == Phase::kImporting) return Propose(std::move(rows.import));
  Propose(Absorb{wanted_.epoch, std::move(rows.import)});
}

bool Steward::Offer(const Command& command, raft::Token token) {
  return parts_.replica->Propose(EncodeRecord(kPartitionVersion, command), token) ==
         raft::Admission::kAccepted;
}

void Steward::OnTick() {
  if (busy_) Advance();
  if (parts_.now() >= sweep_at_ && parts_.leader() == parts_.env.self()) SweepExpired();
}

bool Steward::TakeStall(Duration patience) {
  const bool waits = busy_ && Importing();
  if (waits && parts_.now() - imported_at_ < patience) return false;
  imported_at_ = parts_.now();
  if (waits) kImportStalled.Hit();
  return waits;
}

void Steward::WatchLeader(Duration patience) {
  if (!Importing() && !Fencing()) {
    watched_term_ = {};
    return;
  }
  const raft::Raft* raft = parts_.replica ? parts_.replica->raft() : nullptr;
  if (raft == nullptr) return;
  if (watched_term_ != raft->state().term() || watched_descriptor_ != parts_.machine.descriptor()) {
    watched_term_ = raft->state().term();
    watched_descriptor_ = parts_.machine.descriptor();
    watched_since_ = parts_.now();
    shuns_ = false;
  } else if (!shuns_ && parts_.now() - watched_since_ >= patience &&
             raft->role() == raft::Role::kFollower && raft->leader() != NodeId::kNone) {
    kLeaderShunned.Hit();
    shuns_ = true;
  }
}

void Steward::SweepExpired() {
  sweep_at_ = Instant::max();
  const Timestamp now = TimestampOf(parts_.env.clock().WallNow());
  parts_.machine.Run([now, after = swept_to_, rows = parts_.options.rows_per_entry](
                         Engine& engine) { return engine.FindExpired(now, after, rows); },
                     [this](Engine::Sweep sweep) {
                       sweep_at_ = parts_.now();
                       const bool found = !sweep.expire.keys.empty();
                       if (found && !Offer(std::move(sweep.expire), 0)) return;
                       swept_to_ = std::move(sweep.position);
                       if (!swept_to_) sweep_at_ += parts_.options.expiry_interval;
                     });
}

}  // namespace faultline::graph
