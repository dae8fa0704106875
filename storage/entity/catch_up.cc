#include "storage/entity/catch_up.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/env/instrumentation.h"

namespace faultline::entity {
namespace {

constexpr size_t kRecordsPerAnswer = 10;
constexpr size_t kBytesPerAnswer = size_t{1} << 20;
constexpr uint32_t kUpkeepsBeforeAbandoning = 4;
constexpr uint32_t kUpkeepsBeforeUnpinning = 2 * kUpkeepsBeforeAbandoning;

const Probe kRecordsSent("database.records-sent",
                         "A laggard was sent chosen records from the PLog.");
const Probe kTransferBegan("database.transfer-began",
                           "A replica fell behind expiry, and asked for the whole entity.");
const Probe kTransferPage("database.transfer-page",
                          "A page of a transfer arrived, and more follow.");
const Probe kTransferArrived("database.transfer-arrived",
                             "The last page of a transfer arrived, and is about to be stored.");
const Probe kTransferAbandoned("database.transfer-abandoned",
                               "A transfer was given up, since no page came.");
const Probe kTransferInstalled("database.transfer-installed",
                               "A transferred entity became durable.");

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

bool CatchUp::OnExpired(Acceptor from, Reader& in) {
  EntityId id = 0;
  Entry entry;
  if (!in.Get(id, entry) || node_.seat.whole_values) return false;
  const Entity* entity = cache_.Find(id);
  if (download_ || (entity != nullptr && entity->log().chosen() >= entry)) return true;
  kTransferBegan.Hit();
  download_ = Download{from, id, {.transfer_id = node_.NewId()}};
  RequestPage();
  return true;
}

void CatchUp::RequestPage() {
  const Image& image = download_->image;
  node_.journal.Now()
      .Add(download_->from, Frame::kPageRequest, kTransferLabel)
      .Put(Cursor{download_->entity, image.transfer_id, image.bytes.size()});
}

bool CatchUp::OnPageRequest(Acceptor from, Reader& in) {
  Cursor cursor;
  if (!in.Get(cursor) || node_.seat.whole_values) return false;
  const Entity* entity = cache_.Fetch(cursor.entity);
  if (entity == nullptr || entity->loading()) return true;

  std::optional<Image>& image = uploads_[from];
  if (!image || image->transfer_id != cursor.transfer_id) {
    if (cursor.offset != 0) return true;
    image = Image{cursor.transfer_id, entity->log().chosen(), entity->log().chosen_id(),
                  entity->rows().Image()};
  }
  if (cursor.offset > image->bytes.size()) return true;
  image->idle_upkeeps = 0;
  entity->outbox()
      .Add(from, Frame::kPage, kTransferLabel)
      .Put(cursor, image->entry, image->value_id, uint64_t{image->bytes.size()},
           std::string_view(image->bytes).substr(cursor.offset, node_.options.transfer_page_bytes));
  return true;
}

bool CatchUp::OnPage(Acceptor from, Reader& in) {
  Cursor cursor;
  Entry entry;
  paxos::ValueId value_id;
  uint64_t size = 0;
  std::string_view page;
  if (!in.Get(cursor, entry, value_id, size, page)) return false;
  if (!download_ || download_->complete || download_->from != from) return true;
  Image& image = download_->image;
  if (cursor.transfer_id != image.transfer_id || cursor.offset != image.bytes.size()) return true;

  // A repeated first request makes a peer that has lost its image take a newer one.
  if (cursor.offset != 0 && entry != image.entry) return true;
  image.entry = entry;
  image.value_id = value_id;
  image.bytes.append(page);
  image.idle_upkeeps = 0;
  if (image.bytes.size() < size) {
    kTransferPage.Hit();
    RequestPage();
  } else if (plog::IsWriteBatch(image.bytes)) {
    Install();
  } else {
    download_.reset();
  }
  return true;
}

// One record replaces the entity, so a crash leaves it as it was or as it will be.
void CatchUp::Install() {
  kTransferArrived.Hit();
  download_->complete = true;
  const EntityId id = download_->entity;
  node_.journal.Run(
      [id,
       image = std::move(download_->image)](plog::Stores& stores) mutable -> absl::StatusOr<Image> {
        FAULTLINE_RETURN_IF_ERROR(stores.database->Replace(
            {id,
             {.entry = image.entry, .vote = {.value_id = image.value_id}, .value = image.bytes}}));
        return std::move(image);
      },
      [this, id](const Image& image) {
        kTransferInstalled.Hit();
        download_.reset();
        if (Entity* entity = cache_.Fetch(id)) {
          entity->Install(image.entry, image.value_id, image.bytes);
        }
      });
}

void CatchUp::Upkeep() {
  const auto allowance =
      static_cast<int64_t>(node_.options.catch_up_bytes_per_second) *
      std::chrono::ceil<std::chrono::milliseconds>(node_.options.upkeep).count() / std::milli::den;
  bytes_allowed_ = std::min(bytes_allowed_, int64_t{0}) + std::max(allowance, int64_t{1});
  for (std::optional<Image>& image : uploads_) {
    if (image && ++image->idle_upkeeps > kUpkeepsBeforeUnpinning) image.reset();
  }
  if (!download_ || download_->complete) return;
  const uint32_t idle = ++download_->image.idle_upkeeps;
  if (idle > kUpkeepsBeforeAbandoning) {
    kTransferAbandoned.Hit();
    download_.reset();
  } else if (idle > 1) {
    RequestPage();
  }
}

}  // namespace faultline::entity
