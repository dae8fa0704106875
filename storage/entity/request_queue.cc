#include "storage/entity/request_queue.h"

#include <algorithm>
#include <utility>

#include "core/env/instrumentation.h"
#include "core/env/recycle.h"

namespace faultline::entity {
namespace {

const Probe kRepeatRecalled("entity.repeat-recalled",
                            "A write that had already run was given its first result.");
const Probe kRepeatForgotten("entity.repeat-forgotten",
                             "A write was refused, since it may have run and been forgotten.");
const Probe kTooLarge("entity.too-large", "A write was refused, since no entry could hold it.");
const Probe kBatched("entity.batched", "Several writes were proposed as one entry.");

}  // namespace

void RequestQueue::Push(NodeId client, const Request& request, Instant now) {
  if (size_ == requests_.size()) requests_.emplace_back();
  if (size_ == 0) ++bench_.entities_with_requests;
  ++bench_.queued_requests;
  Waiting& waiting = requests_[size_++];
  waiting.client = client;
  waiting.id = request.id;
  waiting.arrived = now;
  waiting.body.assign(request.body);
}

void RequestQueue::Execute(Outbox& outbox) {
  bench_.executed.clear();
  bench_.sessions.Load(bench_.overlay.Get(Sessions::kRowKey).value_or(""));
  batch_size_ = 0;
  while (batch_size_ < std::min(size_, node_.options.requests_per_entry)) {
    Waiting& request = requests_[batch_size_];
    Recycle(request.result);
    if (bench_.service.IsRead(request.body)) {
      request.code = bench_.service.Execute(request.body, bench_.overlay, request.result);
    } else if (const std::optional<Code> earlier = bench_.sessions.Recall(request.id)) {
      (*earlier == Code::kForgotten ? kRepeatForgotten : kRepeatRecalled).Hit();
      request.code = *earlier;
      // This batch's own writes may be what made the entity forget, and they may never be chosen.
      if (*earlier == Code::kForgotten ? bench_.executed.empty()
                                       : !std::ranges::contains(bench_.executed, request.id)) {
        outbox.Add(request.client, Reply{request.id, request.code});
        Drop(batch_size_, 1);
        continue;
      }
    } else if (!ExecuteWrite(request)) {
      break;
    }
    ++batch_size_;
  }
  if (bench_.executed.size() > 1) kBatched.Hit();
  if (!bench_.executed.empty()) bench_.overlay.Put(Sessions::kRowKey, bench_.sessions.Row());
}

// A refusal is remembered like a success, or a late copy of the request could still take effect.
// Returns false if the request must wait for an entry with more room.
bool RequestQueue::ExecuteWrite(Waiting& request) {
  const size_t writes_before = bench_.overlay.writes();
  request.code = bench_.service.Execute(request.body, bench_.overlay, request.result);
  request.result.Clear();
  const size_t limit = node_.options.entry_bytes;
  if (bench_.overlay.Exceeds(limit - std::min(limit, Sessions::RowBytes(node_.options.sessions)))) {
    bench_.overlay.RollBackTo(writes_before);
    if (writes_before > 0) return false;
    kTooLarge.Hit();
    request.code = Code::kTooLarge;
  }
  bench_.sessions.Remember(request.id, request.code, node_.options.sessions);
  bench_.executed.push_back(request.id);
  return true;
}

void RequestQueue::Release(Outbox& outbox, Instant round_began) {
  for (const Waiting& request : std::span(requests_).first(batch_size_)) {
    node_.statistics.queue.Add(round_began - request.arrived);
    outbox.Add(request.client, Reply{request.id, request.code, request.result.bytes()});
  }
  Drop(0, std::exchange(batch_size_, 0));
}

bool RequestQueue::TurnAway(Instant arrived_by, Code code) {
  size_t count = 0;
  for (; count < size_ && requests_[count].arrived <= arrived_by; ++count) {
    node_.journal.Now().Add(requests_[count].client, Reply{requests_[count].id, code});
  }
  Drop(0, count);
  batch_size_ -= std::min(batch_size_, count);
  return count > 0;
}

void RequestQueue::Drop(size_t first, size_t count) {
  const std::span waiting = std::span(requests_).subspan(first, size_ - first);
  for (Waiting& request : waiting.first(count)) {
    Recycle(request.body);
    Recycle(request.result);
  }
  std::rotate(waiting.begin(), waiting.begin() + static_cast<ptrdiff_t>(count), waiting.end());
  if (count > 0 && count == size_) --bench_.entities_with_requests;
  bench_.queued_requests -= count;
  size_ -= count;
}

}  // namespace faultline::entity
