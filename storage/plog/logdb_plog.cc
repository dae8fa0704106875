#include <algorithm>

#include "storage/plog/logdb_stores.h"
#include "storage/plog/record_store.h"

namespace faultline::plog {
namespace {

constexpr std::string_view kStandingMarker = "standing";

// A slot's note.
enum Content : uint8_t { kEmpty, kVote, kChosen };

struct PLogBody {
  int64_t written_at = 0;
  paxos::Record record;
};

absl::StatusOr<PLogBody> ParsePLogBody(std::string_view bytes) {
  PLogBody body;
  Reader in(bytes);
  if (in.Get(body.written_at, body.record.vote, body.record.previous_id, body.record.value) &&
      in.Finished()) {
    return body;
  }
  return absl::InvalidArgumentError("a record of the PLog has the wrong shape");
}

Position PositionIn(EntityId entity, std::span<const RecordStore::Slot> slots) {
  if (slots.empty()) return {entity};
  const RecordStore::Slot& last = slots.back();
  return {entity, last.note == kChosen ? last.entry : last.entry - 1,
          last.note == kEmpty ? last.entry - 1 : last.entry};
}

class LogDbPLog final : public PLog {
 public:
  LogDbPLog(RecordStore store, const Standing& standing, const Options& options)
      : store_(std::move(store)), standing_(standing), options_(options) {}

  absl::Status Write(std::span<const EntityRecord> records, WallTime now) override {
    for (const auto& [entity, record] : records) {
      const Entry newest_chosen = record.chosen ? record.entry : record.entry - 1;
      const Content content = record.chosen ? kChosen : record.vote.empty() ? kEmpty : kVote;
      const RecordStore::Key key{record.entry, options_.whole_values ? newest_chosen : Entry(),
                                 content};
      const int64_t written_at = now.time_since_epoch().count();
      if (record.value.size() < options_.large_value_bytes) {
        store_.Put(entity, key, written_at, record.vote, record.previous_id, record.value);
      } else {
        store_.PutWithValue(entity, key, record.vote.value_id, record.value, written_at,
                            record.vote, record.previous_id, std::string_view());
      }
    }
    return store_.Sync();
  }

  absl::Status Read(EntityId entity, Entry first, Visitor visit) override {
    const std::span<const RecordStore::Slot> slots = store_.SlotsOf(entity);

    // Each record is held back until its successor has said whether it was chosen.
    std::optional<paxos::Record> held;
    for (auto slot = std::ranges::lower_bound(slots, first, {}, &RecordStore::Slot::entry);
         slot != slots.end(); ++slot) {
      FAULTLINE_ASSIGN_OR_RETURN(const std::string_view bytes, store_.Read(*slot));
      FAULTLINE_ASSIGN_OR_RETURN(const PLogBody body, ParsePLogBody(bytes));
      if (held) {
        held->chosen |= held->entry + 1 == slot->entry && held->vote.accepted != 0 &&
                        held->vote.value_id == body.record.previous_id;
        if (!visit(*held)) return absl::OkStatus();
      }
      held = body.record;
      held->entry = slot->entry;
      held->chosen = slot->note == kChosen;
      if (slot->has_value) {
        FAULTLINE_ASSIGN_OR_RETURN(held->value,
                                   ReadValue(entity, held->entry, held->vote.value_id));
      } else {
        held->value = held_value_.assign(body.record.value);
      }
    }
    if (held) visit(*held);
    return absl::OkStatus();
  }

  absl::StatusOr<std::string_view> ReadValue(EntityId entity, Entry entry,
                                             paxos::ValueId id) override {
    return store_.ReadValue(entity, entry, id);
  }

  Position PositionOf(EntityId entity) const override {
    return PositionIn(entity, store_.SlotsOf(entity));
  }

  std::vector<Position> Positions(EntityId first, size_t limit) const override {
    std::vector<Position> positions;
    const auto& entities = store_.entities();
    positions.reserve(std::min(limit, entities.size()));
    for (auto entity = entities.lower_bound(first);
         entity != entities.end() && positions.size() < limit; ++entity) {
      positions.push_back(PositionOf(*entity));
    }
    return positions;
  }

  const Standing& standing() const override { return standing_; }

  absl::Status SetStanding(const Standing& standing) override {
    Writer out;
    out.Put(kPLogFormat, standing.generations, standing.learn_only);
    standing_ = standing;
    return store_.log().WriteMarkers({{{kStandingMarker, out.bytes()}}});
  }

  absl::Status Tidy(WallTime now, AppliedOf applied) override {
    return store_.Compact([&](EntityId entity, Entry entry, std::string_view bytes) {
      if (entry > applied(entity)) return false;
      const absl::StatusOr<PLogBody> body = ParsePLogBody(bytes);
      return body.ok() && now - WallTime(Duration(body->written_at)) >= options_.retention;
    });
  }

 private:
  RecordStore store_;
  Standing standing_;
  Options options_;
  std::string held_value_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<PLog>> OpenPLog(FileSystem& files, const std::string& directory,
                                               const Options& options) {
  FAULTLINE_ASSIGN_OR_RETURN(
      RecordStore store,
      RecordStore::Open(files, directory, options.logdb, kPLogFormat, options.compaction_bytes));
  Standing standing;
  if (const std::optional<std::string_view> marker = store.log().ReadMarker(kStandingMarker)) {
    uint16_t format = 0;
    if (!Reader(*marker).Get(format, standing.generations, standing.learn_only) ||
        format != kPLogFormat) {
      return absl::InvalidArgumentError("the PLog's standing is of an unknown format");
    }
  }
  return std::make_unique<LogDbPLog>(std::move(store), standing, options);
}

}  // namespace faultline::plog
