#include "storage/graph/partition/sessions.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/env/instrumentation.h"
#include "core/env/record.h"

namespace faultline::graph {
namespace {

const Probe kRepeatAbsorbed("graph.repeat-absorbed",
                            "A write reached a partition's log twice, and applied once.");
const Probe kSessionExpired("graph.session-expired",
                            "A write may belong to a session that has been forgotten.");

constexpr std::string_view kSessionPrefix = "session:";
constexpr Code kAsideCode = 1;
// Of a Session. One that has a single mark for all the partition's codes is stored as a
// WholeSession, under kPartitionVersion.
constexpr uint8_t kMarkedSessionVersion = 2;

// A client's latest write to some codes.
struct Mark {
  static auto Fields(auto& self) { return std::tie(self.codes, self.number, self.outcome); }

  CodeRange codes;
  uint64_t number = 0;
  Outcome outcome = Outcome::kOk;
};

struct Session {
  static auto Fields(auto& self) { return std::tie(self.marks, self.used); }

  // They do not overlap. Only a merge leads to more than one: a batch may have reached one side.
  std::vector<Mark> marks;
  // The partition's count of writes, its latest included.
  uint64_t used = 0;
};

struct WholeSession {
  static auto Fields(auto& self) { return std::tie(self.number, self.outcome, self.used); }

  uint64_t number = 0;
  Outcome outcome = Outcome::kOk;
  uint64_t used = 0;
};

Key SessionKey(uint64_t session) {
  return {Table::kUnknown, kReservedGraph, 0, std::string(kSessionPrefix) + EncodeCount(session)};
}

void AddWithin(CodeRange codes, Mark mark, std::vector<Mark>& marks) {
  mark.codes = mark.codes.Within(codes);
  if (!mark.codes.empty()) marks.push_back(mark);
}

// It drops what a split has left of other partitions' marks.
Session DecodeSession(std::string_view value, CodeRange own) {
  if (const auto whole = DecodeRecord<WholeSession>(kPartitionVersion, value)) {
    return {{{own, whole->number, whole->outcome}}, whole->used};
  }
  const std::optional<Session> stored = DecodeRecord<Session>(kMarkedSessionVersion, value);
  FAULTLINE_ASSERT(stored.has_value(), "a session is of an unknown version");
  Session session{.used = stored->used};
  for (const Mark& mark : stored->marks) AddWithin(own, mark, session.marks);
  return session;
}

std::string EncodeSession(const Session& session, CodeRange own) {
  if (session.marks.empty() || session.marks.front().codes != own) {
    return EncodeRecord(kMarkedSessionVersion, session);
  }
  const Mark& only = session.marks.front();
  return EncodeRecord(kPartitionVersion, WholeSession{only.number, only.outcome, session.used});
}

Rows ReservedRows(const Transaction& changes) {
  return RowsIn(changes.before(), {{Table::kUnknown, kReservedGraph}});
}

absl::Status ForgetIdlest(Status& status, Transaction& changes) {
  std::multimap<uint64_t, Key> by_use;
  FAULTLINE_RETURN_IF_ERROR(ForEach(ReservedRows(changes), [&](const Row& row) {
    if (!IsSession(row.key)) return;
    by_use.emplace(DecodeSession(row.value, status.descriptor.range).used, row.key);
  }));
  Estate& estate = status.estate;
  for (const auto& [used, key] : by_use) {
    if (estate.sessions <= by_use.size() / 2) break;
    changes.Delete(key);
    estate.forgotten = std::max(estate.forgotten, used);
    --estate.sessions;
  }
  return absl::OkStatus();
}

}  // namespace

bool IsSession(const Key& key) {
  return key.graph == kReservedGraph && key.code == 0 && key.name.starts_with(kSessionPrefix);
}

// A copy that was applied marked all these codes, so any one mark among them tells.
absl::StatusOr<std::optional<Outcome>> Recall(const WriteCall& call, CodeRange codes,
                                              const Status& status, Transaction& changes) {
  FAULTLINE_ASSIGN_OR_RETURN(const auto stored, changes.Get(SessionKey(call.session)));
  const Session session = stored ? DecodeSession(*stored, status.descriptor.range) : Session();
  const Mark* latest = nullptr;
  for (const Mark& mark : session.marks) {
    if (!mark.codes.Overlaps(codes)) continue;
    if (latest == nullptr || mark.number > latest->number) latest = &mark;
  }
  if (latest == nullptr) {
    // Any copy that was applied was counted after `seen`.
    if (call.seen.value_or(0) >= status.estate.forgotten) return std::nullopt;
    kSessionExpired.Hit();
    return Outcome::kSessionExpired;
  }
  if (call.number > latest->number) return std::nullopt;
  // The client has given up on it, and must not see it take effect after a later write.
  if (call.number < latest->number) return Outcome::kUnknown;
  kRepeatAbsorbed.Hit();
  return latest->outcome;
}

absl::Status Remember(const Write& write, CodeRange codes, Outcome outcome, Status& status,
                      Transaction& changes) {
  const CodeRange own = status.descriptor.range;
  const Key key = SessionKey(write.call.session);
  FAULTLINE_ASSIGN_OR_RETURN(const auto stored, changes.Get(key));
  Session session{{{codes, write.call.number, outcome}}, ++status.estate.writes};
  if (stored) {
    for (const Mark& older : DecodeSession(*stored, own).marks) {
      AddWithin({own.first, codes.first}, older, session.marks);
      AddWithin({codes.end, own.end}, older, session.marks);
    }
  } else {
    if (status.estate.sessions >= write.max_sessions) {
      FAULTLINE_RETURN_IF_ERROR(ForgetIdlest(status, changes));
    }
    ++status.estate.sessions;
  }
  changes.Put(key, EncodeSession(session, own));
  return absl::OkStatus();
}

Key SetAside(Key session) {
  session.code = kAsideCode;
  return session;
}

absl::Status JoinSessions(const Import& last, Status& status, Transaction& changes) {
  const CodeRange own = status.descriptor.range;
  std::map<Key, Session> joined;
  const auto add = [&](Key key, std::string_view value) {
    const bool aside = key.code == kAsideCode;
    if (aside) changes.Delete(key);
    const Session part = DecodeSession(value, aside ? last.range : own);
    key.code = 0;
    Session& whole = joined[key];
    whole.marks.insert(whole.marks.end(), part.marks.begin(), part.marks.end());
    whole.used = std::max(whole.used, part.used);
  };
  FAULTLINE_RETURN_IF_ERROR(ForEach(ReservedRows(changes), [&](const Row& row) {
    if (row.key.name.starts_with(kSessionPrefix)) add(row.key, row.value);
  }));
  for (const Row& row : last.rows) {
    if (IsSession(row.key)) add(SetAside(row.key), row.value);
  }
  for (const auto& [key, session] : joined) {
    changes.Put(key, EncodeSession(session, {own.first, last.range.end}));
  }
  // Clients hold readings of both counts, and neither may go back.
  Estate& estate = status.estate;
  estate.writes = std::max(estate.writes, last.estate.writes);
  estate.forgotten = std::max(estate.forgotten, last.estate.forgotten);
  estate.sessions = joined.size();
  return absl::OkStatus();
}

}  // namespace faultline::graph
