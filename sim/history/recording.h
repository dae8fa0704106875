#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "sim/check/byte_arena.h"
#include "sim/check/history.h"
#include "sim/history/dialects.h"
#include "sim/history/events.h"
#include "sim/history/name_table.h"

namespace faultline::sim {

// A history read from a text, of which it holds views.
template <typename Dialect>
struct Recording {
  struct Lines {
    uint32_t invoked = 0;
    uint32_t ended = 0;
  };

  std::string Describe(OperationId id) const {
    const auto& operation = history[id];
    return Dialect::Describe(operation.input, operation.known_output()) +
           std::string(UnknownOutcomeSuffix(operation.outcome));
  }

  History<typename Dialect::Model> history;
  std::deque<Lines> lines;  // By operation.
  uint32_t completed = 0;
  uint32_t failed = 0;
  NameTable keys;
  NameTable processes;
  ByteArena arena;
};

// Pairs each process's events into operations. Throws BadHistory.
template <typename Dialect>
class Recorder {
 public:
  // Nothing if `should_stop` stopped it.
  static std::optional<Recording<Dialect>> Read(std::string_view text, bool independent_keys,
                                                const std::function<bool()>& should_stop) {
    constexpr Position kEventsBetweenPolls = 1024;
    Recorder recorder;
    recorder.values_have_keys_ = independent_keys || recorder.ValuesShowKeys(text);
    bool stopped = false;
    ReadEvents(text, recorder.recording_.arena, [&](const Event& event) {
      recorder.Record(event);
      stopped = recorder.recording_.history.positions() % kEventsBetweenPolls == 0 && should_stop();
      return !stopped;
    });
    if (recorder.recording_.history.size() == 0) {
      throw BadHistory(0, "the history has no operations");
    }
    return stopped ? std::nullopt : std::optional(std::move(recorder.recording_));
  }

 private:
  struct Open {
    OperationId id;
    size_t function;
  };

  // Its index in kFunctions, or their number.
  static size_t FindFunction(const Event& event) {
#pragma GCC unroll 4
    for (size_t index = 0; index < Dialect::kFunctions.size(); ++index) {
      if (IsWord(event.function->text, Dialect::kFunctions[index])) return index;
    }
    return Dialect::kFunctions.size();
  }

  static size_t FunctionOf(const Event& event) {
    const size_t function = FindFunction(event);
    if (function == Dialect::kFunctions.size()) {
      throw BadHistory(event.line, fmt::format("the {} model has no :{}; it has :{}",
                                               Dialect::kName, Excerpt(event.function->text),
                                               fmt::join(Dialect::kFunctions, ", :")));
    }
    return function;
  }

  static Duration TimeOf(const Event& event) {
    int64_t nanoseconds = 0;
    const std::string_view text = event.time->text;
    if (!text.empty()) std::from_chars(text.data(), text.data() + text.size(), nanoseconds);
    return Duration(nanoseconds);
  }

  bool ValuesShowKeys(std::string_view text) {
    std::optional<bool> has_key;
    ByteArena arena;
    ReadEvents(text, arena, [&](const Event& event) {
      if (event.key->kind != Datum::Kind::kNil) {
        has_key = false;
      } else if (event.kind == Event::Kind::kInvoke) {
        has_key = Dialect::HasKey({event.line, FunctionOf(event), *event.value, arena});
      }
      return !has_key;
    });
    return has_key.value_or(false);
  }

  // Flattened, since to copy an input or an output just after it was made stalls the processor.
  [[gnu::flatten]] void Record(const Event& event) {
    const uint32_t process = recording_.processes.Number(*event.process, recording_.arena);
    if (process == open_.size()) open_.emplace_back();
    const bool is_invocation = event.kind == Event::Kind::kInvoke;
    if (is_invocation == open_[process].has_value()) {
      throw BadHistory(
          event.line,
          is_invocation ? fmt::format("process {} invokes again, but its operation on line {} has "
                                      "not ended",
                                      Excerpt(*event.process), InvokedOn(*open_[process]))
                        : fmt::format("process {} ends an operation that it has not invoked",
                                      Excerpt(*event.process)));
    }
    if (is_invocation) {
      open_[process] = Invoke(event, process);
    } else {
      End(event, *std::exchange(open_[process], std::nullopt));
    }
  }

  Open Invoke(const Event& event, uint32_t process) {
    if (recording_.history.size() == kMaxOperations) {
      throw BadHistory(event.line,
                       fmt::format("a history holds at most {} operations", kMaxOperations));
    }
    const Call call = CallOf(event, FunctionOf(event));
    const bool names_key = event.key->kind != Datum::Kind::kNil;
    if (recording_.history.size() > 0 && names_key != names_keys_) {
      throw BadHistory(event.line, "some operations have a :key, and others have none");
    }
    names_keys_ = names_key;
    const uint32_t key = KeyOf(event);
    recording_.lines.push_back({event.line});
    auto input = Dialect::ReadInput(call);
    Pack(input);
    return {recording_.history.Invoke(process, key, TimeOf(event), std::move(input)),
            call.function};
  }

  void End(const Event& event, const Open& open) {
    auto& history = recording_.history;
    const bool shows_key = event.key->kind != Datum::Kind::kNil ||
                           (values_have_keys_ && event.kind == Event::Kind::kOk);
    if (FindFunction(event) != open.function ||
        (shows_key && KeyOf(event) != history[open.id].key)) {
      throw BadHistory(event.line,
                       fmt::format("the function or key differs from that which process {} invoked "
                                   "on line {}",
                                   Excerpt(*event.process), InvokedOn(open)));
    }
    recording_.lines[open.id].ended = event.line;
    if (event.kind == Event::Kind::kOk) {
      history.Complete(open.id, TimeOf(event), OutputOf(event, open));
    } else if (event.kind == Event::Kind::kInfo) {
      history.Abandon(open.id, TimeOf(event));
    } else if (std::same_as<Dialect, KvDialect> && event.function->Is("cas") &&
               event.error->Is("mismatch")) {
      history.Complete(open.id, TimeOf(event), {});
    } else {
      history.Fail(open.id, TimeOf(event));
    }
    recording_.completed += history[open.id].outcome == OperationOutcome::kCompleted ? 1 : 0;
    recording_.failed += history[open.id].outcome == OperationOutcome::kFailed ? 1 : 0;
  }

  typename Dialect::Model::Output OutputOf(const Event& event, const Open& open) {
    const auto& input = recording_.history[open.id].input;
    const Call call = CallOf(event, open.function);
    if constexpr (std::same_as<typename Dialect::Model, KvModel>) {
      if (call.value.kind != Datum::Kind::kNil && Dialect::ReadInput(call) != input) {
        throw BadHistory(event.line, fmt::format("the value differs from that invoked on line {}",
                                                 InvokedOn(open)));
      }
    }
    auto output = Dialect::ReadOutput(input, call);
    Pack(output);
    return output;
  }

  // The checker visits values many times, and short ones lie far apart in the file.
  void Pack(auto& input_or_output) {
    if constexpr (std::same_as<typename Dialect::Model, KvModel>) {
      constexpr size_t kShort = 64;
      std::string_view& value = input_or_output.value;
      if (!value.empty() && value.size() <= kShort) value = recording_.arena.Keep(value);
    }
  }

  const Datum& KeyedValue(const Event& event) const {
    if (!event.value->IsPair()) {
      throw BadHistory(event.line,
                       fmt::format("the history has independent keys, so the value must be "
                                   "[key value], not {}",
                                   Excerpt(*event.value)));
    }
    return *event.value;
  }

  uint32_t KeyOf(const Event& event) {
    return recording_.keys.Number(values_have_keys_ ? *KeyedValue(event).first() : *event.key,
                                  recording_.arena);
  }

  Call CallOf(const Event& event, size_t function) {
    return {event.line, function,
            values_have_keys_ ? *KeyedValue(event).first()->next() : *event.value,
            recording_.arena};
  }

  uint32_t InvokedOn(const Open& open) const { return recording_.lines[open.id].invoked; }

  Recording<Dialect> recording_;
  std::vector<std::optional<Open>> open_;  // By process.
  bool values_have_keys_ = false;
  bool names_keys_ = false;
};

}  // namespace faultline::sim
