#include "storage/replica/staged_write.h"

#include <span>

#include "storage/replica/log_layout.h"

namespace faultline::replica {

void StagedWrite::SetIdentity(const raft::Options& options) {
  identity_.Clear();
  identity_.Put(kMarkerVersion, options.group, options.self);
  options.founders.Encode(identity_);
}

void StagedWrite::Stage(const raft::Write& write, const raft::Log& log) {
  shape_ = *write.log;
  vote_.Clear();
  if (write.vote != nullptr) vote_.Put(kMarkerVersion, write.vote->term, write.vote->candidate);
  snapshot_.Clear();
  if (write.snapshot != nullptr) {
    snapshot_.Put(kMarkerVersion);
    write.snapshot->Encode(snapshot_);
  }

  entries_.clear();
  const auto add = [&](raft::LogIndex index) {
    const raft::Entry entry = log.At(index);
    entries_.emplace_back() = {TagOf(entry), entry.payload};
  };
  for (const raft::LogIndex index : shape_.mended) add(index);
  for (raft::LogIndex index = shape_.first; index < shape_.end; ++index) add(index);
}

absl::Status StagedWrite::WriteTo(logdb::LogDb& db) const {
  FAULTLINE_RETURN_IF_ERROR(WriteMarkersAndDropPrefix(db));
  const uint64_t first = shape_.first.value;
  if (first < db.next_index()) FAULTLINE_RETURN_IF_ERROR(db.DeleteFrom(first));
  for (size_t i = 0; i < shape_.mended.size(); ++i) {
    FAULTLINE_RETURN_IF_ERROR(db.Repair(shape_.mended[i].value, entries_[i]));
  }
  const auto appended = std::span(entries_).subspan(shape_.mended.size());
  return appended.empty() ? absl::OkStatus() : db.Append(first, appended);
}

absl::Status StagedWrite::WriteMarkersAndDropPrefix(logdb::LogDb& db) const {
  std::vector<logdb::Marker> markers;
  if (vote_.size() > 0) markers.push_back({kVoteMarker, vote_.bytes()});
  // Nothing is stored before a term is, so this is a log's first write.
  if (vote_.size() > 0 && !db.ReadMarker(kIdentityMarker)) {
    markers.push_back({kIdentityMarker, identity_.bytes()});
  }
  if (snapshot_.size() > 0) markers.push_back({kSnapshotMarker, snapshot_.bytes()});
  if (shape_.reset) return db.Reset(shape_.first.value, markers);
  if (snapshot_.size() > 0) return db.DeleteUpTo(shape_.base.value, markers);
  return markers.empty() ? absl::OkStatus() : db.WriteMarkers(markers);
}

}  // namespace faultline::replica
