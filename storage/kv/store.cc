#include "storage/kv/store.h"

#include <algorithm>
#include <utility>

#include "core/env/instrumentation.h"

namespace faultline::kv {
namespace {

const Probe kRepeatAbsorbed("kv.repeat-absorbed",
                            "A write reached the log twice, and applied once.");
const Probe kSessionExpired("kv.session-expired", "A write found that its session had expired.");

// A value is hashed block by block, so that an append costs no more as it grows.
constexpr size_t kHashedBlockBytes = 2048;

// A value that was once far longer gives its memory back.
constexpr size_t kSpareValueBytes = 4096;

enum class RecordType : uint8_t { kItem, kSession, kSweep };

void PutRecord(Writer& records, const auto&... fields) {
  const size_t start = records.size();
  records.Put(uint32_t{0}, fields...);
  records.Patch(start, static_cast<uint32_t>(records.size() - start - sizeof(uint32_t)));
}

}  // namespace

std::string_view Store::Get(std::string_view key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? std::string_view() : found->second->value;
}

Result Store::Apply(const Request& request, raft::LogIndex index) {
  if (request.function == Function::kOpenSession) return OpenSession(request, index);
  Session* session = FindSession(request.client);
  if (session == nullptr || session->opened.value != request.session || !session->LiveAt(index)) {
    kSessionExpired.Hit();
    return {Code::kSessionExpired, index};
  }
  // The client has given up on it, and must not see it take effect after a later write.
  if (request.number < session->number) return {Code::kUnknown, index};

  const bool repeat = request.number == session->number;
  if (repeat) kRepeatAbsorbed.Hit();
  const Result result = repeat ? session->result : Result{Write(request), index};
  digest_ -= session->Digest();
  session->used = index;
  session->number = request.number;
  session->result = result;
  digest_ += session->Digest();
  return result;
}

Result Store::OpenSession(const Request& request, raft::LogIndex index) {
  if (sessions_.size() >= sweep_at_) DropExpiredSessions(index);
  // A late copy of the request must not end the session that the first copy opened.
  const Session* old = FindSession(request.client);
  const bool repeat = old != nullptr && old->opener == request.number && old->LiveAt(index);
  Session session = repeat ? *old
                           : Session{.client = request.client,
                                     .opened = index,
                                     .opener = request.number,
                                     .lifetime = request.session,
                                     .number = request.number};
  session.used = index;
  SetSession(session);
  return {Code::kOk, session.opened};
}

Code Store::Write(const Request& request) {
  if (request.function == Function::kCas && Get(request.key) != request.expected) {
    return Code::kMismatch;
  }
  Item& item = ItemOf(request.key);
  const size_t kept = request.function == Function::kAppend ? item.value.size() : 0;
  if (kept + request.value.size() > kMaxValueBytes) return Code::kTooLarge;
  item.value.resize(kept + request.value.size());
  if (item.value.capacity() > 2 * item.value.size() + kSpareValueBytes) item.value.shrink_to_fit();
  request.value.copy(item.value.data() + kept, request.value.size());
  Rehash(item, kept);
  return Code::kOk;
}

Store::Item& Store::ItemOf(std::string_view key) {
  if (const auto found = by_key_.find(key); found != by_key_.end()) return *found->second;
  Item& item = items_.emplace_back(Item{.key = std::string(key), .key_hash = Hash(key)});
  by_key_.emplace(item.key, &item);
  return item;
}

void Store::Rehash(Item& item, size_t unchanged) {
  if (unchanged == 0) item.blocks_hash = item.key_hash;
  std::string_view rest = item.value;
  rest.remove_prefix(unchanged - unchanged % kHashedBlockBytes);
  for (; rest.size() >= kHashedBlockBytes; rest.remove_prefix(kHashedBlockBytes)) {
    item.blocks_hash = Hash(rest.substr(0, kHashedBlockBytes), item.blocks_hash);
  }
  digest_ -= item.digest;
  item.digest = item.value.empty() ? 0 : Hash(rest, item.blocks_hash);
  digest_ += item.digest;
}

// No two sessions were opened by the same entry.
uint64_t Store::Session::Digest() const {
  return Scramble(number ^ opened.value << 35 ^ used.value << 3 ^
                  static_cast<uint64_t>(result.code));
}

Store::Session* Store::FindSession(NodeId client) {
  if (sessions_.empty()) return nullptr;
  // Clients are most often numbered without gaps.
  const size_t guess = static_cast<uint32_t>(client) - static_cast<uint32_t>(sessions_[0].client);
  if (guess < sessions_.size() && sessions_[guess].client == client) return &sessions_[guess];
  const auto found = std::ranges::lower_bound(sessions_, client, {}, &Session::client);
  return found != sessions_.end() && found->client == client ? &*found : nullptr;
}

void Store::SetSession(const Session& session) {
  digest_ += session.Digest();
  if (Session* old = FindSession(session.client)) {
    digest_ -= std::exchange(*old, session).Digest();
  } else {
    sessions_.insert(std::ranges::lower_bound(sessions_, session.client, {}, &Session::client),
                     session);
  }
}

void Store::DropExpiredSessions(raft::LogIndex index) {
  std::erase_if(sessions_, [&](const Session& session) {
    if (session.LiveAt(index)) return false;
    digest_ -= session.Digest();
    return true;
  });
  sweep_at_ = 2 * sessions_.size();
}

void Store::Save(Writer& records) const {
  PutRecord(records, RecordType::kSweep, sweep_at_);
  for (const Session& session : sessions_) {
    PutRecord(records, RecordType::kSession, session.client, session.opened, session.opener,
              session.used, session.lifetime, session.number, session.result.code,
              session.result.index);
  }
  for (const Item& item : items_) {
    PutRecord(records, RecordType::kItem, std::string_view(item.key), std::string_view(item.value));
  }
}

bool Store::Load(std::string_view records) {
  for (Reader reader(records); !reader.Finished();) {
    std::string_view record;
    if (!reader.Get(record) || !LoadRecord(record)) return false;
  }
  return true;
}

bool Store::LoadRecord(std::string_view record) {
  Reader reader(record);
  RecordType type{};
  if (!reader.Get(type)) return false;
  if (type == RecordType::kItem) {
    Request put{.function = Function::kPut};
    return reader.Get(put.key, put.value) && reader.Finished() && Write(put) == Code::kOk;
  }
  if (type == RecordType::kSession) {
    Session session;
    if (!reader.Get(session.client, session.opened, session.opener, session.used, session.lifetime,
                    session.number, session.result.code, session.result.index)) {
      return false;
    }
    SetSession(session);
    return reader.Finished() && session.result.code <= Code::kTooLarge;
  }
  return type == RecordType::kSweep && reader.Get(sweep_at_) && reader.Finished();
}

}  // namespace faultline::kv
