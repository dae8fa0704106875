// What operators say to a node. It shares the clients' connections, behind a tag with which no
// system's message starts.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/node/host/config.h"

namespace faultline::node {

// A line of the status of a server that has history.
inline constexpr std::string_view kHasHistory = "history: some";

// A node sends a client's message that starts with this straight back.
inline constexpr uint16_t kEchoTag = 0x01fe;

// An action and its arguments. No words ask for the node's status.
std::string EncodeControl(Words words);
std::optional<std::vector<std::string>> DecodeControl(std::string_view bytes);

std::string EncodeAnswer(const Answer& answer);
std::optional<Answer> DecodeAnswer(std::string_view bytes);

// A system's server, and the answers to its operators.
class ControlledServer final : public Process {
 public:
  using MoreStatus = std::function<std::vector<std::string>()>;

  ControlledServer(Env& env, const Config& config, MoreStatus more_status);

  void OnMessage(NodeId from, std::string_view bytes) override;

  // Whether the system has had any message.
  bool addressed() const { return addressed_; }

 private:
  Answer AnswerTo(Words words);

  Env& env_;
  const Config& config_;
  MoreStatus more_status_;
  std::unique_ptr<Server> server_;
  bool addressed_ = false;
};

}  // namespace faultline::node
