#include "storage/entity/catch_up.h"

#include <algorithm>

#include "core/env/instrumentation.h"
#include "storage/entity/record_list.h"

namespace faultline::entity {
namespace {

constexpr size_t kRecordsPerAnswer = 10;
constexpr size_t kBytesPerAnswer = size_t{1} << 20;

const Probe kRecordsSent("database.records-sent",
                         "A laggard was sent chosen records from the PLog.");

absl::StatusOr<RecordList> ReadChosen(plog::PLog& plog, EntityId entity, Entry first) {
  RecordList chosen;
  FAULTLINE_RETURN_IF_ERROR(plog.Read(entity, first, [&](const paxos::Record& record) {
    if (!record.chosen || record.entry != first + chosen.size()) return false;
    chosen.Add(entity, record);
    return chosen.size() < kRecordsPerAnswer && chosen.bytes() < kBytesPerAnswer;
  }));
  return chosen;
}

}  // namespace

void CatchUp::SendStored(Entity& entity, Acceptor to, Entry first) {
  if (bytes_allowed_ <= 0) return;
  entity.StoreChosen();
  const EntityId id = entity.id();
  const auto send = [this, id, to, first](RecordList& chosen) {
    const Entity* sender = cache_.Find(id);
    if (sender == nullptr || sender->loading()) return;
    if (chosen.empty()) {
      return sender->outbox().Add(to, Frame::kExpired, kTransferLabel).Put(id, first);
    }
    kRecordsSent.Hit();
    for (const auto& [owner, record] : chosen.Seal()) {
      paxos::Message message =
          sender->log().ChosenMessage(record.entry, record.vote.value_id, record.value);
      if (record.entry + 1 < first + chosen.size()) message.flags = paxos::Message::kMoreFollow;
      sender->outbox().Add(to, message);
      bytes_allowed_ -= std::ssize(record.value);
    }
  };
  node_.journal.Run(
      [id, first](plog::Stores& stores) { return ReadChosen(*stores.plog, id, first); }, send);
}

void CatchUp::Upkeep() {
  const auto allowance =
      static_cast<int64_t>(node_.options.catch_up_bytes_per_second) *
      std::chrono::ceil<std::chrono::milliseconds>(node_.options.upkeep).count() / std::milli::den;
  bytes_allowed_ = std::min(bytes_allowed_, int64_t{0}) + std::max(allowance, int64_t{1});
}

}  // namespace faultline::entity
