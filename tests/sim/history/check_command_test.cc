#include "sim/history/check_command.h"

#include <sys/stat.h>

#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <thread>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "sim/check/edn_writer.h"
#include "sim/check/linearizability.h"
#include "tests/sim/check/random_history.h"
#include "tests/support/command.h"
#include "tests/support/temporary_directory.h"

namespace faultline::sim {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

constexpr std::string_view kStaleRead = R"({:process 0, :type :invoke, :f :write, :value 1}
{:process 0, :type :ok, :f :write, :value 1}
{:process 1, :type :invoke, :f :cas, :value [1 2]}
{:process 1, :type :ok, :f :cas, :value [1 2]}
{:process 2, :type :invoke, :f :read, :value nil}
{:process 2, :type :ok, :f :read, :value 1}
)";

CommandResult RunCheckOn(const CheckArguments& arguments) {
  std::ostringstream out;
  std::ostringstream err;
  const int exit_status = RunCheck(arguments, out, err);
  return {exit_status, out.str(), err.str()};
}

class CheckCommand : public testing::Test {
 protected:
  CommandResult Check(std::string_view text) {
    arguments_.path = directory_.Write("history", text);
    return RunCheckOn(arguments_);
  }

  // The message, from just after the file's name.
  std::string Refusal(std::string_view text) {
    const CommandResult result = Check(text);
    EXPECT_EQ(result.exit_status, 2);
    return result.err.substr(std::min(arguments_.path.size(), result.err.size()));
  }

  // Every order of these fails, and each gives another state, so no shortcut applies.
  std::string IntractableHistory() {
    arguments_.model = "multi-register";
    std::string text;
    for (int process = 0; process < 40; ++process) {
      text += fmt::format("{0} :invoke :txn [[:write {0} 1]]\n", process);
    }
    return text + "99 :invoke :txn [[:read 0 nil]]\n99 :ok :txn [[:read 0 2]]\n";
  }

  TemporaryDirectory directory_;
  CheckArguments arguments_ = {.model = "cas-register"};
};

TEST_F(CheckCommand, ACardHistoryReadsBackAsItWasWritten) {
  using Result = CardModel::Result;
  const auto ending_with_balance = [](int64_t balance) {
    History<CardModel> history;
    const auto add = [&](CardModel::Input input, CardModel::Output output) {
      history.Complete(history.Invoke(0, 7, {}, input), {}, output);
    };
    add({CardFunction::kSelect}, {Result::kNotExist});
    add({CardFunction::kInsert, 3, 10}, {});
    add({CardFunction::kInsert, 4, 10}, {Result::kExists});
    add({CardFunction::kUpdate, 0, -11}, {Result::kNotEnough});
    add({CardFunction::kUpdate, 0, -4}, {});
    history.Invoke(0, 7, {}, {CardFunction::kUpdate, 0, 100});
    add({CardFunction::kSelect}, {Result::kOk, {3, balance}});
    add({CardFunction::kDelete}, {});
    std::ostringstream text;
    WriteEdn(history, text);
    return text.str();
  };
  arguments_.model = "card";
  EXPECT_EQ(Check(ending_with_balance(6)).exit_status, 0);
  EXPECT_EQ(Check(ending_with_balance(106)).exit_status, 0);
  const CommandResult lost = Check(ending_with_balance(10));
  EXPECT_EQ(lost.exit_status, 1);
  EXPECT_THAT(lost.out, HasSubstr("select(card) -> user 3, balance 10"));
  EXPECT_THAT(Refusal("{:process 0, :type :invoke, :f :update, :value 4294967296}"),
              HasSubstr(":1: expected an amount of 32 bits"));
}

TEST_F(CheckCommand, ARejectionNamesTheLinesAndEndsWithTheVerdict) {
  const CommandResult result = Check(kStaleRead);
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_THAT(result.out, HasSubstr("read -> 1 on line 5 missed cas(1, 2) on line 3"));
  EXPECT_THAT(result.out, EndsWith("\nnot-linearizable\n"));
}

TEST_F(CheckCommand, EveryFormOfAHistoryGivesItsVerdict) {
  for (const std::string_view form : {
           "{:process 0 :type :invoke :f :write :value 1}\n{:process :nemesis :value #a[{1 2}]}\n"
           "{:process 1 :type :invoke :f :read}{:process 1 :type :ok :f :read :value @}",
           "\xef\xbb\xbf; note\r\n(#jepsen.history.Op{:process 0, :type :invoke,\r\n:f :write, "
           ":value 1N}\r\n\r\n{:process 1 :type :invoke :f :read} {:value @ :f :read :type :ok "
           ":process 1})",
           R"([{"process":0,"type":"invoke","f":"write","value":1}, {"process":"nemesis"},
               {"process":1,"type":"invoke","f":"read","value":null},
               {"process":1,"type":"ok","f":"read","value":@}])",
           R"({"process":0,"type":"invoke","f":"write","value":1}
              {"process":1,"type":"invoke","f":"read"}
              {"process":1,"type":"ok","f":"read","value":@})",
           "INFO  jepsen.util - 0\t:invoke\t:write\t1\r\nINFO  jepsen.core - Worker 1 starting\r\n"
           "INFO  jepsen.util - :nemesis :info :start \"cut\r\n\r\n"
           "1 :invoke :read nil\r\n2020-01-01 INFO [worker 1] jepsen.util: 1 :ok :read @ why\r\n",
       }) {
    for (const std::string_view seen : {"1", "2"}) {
      const CommandResult result = Check(std::string(form).replace(form.find('@'), 1, seen));
      EXPECT_EQ(result.exit_status, seen == "1" ? 0 : 1) << form << result.err;
    }
  }
}

TEST_F(CheckCommand, IndependentKeysAreRecognised) {
  const std::string writes = "0 :invoke :write [:a 1]\n0 :ok :write [:a 1]\n";
  EXPECT_THAT(Check(writes + "0 :invoke :read [:b nil]\n0 :ok :read [:b nil]\n").out,
              HasSubstr("on 2 keys"));
  EXPECT_THAT(Check(writes + "0 :invoke :cas [:b [1 2]]\n0 :ok :cas [:b [1 2]]\n").out,
              HasSubstr("on key :b cannot be ordered"));
  EXPECT_EQ(Check(writes + "0 :invoke :read nil\n0 :ok :read [:a 1]\n").exit_status, 0);
  arguments_.independent_keys = true;
  EXPECT_THAT(Refusal(writes + "0 :invoke :read nil\n"), HasSubstr(":3: the history has indep"));
}

TEST_F(CheckCommand, AFailedCasSaysNothingUnlessItIsAKvMismatch) {
  const std::string history = R"({:process 0 :type :invoke :f :cas :value ["" "a"]}
                                 {:process 0 :type :fail :f :cas :error )";
  arguments_.model = "kv";
  EXPECT_EQ(Check(history + ":busy}").exit_status, 0);
  EXPECT_EQ(Check(history + ":mismatch}").exit_status, 1);
}

TEST_F(CheckCommand, AMutexIsHeldByOneAtATime) {
  arguments_.model = "mutex";
  const std::string acquire = "0 :invoke :acquire nil\n0 :ok :acquire nil\n";
  EXPECT_EQ(Check(acquire + acquire).exit_status, 1);
  EXPECT_EQ(Check(acquire + "1 :invoke :release nil\n" + acquire).exit_status, 0);
}

TEST_F(CheckCommand, ATransactionIsAtomic) {
  arguments_.model = "multi-register";
  const std::string history =
      "0 :invoke :txn [[:write :x 1] [:write :y 1]]\n1 :invoke :txn [[:read :x nil] [:read :y "
      "nil]]\n1 :ok :txn [[:read :x 1] [:read :y ";
  EXPECT_EQ(Check(history + "1]]").exit_status, 0);
  EXPECT_EQ(Check(history + "nil]]").exit_status, 0);
  EXPECT_EQ(Check(history + "0]]").exit_status, 1);
}

TEST_F(CheckCommand, BadInputGetsItsLineAndCause) {
  const std::string read = "0 :invoke :read nil\n";
  EXPECT_EQ(Refusal(""), ": the history has no operations\n");
  EXPECT_EQ(Refusal("[{:process :nemesis}]"), ": the history has no operations\n");
  EXPECT_EQ(Refusal(read + "1 :invoke :add 1"),
            ":2: the cas-register model has no :add; it has :read, :write, :cas\n");
  EXPECT_EQ(Refusal(read + read),
            ":2: process 0 invokes again, but its operation on line 1 has not ended\n");
  EXPECT_EQ(Refusal("0 :ok :read 1"), ":1: process 0 ends an operation that it has not invoked\n");
  EXPECT_THAT(Refusal(read + "0 :ok :write 1"), HasSubstr(":2: the function or key differs"));
  EXPECT_THAT(Refusal("0 :invoke :write 1\n0 :ok :write 2"), HasSubstr(":2: the value differs"));
  EXPECT_THAT(Refusal(read + "0 :done :read 1"), HasSubstr(":2: :type must be"));
  EXPECT_THAT(Refusal(read + "0 :ok :read"), HasSubstr(":2: expected a process, a type"));
  EXPECT_THAT(Refusal(read + "1 :invoke :cas 1"), HasSubstr(":2: expected [expected new]"));
  EXPECT_THAT(Refusal(read + "process,type"), HasSubstr(":2: expected EDN, JSON, or"));
  EXPECT_THAT(Refusal("[{:process 0 :type :invoke :f :read}"), HasSubstr(":1: a closing ']'"));
  EXPECT_THAT(Refusal("\n{:type :invoke :f :read}"),
              HasSubstr(":2: the operation has no :process"));
  EXPECT_THAT(Refusal("{:f :read :f :write}"), HasSubstr(":1: the operation has :f twice"));
  EXPECT_THAT(Refusal("[{\"process\":\n\n}]"), HasSubstr(":3: bad JSON"));
  for (const std::string_view after : {"", "{}]", ",]", ",", "}"}) {
    EXPECT_THAT(
        Refusal(R"([{"process":0,"type":"invoke","f":"read"})" + ("\n" + std::string(after))),
        HasSubstr(":2: bad JSON"));
  }
  EXPECT_THAT(Refusal("{\"a\":" + std::string(100'000, '[')), HasSubstr("nest more than 200"));
  EXPECT_THAT(Refusal("\xff\xfe{"), HasSubstr("UTF-16"));
}

TEST_F(CheckCommand, BadArgumentsAreRefused) {
  EXPECT_THAT(RunCheckOn({directory_.Path("absent"), "kv"}).err, HasSubstr("No such file"));
  EXPECT_THAT(RunCheckOn({directory_.path(), "kv"}).err, HasSubstr("Is a directory"));
  EXPECT_THAT(RunCheckOn({"-", "queue"}).err, HasSubstr("cas-register, kv, mutex"));
  arguments_.order_path = directory_.Path("history");
  EXPECT_THAT(Refusal(kStaleRead), HasSubstr("this file is being read"));
}

TEST_F(CheckCommand, WritesTheOrder) {
  arguments_.order_path = directory_.Path("order");
  EXPECT_EQ(Check("0 :invoke :read nil\n1 :invoke :write 1\n0 :ok :read 1\n").exit_status, 0);
  EXPECT_EQ(ReadWholeFile(arguments_.order_path), R"({:format 1}
{:operation 1, :line 2, :text "write(1) -> no answer"}
{:operation 0, :line 1, :text "read -> 1"}
)");
}

TEST_F(CheckCommand, ReadsAPipeAndDoesNotWaitForItForever) {
  arguments_.path = directory_.Path("pipe");
  ASSERT_EQ(mkfifo(arguments_.path.c_str(), 0600), 0);
  {
    const std::jthread writer([&] { std::ofstream(arguments_.path) << kStaleRead; });
    EXPECT_EQ(RunCheckOn(arguments_).exit_status, 1);
  }
  arguments_.timeout = std::chrono::milliseconds(1);
  EXPECT_EQ(RunCheckOn(arguments_).exit_status, 3);
}

TEST_F(CheckCommand, TheTimeoutGivesUndecided) {
  arguments_.timeout = std::chrono::milliseconds(50);
  const CommandResult result = Check(IntractableHistory());
  EXPECT_EQ(result.exit_status, 3);
  EXPECT_THAT(result.out, EndsWith("The timeout of 50ms was reached.\nundecided\n"));
}

TEST_F(CheckCommand, TheMemoryLimitGivesUndecided) {
#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  GTEST_SKIP() << "A sanitizer's allocator aborts where the standard one throws.";
#endif
#endif
  arguments_.memory_limit_bytes = 8 << 20;
  const CommandResult result = Check(IntractableHistory());
  EXPECT_EQ(result.exit_status, 3);
  EXPECT_THAT(result.out, EndsWith("The memory limit of 8 MiB was reached.\nundecided\n"));
}

RC_GTEST_FIXTURE_PROP(CheckCommand, AnExportedHistoryKeepsItsVerdict, (uint64_t seed)) {
  Random random(seed);
  arguments_.model = "kv";
  for (int count = 0; count < 5; ++count) {
    Workload workload = SmallWorkload(random);
    workload.operations *= 2;
    workload.keys = 2;
    const History<KvModel> history = RandomHistory(workload, random);
    std::ostringstream text;
    WriteEdn(history, text);
    const bool passes = CheckLinearizable(history).outcome == Verdict::Outcome::kLinearizable;
    RC_ASSERT(Check(text.str()).exit_status == (passes ? 0 : 1));
  }
}

TEST_F(CheckCommand, PublicHistoriesGetTheirPublishedVerdicts) {
  const std::string folder = FAULTLINE_SOURCE_DIR "/../shared/histories/";
  std::ifstream verdicts(folder + "verdicts.tsv");
  if (!verdicts) {
    GTEST_SKIP() << "The public histories are not in " << folder;
  }
  arguments_.order_path = directory_.Path("order");
  int checked = 0;
  std::string path;
  std::getline(verdicts, path);
  for (std::string verdict; verdicts >> path >> arguments_.model >> verdict; ++checked) {
    arguments_.path = folder + path;
    EXPECT_THAT(RunCheckOn(arguments_).out, EndsWith("\n" + verdict + "\n")) << path;
  }
  EXPECT_GT(checked, 0);
}

}  // namespace
}  // namespace faultline::sim
