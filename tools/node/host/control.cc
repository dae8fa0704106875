#include "tools/node/host/control.h"

#include <utility>

#include <fmt/format.h>

#include "core/env/codec.h"
#include "sim/scenario/input_error.h"

namespace faultline::node {
namespace {

// The second byte is the version.
constexpr uint16_t kControlTag = 0x01ff;

constexpr size_t kMostControlBytes = 4096;

}  // namespace

std::string EncodeControl(Words words) {
  Writer out;
  out.Put(kControlTag);
  for (const std::string_view word : words) out.Put(word);
  return std::string(out.bytes());
}

std::optional<std::vector<std::string>> DecodeControl(std::string_view bytes) {
  Reader in(bytes);
  uint16_t tag = 0;
  if (!in.Get(tag) || tag != kControlTag || bytes.size() > kMostControlBytes) return std::nullopt;
  std::vector<std::string> words;
  for (std::string_view word; !in.Finished(); words.emplace_back(word)) {
    if (!in.Get(word)) return std::nullopt;
  }
  return words;
}

std::string EncodeAnswer(const Answer& answer) {
  Writer out;
  out.Put(kControlTag, answer.outcome);
  out.PutRaw(answer.text);
  return std::string(out.bytes());
}

std::optional<Answer> DecodeAnswer(std::string_view bytes) {
  Reader in(bytes);
  uint16_t tag = 0;
  Outcome outcome{};
  if (!in.Get(tag, outcome) || tag != kControlTag || outcome > Outcome::kUnknown) {
    return std::nullopt;
  }
  return Answer{outcome, std::string(in.rest())};
}

ControlledServer::ControlledServer(Env& env, const Config& config, MoreStatus more_status)
    : env_(env),
      config_(config),
      more_status_(std::move(more_status)),
      server_(config.system->serve(env, config)) {}

void ControlledServer::OnMessage(NodeId from, std::string_view bytes) {
  if (const auto words = DecodeControl(bytes); words && IsClient(from)) {
    return env_.network().Send(from, "control", EncodeAnswer(AnswerTo(*words)));
  }
  if (uint16_t tag = 0; IsClient(from) && Reader(bytes).Get(tag) && tag == kEchoTag) {
    return env_.network().Send(from, "echo", bytes);
  }
  addressed_ = true;
  server_->OnMessage(from, bytes);
}

Answer ControlledServer::AnswerTo(Words words) {
  if (words.empty()) {
    std::vector<std::string> lines = server_->Status();
    lines.emplace_back(server_->HasHistory() ? kHasHistory : "history: none");
    for (std::string& line : more_status_()) lines.push_back(std::move(line));
    return {Outcome::kDone, fmt::format("{}", fmt::join(lines, "\n"))};
  }
  try {
    return server_->Act(ParseRequest(config_.system->actions, "action", words));
  } catch (const sim::InputError& error) {
    return {Outcome::kBadInput, error.what()};
  }
}

}  // namespace faultline::node
