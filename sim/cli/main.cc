#include "sim/cli/main.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <thread>

#include <CLI/CLI.hpp>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "sim/cli/arguments.h"
#include "sim/cli/commands.h"
#include "sim/cli/usage.h"
#include "sim/history/check_command.h"
#include "sim/report/listing.h"
#include "sim/run/bypass.h"
#include "sim/scenario/input_error.h"
#include "sim/search/rerun.h"

namespace faultline::sim {
namespace {

constexpr unsigned kMaxJobs = 1024;
constexpr uint64_t kMaxCrashBound = 100'000'000;
constexpr uint32_t kMaxCrashes = 8;

constexpr std::string_view kSuiteExamples =
    R"(  @ run                                    the built-in suite
  @ run $DEMO                a demo that loses acknowledged writes
  @ replay $DEMO --seed 1    one seed again)";
constexpr std::string_view kOwnSystemExamples = R"(  @ new $DEMO --system $SYSTEM
  @ run $DEMO
  @ replay $DEMO --seed 1)";

void AddFile(CLI::App& command, const std::string& flag, std::string& path,
             const std::string& meaning) {
  command.add_option(flag, path, meaning)->type_name("FILE");
}

CLI::Option* AddRepeatable(CLI::App& command, const std::string& flag,
                           std::vector<std::string>& values, const std::string& form,
                           const std::string& meaning) {
  return command.add_option(flag, values, meaning)->type_name(form)->allow_extra_args(false);
}

void AddOverrides(CLI::App& command, std::vector<std::string>& overrides) {
  AddRepeatable(command, "--set", overrides, "KEY=VALUE",
                "Override any key of the file; may be repeated");
}

void AddJobs(CLI::App& command, unsigned& jobs) {
  jobs = std::clamp(std::thread::hardware_concurrency(), 1U, kMaxJobs);
  command.add_option("-j,--jobs", jobs, "How many at once; by default one a core")
      ->type_name("N")
      ->check(CLI::Range(1U, kMaxJobs).description(""));
}

void AddSeedFlags(CLI::App& command, SeedFlags& flags, const std::string& otherwise) {
  command.add_option("scenario", flags.scenario, "A file or a built-in name")->required();
  command.add_option("--seed", flags.seed, "By default the file's seed, or " + otherwise)
      ->type_name("S");
  AddOverrides(command, flags.overrides);
}

void AddSummaryFlags(CLI::App& command, SummaryFlags& flags) {
  AddFile(command, "--json", flags.json, "Write the summary as JSON; - is standard output");
  AddFile(command, "--junit", flags.junit, "Write it as JUnit XML");
}

// Declares the subcommands. Each sets `status_` when CLI11 calls it.
class CommandLine {
 public:
  explicit CommandLine(const Invocation& invocation)
      : invocation_(invocation),
        name_(std::filesystem::path(invocation.program.command).filename()),
        app_("Deterministic simulation testing for consensus storage.", name_) {
    app_.set_version_flag("--version", invocation.program.build);
    Examples(app_, std::string(HasDemo() ? kSuiteExamples : kOwnSystemExamples) + R"(
  @ list faults

Exit status: 0 passed, 1 a check failed, 2 bad usage or input, 3 undecided, 130 interrupted.)");
  }

  ExitStatus Execute(int argc, char** argv) {
    AddCommands(argc > 1 ? argv[1] : "");
    return ParseCommandLine(app_, argc, argv) ? status_ : ExitStatus::kPassed;
  }

 private:
  // Declaring every command takes longer than checking a small history.
  void AddCommands(std::string_view first_argument) {
    if (first_argument == "check") return AddCheck();
    AddRun();
    AddReplay();
    AddShrink();
    AddCheck();
    AddEnumerate();
    AddMerge();
    AddList();
    AddNew();
  }

  bool HasDemo() const {
    return std::ranges::contains(invocation_.catalog.built_ins(), "demos/flush-without-fsync",
                                 &BuiltInScenario::name);
  }

  // A user's program has its own name, systems and scenarios, so the text stands in for them.
  void Examples(CLI::App& command, const std::string& text) const {
    const auto first_of = [](const auto& all) { return all.empty() ? "NAME" : all.front().name; };
    command.footer("Examples:\n" +
                   absl::StrReplaceAll(
                       text, {{"@", name_},
                              {"$DEMO", HasDemo() ? "flush-without-fsync" : "mine.toml"},
                              {"$SYSTEM", first_of(invocation_.catalog.systems())},
                              {"$WORKLOAD", first_of(invocation_.catalog.crash_workloads())}}));
  }

  void AddRun() {
    CLI::App& command = *app_.add_subcommand("run", "Run many seeds of scenarios");
    command.add_option("scenario", run_.scenarios,
                       "Files, folders, built-in names or systems; by default the built-in suite");
    command
        .add_option(
            "--seeds", run_.seeds,
            fmt::format("Inclusive, and N means 1..N; by default the file's seed, or {}..{}",
                        kDefaultSeeds.first, kDefaultSeeds.last))
        ->type_name("A..B");
    command.add_option("--seed", run_.seed, "That seed alone")->type_name("S")->excludes("--seeds");
    command.add_option("--budget", run_.budget, "Run fresh seeds for this long, such as 10m")
        ->type_name("TIME");
    AddJobs(command, run_.jobs);
    command.add_option("--shard", run_.shard, "Run one share of the seeds; see merge")
        ->type_name("K/N");
    command.add_flag("--fail-fast", run_.fail_fast, "Stop at the first failure");
    AddOverrides(command, run_.overrides);
    AddSummaryFlags(command, run_.summary);
    command.add_option("--out", run_.out, "Save, shrink and draw each distinct failure")
        ->type_name("DIR");
    Examples(command, R"(  @ run $DEMO --seeds 1..1000
  @ run $DEMO --set disk.profile=xfs
  @ run my-scenarios/ --set swarm=true --budget 10m --out failures)");
    command.callback([this] { status_ = DoRun(invocation_, run_); });
  }

  void AddReplay() {
    CLI::App& command = *app_.add_subcommand("replay", "Run one seed again, in this process");
    AddSeedFlags(command, replay_.run, "1");
    TraceFlags& trace = replay_.trace;
    command.add_flag("--trace", trace.print, "Print every event");
    AddRepeatable(command, "--trace-node", trace.nodes, "n1,c2", "Only these nodes")
        ->delimiter(',');
    AddRepeatable(command, "--trace-kind", trace.kinds, "KIND",
                  fmt::format("Only these of {}", fmt::join(kTraceKindNames, ",")))
        ->delimiter(',');
    command.add_option("--trace-time", trace.time, "Only this span, or from this time on")
        ->type_name("1s..2s");
    AddFile(command, "--trace-json", trace.json, "Write the trace as JSON lines");
    AddFile(command, "--html", replay_.html, "Draw the run as one offline page");
    AddFile(command, "--json", replay_.json, "Write the summary; - is standard output");
    AddFile(command, "--history", replay_.history, "Write what clients saw, as Jepsen EDN");
    AddFile(command, "--save", replay_.save, "Write all that the seed decided, as a scenario");
    command.add_option("--break-at", replay_.break_at, "Stop a debugger before this event")
        ->type_name("EVENT");
    CLI::Option* folder = command
                              .add_option("--export", replay_.export_to,
                                          "Copy each server's files to DIR/n1 and so on")
                              ->type_name("DIR");
    command
        .add_option("--export-at", replay_.export_at, "Before this event, instead of at the end")
        ->type_name("EVENT")
        ->needs(folder);
    command.add_flag("--twice", replay_.twice,
                     "Run it again, and name the first event that differs");
    Examples(command, R"(  @ replay $DEMO --seed 3 --html timeline.html
  @ replay $DEMO --seed 3 --trace --trace-node n1 --trace-kind disk,fault
  gdb --args @ replay $DEMO --seed 3 --break-at 1200)");
    command.callback([this] { status_ = DoReplay(invocation_, replay_); });
  }

  void AddShrink() {
    CLI::App& command = *app_.add_subcommand("shrink", "Make a failure into a small scenario file");
    AddSeedFlags(command, shrink_.run, "the first that fails");
    command.add_option("-o,--output", shrink_.output, "It always holds the best so far")
        ->type_name("FILE")
        ->required();
    command
        .add_option("--budget", shrink_.budget, "The most wall time; by default " + shrink_.budget)
        ->type_name("TIME");
    AddJobs(command, shrink_.jobs);
    Examples(command, "  @ shrink $DEMO --seed 3 -o small.toml");
    command.callback([this] { status_ = DoShrink(invocation_, shrink_); });
  }

  void AddCheck() {
    CLI::App& command = *app_.add_subcommand("check", "Decide whether a history is linearizable");
    command
        .add_option("history", check_.path, "Jepsen EDN, log lines or JSON; - is standard input")
        ->required();
    command.add_option("--model", check_.model, fmt::format("{}", fmt::join(ModelNames(), ", ")))
        ->type_name("MODEL")
        ->required();
    command.add_flag("--independent", check_.independent_keys, "Every value is [key value]");
    command
        .add_option("--timeout", check_timeout_,
                    "Then it is undecided; by default " + FormatDuration(check_.timeout))
        ->type_name("TIME");
    command
        .add_option("--memory", check_.memory_limit_bytes,
                    fmt::format("The same; by default {}GiB", check_.memory_limit_bytes >> 30))
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
        ->type_name("SIZE");
    AddJobs(command, check_.jobs);
    AddFile(command, "--html", check_.html, "Draw the history as one offline page");
    AddFile(command, "--order", check_.order_path, "Write the order that explains the history");
    Examples(command,
             "  @ check history.edn --model cas-register\n  @ check - --model kv --timeout 30s "
             "--memory 1GiB < history.edn");
    command.callback([this] {
      if (check_timeout_) check_.timeout = ParseTime("--timeout", *check_timeout_);
      status_ = static_cast<ExitStatus>(RunCheck(check_, std::cout, std::cerr));
    });
  }

  void AddEnumerate() {
    CLI::App& command =
        *app_.add_subcommand("enumerate", "Check every state that a crash can leave");
    CrashOptions& options = enumerate_.options;
    const auto bounds = CLI::Range(kSmallestCrashBound, kMaxCrashBound).description("");
    command.add_option("workload", enumerate_.workloads, "See `list workloads`; none means all");
    AddRepeatable(command, "--profile", enumerate_.profiles, "NAME",
                  "A filesystem profile; none means all")
        ->delimiter(',');
    command.add_option("--bound", options.bound, "The most states at one point; more are sampled")
        ->check(bounds)
        ->capture_default_str();
    command.add_option("--recovery-bound", options.recovery_bound, "The same during a recovery")
        ->check(bounds)
        ->capture_default_str();
    command.add_option("--crashes", options.crashes, "The longest series of crashes")
        ->check(CLI::Range(1U, kMaxCrashes).description(""))
        ->capture_default_str();
    command.add_option("--seed", options.seed, "Picks the samples")->capture_default_str();
    command.add_flag("--torn-sectors", options.torn_sectors,
                     "A power loss may garble whole sectors");
    Examples(command, "  @ enumerate\n  @ enumerate $WORKLOAD --profile xfs --crashes 1");
    command.callback([this] { status_ = DoEnumerate(invocation_, enumerate_); });
  }

  void AddMerge() {
    CLI::App& command = *app_.add_subcommand("merge", "Join the summaries of a sweep's shards");
    command.add_option("summary", merge_.files, "From `run --shard K/N --json FILE`")->required();
    AddSummaryFlags(command, merge_.summary);
    Examples(command, "  @ merge shard-*.json --json all.json --junit all.xml");
    command.callback([this] { status_ = DoMerge(invocation_, merge_); });
  }

  void AddList() {
    CLI::App& command = *app_.add_subcommand("list", "Explain what a scenario can hold");
    command.add_option(
        "topic", list_.topic,
        fmt::format("One of {}; by default the first two", fmt::join(kListTopics, ", ")));
    command.add_option("--system", list_.system, "Only for this system")->type_name("NAME");
    Examples(command, "  @ list scenarios\n  @ list options --system $SYSTEM");
    command.callback([this] { DoList(invocation_, list_); });
  }

  void AddNew() {
    CLI::App& command = *app_.add_subcommand("new", "Write a commented scenario to start from");
    command.add_option("file", new_.file, "It must not exist yet")->required();
    command.add_option("--system", new_.system, "See `list systems`")
        ->type_name("NAME")
        ->required();
    Examples(command, "  @ new mine.toml --system $SYSTEM");
    command.callback([this] { DoNew(invocation_, new_); });
  }

  const Invocation& invocation_;
  std::string name_;
  CLI::App app_;
  ExitStatus status_ = ExitStatus::kPassed;
  RunFlags run_;
  ReplayFlags replay_;
  ShrinkFlags shrink_;
  CheckArguments check_;
  std::optional<std::string> check_timeout_;
  EnumerateFlags enumerate_;
  MergeFlags merge_;
  ListFlags list_;
  NewFlags new_;
};

// Such a thread would hide every later one, and a worker would not inherit it.
void RefuseEarlyThread(const Catalog& catalog) {
  for (const SystemSpec& system : catalog.systems()) {
    if (system.allows_threads || !ProcessHasStartedThread()) continue;
    throw InputError(system.name,
                     "the program started a thread before any run, perhaps from a static object. "
                     "If no node uses it, set SystemSpec::allows_threads");
  }
}

}  // namespace

int Main(const Catalog& catalog, int argc, char** argv) {
  try {
    if (argc == 2 && argv[1] == kRerunArgument) {
      ServeReruns(catalog);
      return 0;
    }
    RefuseEarlyThread(catalog);
    const Invocation invocation{catalog, IdentifyProgram(argv[0])};
    return static_cast<int>(CommandLine(invocation).Execute(argc, argv));
  } catch (const InputError& error) {
    fmt::print(stderr, "{}\n", error.what());
    return static_cast<int>(ExitStatus::kBadInput);
  } catch (const std::exception& error) {
    fmt::print(stderr, "the harness itself failed: {}\n", error.what());
    return static_cast<int>(ExitStatus::kUndecided);
  }
}

}  // namespace faultline::sim
