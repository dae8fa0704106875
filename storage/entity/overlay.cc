#include "storage/entity/overlay.h"

#include "core/env/recycle.h"

namespace faultline::entity {
namespace {

// What a write batch spends on each row, beside its key and value.
constexpr size_t kRowOverheadBytes = 2 * sizeof(uint32_t) + 1;

}  // namespace

void Overlay::Reset(const plog::Rows& rows) {
  Reset(std::string_view());
  rows_ = &rows;
}

void Overlay::Reset(std::string_view image) {
  rows_ = nullptr;
  image_ = image;
  writes_.clear();
  Recycle(written_);
}

void Overlay::Add(const plog::RowChange& change) {
  Write& write = writes_.emplace_back(Write{written_.size(), change.key.size()});
  written_.PutRaw(change.key);
  if (!change.value) return;
  write.value_size = change.value->size();
  written_.PutRaw(*change.value);
}

plog::RowChange Overlay::ChangeOf(const Write& write) const {
  const char* const key = written_.bytes().data() + write.offset;
  plog::RowChange change{{key, write.key_size}};
  if (write.value_size) change.value.emplace(key + write.key_size, *write.value_size);
  return change;
}

const Overlay::Write* Overlay::Latest(std::string_view key) const {
  for (size_t i = writes_.size(); i > 0; --i) {
    const Write& write = writes_[i - 1];
    if (write.key_size == key.size() && ChangeOf(write).key == key) return &write;
  }
  return nullptr;
}

[[gnu::flatten]] std::optional<std::string_view> Overlay::Get(std::string_view key) const {
  if (const Write* write = Latest(key)) return ChangeOf(*write).value;
  if (rows_ != nullptr) return rows_->Find(key);
  std::optional<std::string_view> value;
  plog::ForEachChange(image_, [&](const plog::RowChange& row) {
    if (row.key == key) value = row.value;
  });
  return value;
}

bool Overlay::Exceeds(size_t bytes) {
  const size_t at_most = image_.size() + written_.size() + writes_.size() * kRowOverheadBytes;
  return at_most > bytes && WriteBatch().size() > bytes;
}

[[gnu::flatten]] std::string_view Overlay::WriteBatch() {
  Recycle(batch_);
  for (const Write& write : writes_) {
    const plog::RowChange change = ChangeOf(write);
    if (Latest(change.key) == &write && (change.value || rows_ != nullptr)) Encode(change, batch_);
  }
  plog::ForEachChange(image_, [&](const plog::RowChange& row) {
    if (Latest(row.key) == nullptr) Encode(row, batch_);
  });
  return batch_.bytes();
}

}  // namespace faultline::entity
