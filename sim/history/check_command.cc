#include "sim/history/check_command.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <new>
#include <ostream>
#include <system_error>

#include <fmt/format.h>

#include "sim/check/linearizability.h"
#include "sim/check/order.h"
#include "sim/history/dialects.h"
#include "sim/history/drawing.h"
#include "sim/history/input_text.h"
#include "sim/history/memory_limit.h"
#include "sim/history/recording.h"
#include "sim/scenario/output_file.h"

namespace faultline::sim {
namespace {

constexpr int kExitLinearizable = 0;
constexpr int kExitNotLinearizable = 1;
constexpr int kExitBadInput = 2;
constexpr int kExitUndecided = 3;

constexpr int kOrderFormat = 1;
constexpr size_t kMostWitnessesShown = 40;

constexpr std::array kModelNames = {CasRegisterDialect::kName, KvDialect::kName,
                                    MutexDialect::kName, MultiRegisterDialect::kName,
                                    CardDialect::kName};

std::string Counted(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

template <typename Dialect>
std::string Summary(const Recording<Dialect>& recording) {
  return fmt::format("{} on {} by {}: {} completed, {} failed, {} indeterminate\n",
                     Counted(recording.history.size(), "operation", "operations"),
                     Counted(recording.keys.size(), "key", "keys"),
                     Counted(recording.processes.size(), "process", "processes"),
                     recording.completed, recording.failed,
                     recording.history.size() - recording.completed - recording.failed);
}

template <typename Dialect>
std::string Rejection(const Recording<Dialect>& recording, const Verdict& verdict) {
  const std::string key = recording.keys.Name(verdict.key);
  std::string text = fmt::format("\n{}\n\nThese operations{} cannot be ordered:\n", verdict.reason,
                                 key == "nil" ? "" : " on key " + key);
  const size_t shown = std::min(verdict.witness.size(), kMostWitnessesShown);
  for (const OperationId id : std::span(verdict.witness).last(shown)) {
    const auto [invoked, ended] = recording.lines[id];
    const std::string lines = ended == 0 || ended == invoked
                                  ? fmt::format("line {}", invoked)
                                  : fmt::format("lines {}-{}", invoked, ended);
    text += fmt::format("  {:<21} process {:<5} {}\n", lines,
                        recording.processes.Name(recording.history[id].process),
                        recording.Describe(id));
  }
  if (shown < verdict.witness.size()) {
    text += fmt::format("  and {} before those\n", verdict.witness.size() - shown);
  }
  return text + "\n";
}

template <typename Dialect>
std::string OrderText(const Recording<Dialect>& recording, const Verdict& verdict) {
  std::string text = fmt::format("{{:format {}}}\n", kOrderFormat);
  for (const OperationId id : verdict.order) {
    text += fmt::format("{{:operation {}, :line {}, :text {}}}\n", id, recording.lines[id].invoked,
                        QuoteValue(recording.Describe(id)));
  }
  return text;
}

class CheckRun {
 public:
  CheckRun(const CheckArguments& arguments, std::ostream& out, std::ostream& err)
      : arguments_(arguments),
        order_(arguments.order_path, {&arguments.path, 1}),
        page_(arguments.html, {&arguments.path, 1}),
        out_(ReportStream({&order_, &page_}) == stdout ? out : err),
        err_(err) {}

  int Run() {
    if (!std::ranges::contains(kModelNames, arguments_.model)) {
      err_ << fmt::format("unknown model \"{}\"; the models are {}\n", Excerpt(arguments_.model),
                          fmt::join(kModelNames, ", "));
      return kExitBadInput;
    }
    try {
      return ReadAndCheck();
    } catch (const BadHistory& error) {
      err_ << fmt::format("{}{}: {}\n", InputName(),
                          error.line() == 0 ? "" : fmt::format(":{}", error.line()), error.what());
      return kExitBadInput;
    } catch (const std::bad_alloc&) {
      return Undecided(fmt::format("The memory limit of {} MiB was reached.",
                                   arguments_.memory_limit_bytes >> 20));
    } catch (const std::system_error& error) {
      return Undecided(fmt::format("A thread could not start ({}). Try fewer jobs, or more memory.",
                                   error.what()));
    }
  }

 private:
  int ReadAndCheck() {
    MemoryLimit memory_limit(arguments_.memory_limit_bytes);
    const InputText input(arguments_.path, is_late_);
    if (!input.is_whole()) {
      return TimedOut();
    }
    memory_limit.Charge(input.mapped_bytes());
    if (arguments_.model == CasRegisterDialect::kName) {
      return Check<CasRegisterDialect>(input.text());
    }
    if (arguments_.model == KvDialect::kName) {
      return Check<KvDialect>(input.text());
    }
    if (arguments_.model == CardDialect::kName) {
      return Check<CardDialect>(input.text());
    }
    return arguments_.model == MutexDialect::kName ? Check<MutexDialect>(input.text())
                                                   : Check<MultiRegisterDialect>(input.text());
  }

  template <typename Dialect>
  int Check(std::string_view text) {
    const auto recording = Recorder<Dialect>::Read(text, arguments_.independent_keys, is_late_);
    if (!recording) {
      return TimedOut();
    }
    out_ << Summary(*recording);
    const CheckLimits limits = {.steps = std::numeric_limits<int64_t>::max(),
                                .should_stop = is_late_,
                                .jobs = arguments_.jobs,
                                .wants_order = order_.wanted()};
    const Verdict verdict = CheckLinearizable(recording->history, limits, [&](OperationId id) {
      return fmt::format("{} on line {}", recording->Describe(id), recording->lines[id].invoked);
    });
    if (verdict.outcome == Verdict::Outcome::kUndecided) {
      return TimedOut();
    }
    if (page_.wanted()) {
      page_.Write(DrawHistory(std::filesystem::path(InputName()).filename(), *recording, verdict));
      out_ << fmt::format("It is drawn in {}\n", page_.path());
    }
    if (verdict.outcome == Verdict::Outcome::kNotLinearizable) {
      out_ << Rejection(*recording, verdict) << "not-linearizable\n";
      return kExitNotLinearizable;
    }
    if (limits.wants_order) {
      if (!VerifyOrder(recording->history, verdict.order)) {
        return Undecided(
            "The order that was found fails verification. This is a bug in Faultline.");
      }
      order_.Write(OrderText(*recording, verdict));
      out_ << fmt::format("Its order, verified, is in {}\n", order_.path());
    }
    out_ << "linearizable\n";
    return kExitLinearizable;
  }

  std::string InputName() const {
    return arguments_.path == "-" ? "standard input" : arguments_.path;
  }

  int TimedOut() {
    return Undecided(
        fmt::format("The timeout of {} was reached.", FormatDuration(arguments_.timeout)));
  }

  int Undecided(std::string_view cause) {
    out_ << cause << "\nundecided\n";
    return kExitUndecided;
  }

  const CheckArguments& arguments_;
  const OutputFile order_;
  const OutputFile page_;
  std::ostream& out_;
  std::ostream& err_;
  const std::function<bool()> is_late_ = [timeout = arguments_.timeout,
                                          start = std::chrono::steady_clock::now()] {
    return timeout != Duration::zero() && std::chrono::steady_clock::now() - start >= timeout;
  };
};

}  // namespace

int RunCheck(const CheckArguments& arguments, std::ostream& out, std::ostream& err) {
  try {
    return CheckRun(arguments, out, err).Run();
  } catch (const InputError& error) {
    err << error.what() << '\n';
    return kExitBadInput;
  }
}

std::span<const std::string_view> ModelNames() { return kModelNames; }

}  // namespace faultline::sim
