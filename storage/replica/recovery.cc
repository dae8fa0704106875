#include "storage/replica/recovery.h"

#include <string>

#include <fmt/core.h>

#include "core/env/instrumentation.h"
#include "storage/replica/log_layout.h"

namespace faultline::replica {
namespace {

const Probe kDamageFound("raft.damaged-entry-found", "A node started with a damaged entry.");
const Probe kLogSuperseded("raft.log-superseded",
                           "A node started with a snapshot that its log does not reach.");

std::string DescribeIdentity(const raft::Options& options) {
  return fmt::format("{} of group {}, founded by {}", options.self,
                     static_cast<uint64_t>(options.group), options.founders.ToString());
}

bool IsConfiguration(std::string_view payload) {
  Reader reader(payload);
  return raft::Configuration().Decode(reader) && reader.Finished();
}

// An absent marker leaves its value as it is.
absl::Status ReadMarker(const logdb::LogDb& db, std::string_view key,
                        absl::FunctionRef<bool(Reader&)> decode) {
  const std::optional<std::string_view> bytes = db.ReadMarker(key);
  if (!bytes) return absl::OkStatus();
  Reader reader(*bytes);
  uint8_t version = 0;
  if (reader.Get(version) && version == kMarkerVersion && decode(reader) && reader.Finished()) {
    return absl::OkStatus();
  }
  return absl::DataLossError(fmt::format("marker {} is not of version {}", key, kMarkerVersion));
}

// A crash can part a snapshot's marker from the writes to the log that go with it.
absl::Status AlignWithSnapshot(logdb::LogDb& db, raft::EntryId last) {
  const uint64_t index = last.index.value;
  if (db.first_index() > index + 1) {
    return absl::DataLossError(fmt::format(
        "the log starts at entry {}, but the snapshot ends at {}", db.first_index(), index));
  }
  if (db.first_index() == index + 1) return absl::OkStatus();
  if (index < db.next_index()) {
    FAULTLINE_ASSIGN_OR_RETURN(const uint64_t tag, db.ReadTag(index));
    if (TermOf(tag) == last.term) return absl::OkStatus();
  }
  kLogSuperseded.Hit();
  return db.Reset(index + 1);
}

absl::Status ReadEntries(logdb::LogDb& db, Recovery& recovery) {
  raft::Log& log = recovery.recovered.log;
  const raft::Term latest = recovery.recovered.vote.term;
  const auto next = [&] { return log.last_index().value + 1; };
  absl::Status refusal;
  const auto refuse = [&](std::string_view part, std::string_view cause) {
    refusal = absl::DataLossError(fmt::format("the {} of entry {} {}", part, next(), cause));
    return false;
  };
  const auto follows = [&](uint64_t tag) {
    if (KindOf(tag) > raft::EntryKind::kConfiguration) return refuse("kind", "is unknown");
    return (TermOf(tag) >= log.last().term && TermOf(tag) <= latest) ||
           refuse("term", "fits neither the log nor the stored vote");
  };
  while (refusal.ok() && next() < db.next_index()) {
    absl::Status status = db.Read(next(), db.next_index(), [&](uint64_t, const logdb::Entry& read) {
      if (!follows(read.tag)) return false;
      if (KindOf(read.tag) == raft::EntryKind::kConfiguration && !IsConfiguration(read.payload)) {
        return refuse("payload", "is no configuration");
      }
      log.Append({TermOf(read.tag), KindOf(read.tag), read.payload});
      return true;
    });
    if (status.ok()) continue;
    if (absl::IsUnavailable(status)) {
      recovery.read_error = std::move(status);
    } else if (!absl::IsDataLoss(status)) {
      return status;
    }
    FAULTLINE_ASSIGN_OR_RETURN(const uint64_t tag, db.ReadTag(next()));
    FAULTLINE_TRACE("entry {} is damaged", next());
    kDamageFound.Hit();
    if (follows(tag)) log.AppendDamaged(TermOf(tag), KindOf(tag));
  }
  return refusal;
}

}  // namespace

absl::Status CheckIdentity(const logdb::LogDb& db, const raft::Options& options) {
  if (!db.ReadMarker(kIdentityMarker)) {
    if (db.markers().empty()) return absl::OkStatus();
    return absl::FailedPreconditionError(
        fmt::format("the log is in use, and has no marker {}", kIdentityMarker));
  }
  raft::Options stored;
  FAULTLINE_RETURN_IF_ERROR(ReadMarker(db, kIdentityMarker, [&](Reader& reader) {
    return reader.Get(stored.group, stored.self) && stored.founders.Decode(reader);
  }));
  if (stored.group == options.group && stored.self == options.self &&
      stored.founders == options.founders) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(fmt::format("the directory belongs to {}, and this is {}",
                                                   DescribeIdentity(stored),
                                                   DescribeIdentity(options)));
}

absl::StatusOr<Recovery> Recover(logdb::LogDb& db) {
  Recovery recovery;
  raft::Recovered& recovered = recovery.recovered;
  FAULTLINE_RETURN_IF_ERROR(ReadMarker(db, kVoteMarker, [&](Reader& reader) {
    return reader.Get(recovered.vote.term, recovered.vote.candidate);
  }));
  FAULTLINE_RETURN_IF_ERROR(ReadMarker(
      db, kSnapshotMarker, [&](Reader& reader) { return recovered.snapshot.Decode(reader); }));
  FAULTLINE_RETURN_IF_ERROR(AlignWithSnapshot(db, recovered.snapshot.last));
  recovered.log = raft::Log(recovered.snapshot.last);
  FAULTLINE_RETURN_IF_ERROR(ReadEntries(db, recovery));
  return recovery;
}

}  // namespace faultline::replica
