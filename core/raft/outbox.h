// The one way out for messages. Each speaks for a term, and some for a vote, so none leaves until
// both are durable.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "core/raft/effects.h"
#include "core/raft/message.h"
#include "core/raft/options.h"

namespace faultline::raft {

class Outbox {
 public:
  Outbox(const Options& options, Effects& effects, Listener& listener)
      : options_(options), effects_(effects), listener_(listener) {}

  template <typename Content>
  void Send(NodeId to, Term term, const Content& body, std::optional<Vote> backs = std::nullopt) {
    if constexpr (std::is_same_v<Content, RepairDenial>) listener_.OnDenial(body.entry);
    Begin(term, body);
    Finish(to, body.Label(), backs);
  }

  // For a body that ends in entries: takes them from the log, from `first` to at most `last`. It
  // stops at damage and at the limits of one message, and returns the last index sent.
  LogIndex SendEntries(NodeId to, Term term, Body body, std::string_view label, const Log& log,
                       LogIndex first, LogIndex last);

  void Hold() { holding_ = true; }
  void Release();

 private:
  // More are lost, as the network might have lost them.
  static constexpr size_t kMaxHeldMessages = 256;

  struct Held {
    NodeId to;
    std::string_view label;
    std::string bytes;
    std::optional<Vote> backs;
  };

  void Begin(Term term, Body body);
  void Finish(NodeId to, std::string_view label, const std::optional<Vote>& backs);
  void Transmit(NodeId to, std::string_view label, std::string_view bytes,
                const std::optional<Vote>& backs);

  const Options& options_;
  Effects& effects_;
  Listener& listener_;
  Writer message_;
  bool holding_ = false;
  std::vector<Held> held_;
};

}  // namespace faultline::raft
