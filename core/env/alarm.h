#pragma once

#include <algorithm>
#include <utility>

#include "core/env/env.h"

namespace faultline {

// A deadline that is moved far more often than it is met. It keeps one timer, which fires no later
// than the deadline and is then set again: a timer for each request would double a client's events.
class Alarm {
 public:
  Alarm(Clock& clock, Task ring) : clock_(clock), ring_(std::move(ring)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() = default;

  // Replaces any earlier deadline.
  void RingAfter(Duration delay) {
    deadline_ = clock_.Now() + delay;
    if (deadline_ < timer_at_) StartTimer();
  }
  void Cancel() { deadline_ = Instant::max(); }

 private:
  void StartTimer() {
    timer_at_ = deadline_;
    clock_.After(std::max(deadline_ - clock_.Now(), Duration::zero()),
                 [this, set_for = deadline_] { OnTimer(set_for); });
  }

  void OnTimer(Instant set_for) {
    if (set_for != timer_at_) return;
    timer_at_ = Instant::max();
    if (deadline_ == Instant::max()) return;
    if (deadline_ > set_for) return StartTimer();
    Cancel();
    ring_();
  }

  Clock& clock_;
  Task ring_;
  Instant deadline_ = Instant::max();
  Instant timer_at_ = Instant::max();
};

}  // namespace faultline
