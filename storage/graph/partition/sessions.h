// The latest write of each client, as rows of kReservedGraph. They make a retry apply once, and go
// with the rows in a split or a merge, so that holds wherever the retry lands.
#pragma once

#include <optional>

#include "storage/graph/partition/commands.h"
#include "storage/graph/partition/transaction.h"

namespace faultline::graph {

bool IsSession(const Key& key);

// The answer, unless the write is new to these codes and must be carried out.
absl::StatusOr<std::optional<Outcome>> Recall(const WriteCall& call, CodeRange codes,
                                              const Status& status, Transaction& changes);

// Counts the write. Beyond its `max_sessions`, the half that have been idle longest are forgotten.
absl::Status Remember(const Write& write, CodeRange codes, Outcome outcome, Status& status,
                      Transaction& changes);

// Where a neighbour's session waits while its rows come in.
Key SetAside(Key session);
// Makes each client's two sessions one. `last` is the neighbour's last page, and `status` does not
// yet have its range.
absl::Status JoinSessions(const Import& last, Status& status, Transaction& changes);

}  // namespace faultline::graph
