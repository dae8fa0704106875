#include "sim/history/dialects.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

namespace faultline::sim {
namespace {

constexpr std::string_view kHeld = "held";

[[noreturn]] void RejectValue(const Call& call, std::string_view expected) {
  throw BadHistory(call.line,
                   fmt::format("expected {}, but the value is {}", expected, Excerpt(call.value)));
}

// Both kinds of register take a cas as [expected new].
template <typename Read>
KvModel::Input ReadRegisterInput(KvFunction function, const Call& call, Read read) {
  if (function == KvFunction::kGet) {
    return {function};
  }
  if (function != KvFunction::kCas) {
    return {function, read(call.value, call)};
  }
  if (!call.value.IsPair()) {
    RejectValue(call, "[expected new] for a cas");
  }
  const std::string_view expected = read(*call.value.first(), call);
  return {function, read(*call.value.first()->next(), call), expected};
}

std::string_view RegisterText(const Datum& datum, const Call& call) {
  return datum.kind == Datum::Kind::kNil ? "" : CanonicalText(datum, call.arena);
}

std::string ShowRegister(std::string_view text) { return text.empty() ? "nil" : Excerpt(text); }

std::string_view KvText(const Datum& datum, const Call& call) {
  if (datum.kind == Datum::Kind::kNil) {
    return "";
  }
  if (datum.kind != Datum::Kind::kString) {
    RejectValue(call, "strings, which are all that the kv model holds");
  }
  return datum.text;
}

bool CasHasKey(const Datum& value) {
  return value.IsPair() && !value.first()->IsPair() && value.first()->next()->IsPair();
}

MultiRegisterModel::Input ReadAccesses(const Call& call) {
  constexpr std::string_view kExpected = "a transaction such as [[:read :x 1] [:write :y 2]]";
  if (call.value.kind != Datum::Kind::kSequence) {
    RejectValue(call, kExpected);
  }
  MultiRegisterModel::Input accesses;
  for (const Datum* step = call.value.first(); step != call.value.next(); step = step->next()) {
    if (step->kind != Datum::Kind::kSequence || step->members != 3) {
      RejectValue(call, kExpected);
    }
    const Datum& verb = *step->first();
    const bool writes = verb.Is("write") || verb.Is("w");
    if (!writes && !verb.Is("read") && !verb.Is("r")) {
      RejectValue(call, kExpected);
    }
    const std::string_view name = CanonicalText(*verb.next(), call.arena);
    accesses.push_back({writes, name, CanonicalText(*verb.next()->next(), call.arena)});
  }
  return accesses;
}

template <typename Integer>
Integer ReadInteger(const Datum& datum, const Call& call, std::string_view expected) {
  Integer number = 0;
  const char* end = datum.text.data() + datum.text.size();
  const auto [stop, error] = std::from_chars(datum.text.data(), end, number);
  if (datum.kind != Datum::Kind::kAtom || error != std::errc() || stop != end) {
    RejectValue(call, expected);
  }
  return number;
}

template <typename Balance>
CardModel::Account ReadAccount(const Call& call, std::string_view expected) {
  if (!call.value.IsPair()) RejectValue(call, expected);
  const auto user_id = ReadInteger<uint64_t>(*call.value.first(), call, expected);
  return {user_id, ReadInteger<Balance>(*call.value.first()->next(), call, expected)};
}

}  // namespace

std::optional<bool> CasRegisterDialect::HasKey(const Call& call) {
  if (kFunctions[call.function] == "write" && call.value.IsPair()) {
    return std::nullopt;  // The register may hold pairs.
  }
  return kFunctions[call.function] == "cas" ? CasHasKey(call.value) : call.value.IsPair();
}

KvModel::Input CasRegisterDialect::ReadInput(const Call& call) {
  constexpr std::array kMeanings = {KvFunction::kGet, KvFunction::kPut, KvFunction::kCas};
  return ReadRegisterInput(kMeanings[call.function], call, RegisterText);
}

KvModel::Output CasRegisterDialect::ReadOutput(const Model::Input& input, const Call& call) {
  return {input.function == KvFunction::kGet ? RegisterText(call.value, call) : "", true};
}

std::string CasRegisterDialect::Describe(const Model::Input& input, const Model::Output* output) {
  if (input.function == KvFunction::kGet) {
    return output != nullptr ? "read -> " + ShowRegister(output->value) : "read";
  }
  return input.function == KvFunction::kPut
             ? fmt::format("write({})", ShowRegister(input.value))
             : fmt::format("cas({}, {})", ShowRegister(input.expected), ShowRegister(input.value));
}

std::optional<bool> KvDialect::HasKey(const Call& call) {
  return kFunctions[call.function] == "cas" ? CasHasKey(call.value) : call.value.IsPair();
}

KvModel::Input KvDialect::ReadInput(const Call& call) {
  const auto function = static_cast<KvFunction>(call.function);
  if (function != KvFunction::kGet && call.value.kind == Datum::Kind::kNil) {
    RejectValue(call, "something to write");
  }
  return ReadRegisterInput(function, call, KvText);
}

KvModel::Output KvDialect::ReadOutput(const Model::Input& input, const Call& call) {
  return {input.function == KvFunction::kGet ? KvText(call.value, call) : "", true};
}

std::string KvDialect::Describe(const Model::Input& input, const Model::Output* output) {
  return DescribeKvOperation("", input, output);
}

KvModel::Input MutexDialect::ReadInput(const Call& call) {
  const bool acquires = kFunctions[call.function] == "acquire";
  return {KvFunction::kCas, acquires ? kHeld : "", acquires ? "" : kHeld};
}

KvModel::Output MutexDialect::ReadOutput(const Model::Input& /*input*/, const Call& /*call*/) {
  return {.swapped = true};
}

std::string MutexDialect::Describe(const Model::Input& input, const Model::Output* /*output*/) {
  return input.value == kHeld ? "acquire" : "release";
}

bool MultiRegisterModel::Step(State& state, const Input& input, const Output* output) {
  for (const Access& access : output != nullptr ? *output : input) {
    if (access.writes && access.value == "0") {
      state.erase(access.name);
    } else if (access.writes) {
      state[access.name] = access.value;
    } else if (output != nullptr && access.value != "nil") {
      const auto held = state.find(access.name);
      if (access.value != (held == state.end() ? "0" : held->second)) {
        return false;
      }
    }
  }
  return true;
}

bool MultiRegisterModel::IsReadOnly(const Input& input) {
  return std::ranges::none_of(input, &Access::writes);
}

std::string MultiRegisterModel::Describe(uint32_t /*key*/, const Input& input,
                                         const Output* output) {
  std::vector<std::string> steps;
  for (const Access& access : output != nullptr ? *output : input) {
    steps.push_back(fmt::format("{} {} {}", access.writes ? "write" : "read", Excerpt(access.name),
                                Excerpt(access.value)));
  }
  return fmt::format("txn({})", fmt::join(steps, ", "));
}

std::optional<bool> MultiRegisterDialect::HasKey(const Call& call) {
  return call.value.IsPair() && call.value.first()->kind != Datum::Kind::kSequence;
}

MultiRegisterModel::Input MultiRegisterDialect::ReadInput(const Call& call) {
  return ReadAccesses(call);
}

MultiRegisterModel::Output MultiRegisterDialect::ReadOutput(const Model::Input& input,
                                                            const Call& call) {
  Model::Output output = ReadAccesses(call);
  if (!std::ranges::equal(input, output, [](const auto& asked, const auto& done) {
        return asked.writes || done.writes ? asked == done : asked.name == done.name;
      })) {
    RejectValue(call, "the transaction that was invoked, with what it read");
  }
  return output;
}

// Amounts have 32 bits, so that no history can overflow a balance.
CardModel::Input CardDialect::ReadInput(const Call& call) {
  Model::Input input{static_cast<CardFunction>(call.function)};
  if (input.function == CardFunction::kInsert) {
    const auto account = ReadAccount<uint32_t>(call, "[user balance], with a balance of 32 bits");
    return {input.function, account.user_id, account.balance};
  }
  if (input.function == CardFunction::kUpdate) {
    input.amount = ReadInteger<int32_t>(call.value, call, "an amount of 32 bits");
  }
  return input;
}

CardModel::Output CardDialect::ReadOutput(const Model::Input& input, const Call& call) {
  if (Model::IsReadOnly(input) && !call.value.Is("not-exist")) {
    return {.account = ReadAccount<int64_t>(call, "[user balance] or :not-exist")};
  }
  const auto* const name = std::ranges::find(Model::kResultNames, call.value.text);
  if (!call.value.IsName() || name == Model::kResultNames.end()) {
    RejectValue(call, fmt::format("one of :{}", fmt::join(Model::kResultNames, ", :")));
  }
  return {static_cast<Model::Result>(name - Model::kResultNames.begin())};
}

}  // namespace faultline::sim
