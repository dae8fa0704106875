// A replica with the simplest of state machines: its commands, joined. Each update takes a turn of
// the event loop.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "storage/replica/replica.h"

namespace faultline::replica {

struct JournalState {
  std::string text;
  raft::LogIndex index;
};

class Journal final : public StateMachine, public RequestHandler, public Listener {
 public:
  static constexpr std::string_view kPoison = "!";

  // A state that outlives the process stands for one on disk.
  Journal(Env& env, DiskQueue& log_queue, DiskQueue& snapshot_queue, const Options& options,
          JournalState& state)
      : env_(env),
        state_(state),
        replica_({env, env.network(), log_queue, snapshot_queue, *this, *this, *this}, options) {}

  Replica& replica() { return replica_; }

  std::vector<raft::Token> applied_tokens;
  std::vector<raft::Token> abandoned;
  std::vector<std::string> reads;
  int restores = 0;

 private:
  struct Source final : SnapshotSource {
    absl::Status Next(size_t size_hint, Writer& piece) override {
      piece.PutRaw(rest.substr(0, size_hint));
      rest.erase(0, size_hint);
      return absl::OkStatus();
    }
    std::string rest;
  };
  struct Sink final : SnapshotSink {
    absl::Status Add(std::string_view piece) override {
      text += piece;
      return absl::OkStatus();
    }
    std::string text;
  };

  raft::LogIndex DurableIndex() const override { return state_.index; }

  void Apply(std::span<const Command> commands, raft::LogIndex through, Done done) override {
    std::string text = state_.text;
    for (const Command& command : commands) {
      text += command.bytes;
      if (command.token != 0) applied_tokens.push_back(command.token);
    }
    Become({std::move(text), through}, std::move(done));
  }

  std::unique_ptr<SnapshotSource> NewSnapshotSource() override {
    auto source = std::make_unique<Source>();
    source->rest = state_.text;
    return source;
  }
  std::unique_ptr<SnapshotSink> NewSnapshotSink() override { return std::make_unique<Sink>(); }

  void Restore(std::unique_ptr<SnapshotSink> sink, raft::LogIndex index, Done done) override {
    ++restores;
    Become({static_cast<Sink&>(*sink).text, index}, std::move(done));
  }

  void Become(JournalState next, Done done) {
    env_.clock().After({}, [this, next = std::move(next), done = std::move(done)]() mutable {
      const bool poisoned = next.text.contains(kPoison);
      if (!poisoned) state_ = std::move(next);
      done(poisoned ? absl::InternalError("poisoned") : absl::OkStatus());
    });
  }

  void OnReadReady(raft::Token /*token*/) override { reads.push_back(state_.text); }
  void OnAbandoned(raft::Token token) override { abandoned.push_back(token); }

  Env& env_;
  JournalState& state_;
  Replica replica_;
};

}  // namespace faultline::replica
