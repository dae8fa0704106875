#include "storage/rocks/quiet_env.h"

#include <algorithm>
#include <utility>

#include <rocksdb/system_clock.h>

namespace faultline::rocks {
namespace {

// Times are stored in tables as varints, so a moving clock would change the sizes of files.
class StoppedClock final : public rocksdb::SystemClock {
 public:
  const char* Name() const override { return "stopped"; }
  uint64_t NowMicros() override { return 1'000'000; }
  void SleepForMicroseconds(int /*micros*/) override {}
  rocksdb::Status GetCurrentTime(int64_t* seconds) override {
    *seconds = 1;
    return rocksdb::Status::OK();
  }
  std::string TimeToString(uint64_t seconds) override { return std::to_string(seconds); }
};

}  // namespace

QuietEnv::QuietEnv(const std::shared_ptr<rocksdb::FileSystem>& files)
    : EnvWrapper(rocksdb::NewCompositeEnv(files)) {
  file_system_ = files;
  system_clock_ = std::make_shared<StoppedClock>();
}

bool QuietEnv::HasWork(Priority priority) const {
  return std::ranges::contains(queued_, priority, &Work::priority);
}

void QuietEnv::RunNext(Priority priority) {
  const auto next = std::ranges::find(queued_, priority, &Work::priority);
  if (next == queued_.end()) return;
  const Work work = *next;
  queued_.erase(next);
  work.run(work.argument);
}

// The caller holds the database's mutex, so the work cannot run here.
void QuietEnv::Schedule(void (*run)(void*), void* argument, Priority priority, void* tag,
                        void (*cancel)(void*)) {
  queued_.push_back({run, cancel, argument, tag, priority});
}

int QuietEnv::UnSchedule(void* tag, Priority priority) {
  int cancelled = 0;
  for (const Work& work : std::exchange(queued_, {})) {
    if (work.tag != tag || work.priority != priority) {
      queued_.push_back(work);
      continue;
    }
    ++cancelled;
    if (work.cancel != nullptr) work.cancel(work.argument);
  }
  return cancelled;
}

uint64_t QuietEnv::NowMicros() { return system_clock_->NowMicros(); }
uint64_t QuietEnv::NowNanos() { return system_clock_->NowNanos(); }
rocksdb::Status QuietEnv::GetCurrentTime(int64_t* seconds) {
  return system_clock_->GetCurrentTime(seconds);
}

}  // namespace faultline::rocks
