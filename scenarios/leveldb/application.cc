#include "scenarios/leveldb/application.h"

#include <utility>

#include "core/env/disk_job.h"
#include "core/env/instrumentation.h"

namespace faultline::leveldb_binding {
namespace {

const Probe kOpened("leveldb.opened", "The database has opened, and all that it holds is right.");
const Probe kCallFailed("leveldb.call-failed", "LevelDB has returned an I/O error.");

constexpr Probability kReads = Probability::Percent(25);

StoreOptions StoreOptionsOf(const sim::Settings& settings) {
  const std::string& skip = settings.Word("options.leveldb.skip");
  return {.new_directory = settings.Flag("options.leveldb.new_directory"),
          .paranoid_checks = settings.Flag("options.leveldb.paranoid_checks"),
          .reuse_logs = settings.Flag("options.leveldb.reuse_logs"),
          .compression = settings.Flag("options.leveldb.compression"),
          .skipped = skip == "sync"    ? Skipped::kSync
                     : skip == "flush" ? Skipped::kFlush
                                       : Skipped::kNothing};
}

}  // namespace

// One process. The promises change only on its event loop, so a call that a crash cuts short, and
// that then sees errors, is not taken for one that failed.
class Application::Life final : public Process {
 public:
  Life(Application& application, Env& env)
      : app_(application),
        env_(env),
        queue_(env.NewDiskQueue()),
        store_(env.files(), app_.options_.skipped),
        think_(app_.settings_.Distribution("workload.think")),
        errors_left_(app_.settings_.Integer("workload.tolerated_errors")) {
    Open();
  }

  void OnMessage(NodeId /*from*/, std::string_view /*bytes*/) override {}

 private:
  bool Draw(std::string_view key) { return app_.random_.Chance(app_.settings_.Chance(key)); }

  void Next() {
    if (app_.on_read_back_ || Draw("workload.reopen")) return Open();
    if (Draw("workload.background")) queue_.Submit([this] { store_.RunBackgroundWork(); }, [] {});
    app_.random_.Chance(kReads) ? Read() : Write();
  }

  void Pause() {
    env_.clock().After(think_.Draw(app_.random_), [this] { Next(); });
  }

  void Open() {
    const auto done = [this](const absl::StatusOr<Survey>& survey) {
      if (!survey.ok()) return OnError(survey.status(), /*may_go_on=*/false);
      if (Report(app_.promises_.JudgeOpening(*survey))) return;
      kOpened.Hit();
      app_.options_.create_if_missing = app_.settings_.Flag("options.leveldb.create_if_missing");
      app_.on_read_back_ ? std::exchange(app_.on_read_back_, nullptr)() : Pause();
    };
    SubmitForResult(queue_, [this] { return store_.OpenAndRead(app_.options_); }, done);
  }

  void Write() {
    const bool sync = Draw("workload.sync");
    const Batch batch = app_.promises_.Begin(
        static_cast<uint32_t>(app_.random_.Below(app_.settings_.Integer("workload.value_bytes"))));
    const auto done = [this, sync, batch,
                       began = app_.context_.kernel().now()](const absl::Status& status) {
      FAULTLINE_TRACE("batch {}{}: {}", batch.number, sync ? ", synced" : "", status.ToString());
      if (!status.ok() && sync) app_.promises_.DoubtUnsynced();
      if (!status.ok()) return OnError(status, /*may_go_on=*/true);
      app_.promises_.Acknowledge(sync);
      app_.context_.CountAcknowledged(/*is_write=*/true, began);
      if (app_.on_progress_) std::exchange(app_.on_progress_, nullptr)();
      Pause();
    };
    SubmitForResult(queue_, [this, sync, batch] { return store_.Write(batch, sync); }, done);
  }

  void Read() {
    const std::string key = Batch::SharedKey(app_.random_.Below(Batch::kSharedKeys));
    const auto done = [this, key, began = app_.context_.kernel().now()](
                          const absl::StatusOr<std::optional<std::string>>& value) {
      if (!value.ok()) return OnError(value.status(), /*may_go_on=*/true);
      if (Report(app_.promises_.JudgeRead(key, *value))) return;
      app_.context_.CountAcknowledged(/*is_write=*/false, began);
      Pause();
    };
    SubmitForResult(queue_, [this, key] { return store_.Get(key); }, done);
  }

  // Halting fails the run unless the disk has reported an error to this process.
  void OnError(const absl::Status& status, bool may_go_on) {
    if (Report(Promises::JudgeError(status))) return;
    kCallFailed.Hit();
    app_.context_.CountUnanswered();
    if (may_go_on && errors_left_-- > 0) return Pause();
    env_.Halt(status.ToString());
  }

  // The run ends at once, since nothing more is promised.
  bool Report(std::optional<Breach> breach) {
    if (!breach) return false;
    sim::Kernel& kernel = app_.context_.kernel();
    kernel.Fail({.kind = sim::FailureKind::kDurability,
                 .check = breach->check,
                 .message = breach->message,
                 .seen_by_client = true});
    kernel.Stop();
    return true;
  }

  Application& app_;
  Env& env_;
  DiskQueue& queue_;
  Store store_;
  sim::DurationDistribution think_;
  int64_t errors_left_;
};

Application::Application(sim::Context& context)
    : context_(context),
      settings_(context.settings()),
      random_(context.kernel().Stream("workload")),
      options_(StoreOptionsOf(settings_)),
      promises_(settings_.Flag("workload.sync_covers_earlier")) {}

std::unique_ptr<Process> Application::Boot(Env& env) { return std::make_unique<Life>(*this, env); }

}  // namespace faultline::leveldb_binding
