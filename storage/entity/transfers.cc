#include "storage/entity/transfers.h"

#include <utility>

#include "core/env/instrumentation.h"

namespace faultline::entity {
namespace {

constexpr uint32_t kUpkeepsBeforeAbandoning = 4;
constexpr uint32_t kUpkeepsBeforeUnpinning = 2 * kUpkeepsBeforeAbandoning;

const Probe kTransferBegan("database.transfer-began", "A replica asked a peer for a whole entity.");
const Probe kTransferPage("database.transfer-page",
                          "A page of a transfer arrived, and more follow.");
const Probe kTransferArrived("database.transfer-arrived",
                             "The last page of a transfer arrived, and is about to be stored.");
const Probe kTransferAbandoned("database.transfer-abandoned",
                               "A transfer was given up, since no page came.");
const Probe kTransferOutdated(
    "database.transfer-outdated",
    "A transferred entity was dropped, since the replica's own is newer.");
const Probe kTransferInstalled("database.transfer-installed",
                               "A transferred entity became durable.");

}  // namespace

bool Transfers::Begin(EntityId id, Acceptor from, OnEnd on_end) {
  if (download_) return false;
  kTransferBegan.Hit();
  download_ = Download{from, id, {.transfer_id = node_.NewId()}, std::move(on_end)};
  RequestPage();
  return true;
}

bool Transfers::OnExpired(Acceptor from, Reader& in) {
  EntityId id = 0;
  Entry entry;
  if (!in.Get(id, entry) || node_.seat.whole_values) return false;
  const Entity* entity = cache_.Find(id);
  if (entity == nullptr || entity->log().chosen() < entry) Begin(id, from);
  return true;
}

void Transfers::RequestPage() {
  const Image& image = download_->image;
  node_.journal.Now()
      .Add(download_->from, Frame::kPageRequest, kTransferLabel)
      .Put(Cursor{download_->entity, image.transfer_id, image.bytes.size()});
}

bool Transfers::OnPageRequest(Acceptor from, Reader& in) {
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

bool Transfers::OnPage(Acceptor from, Reader& in) {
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
void Transfers::Install() {
  kTransferArrived.Hit();
  download_->complete = true;
  const EntityId id = download_->entity;
  node_.journal.Run(
      [id, image = std::move(download_->image)](
          plog::Stores& stores) mutable -> absl::StatusOr<std::optional<Image>> {
        FAULTLINE_ASSIGN_OR_RETURN(const bool replaced,
                                   stores.database->Replace({id,
                                                             {.entry = image.entry,
                                                              .vote = {.value_id = image.value_id},
                                                              .value = image.bytes}}));
        return replaced ? std::optional(std::move(image)) : std::nullopt;
      },
      [this, id](const std::optional<Image>& image) {
        (image ? kTransferInstalled : kTransferOutdated).Hit();
        if (download_->on_end) download_->on_end(image.has_value());
        download_.reset();
        if (Entity* entity = image ? cache_.Fetch(id) : nullptr) {
          entity->Install(image->entry, image->value_id, image->bytes);
        }
      });
}

void Transfers::Upkeep() {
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
