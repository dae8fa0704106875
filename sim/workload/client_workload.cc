#include "sim/workload/client_workload.h"

#include <algorithm>
#include <limits>

namespace faultline::sim {
namespace {

constexpr int64_t kMaxClients = 10'000;
constexpr int64_t kMaxKeys = 10'000'000;
constexpr int64_t kMaxFinalReads = 10;
constexpr int64_t kMaxTrafficOperations = 100'000'000;
// A scenario may make its clients impatient, but recovery is not judged by that.
constexpr Duration kLeastFinalTimeout = std::chrono::seconds(3);
constexpr Duration kRetryDelay = std::chrono::milliseconds(1);
constexpr int kSlowReaderPauses = 10;

}  // namespace

// clang-format off
void ClientWorkload::Declare(Vocabulary& system) {
  system.AddKeys({
      {.name = "workload.clients", .type = ValueType::kInteger,
       .summary = "Clients, each with one operation at a time. A story has none unless it asks.",
       .fallback = {"4"}, .swarm = {"1..3", "2..8"}, .min = 0, .max = kMaxClients},
      {.name = "workload.readers", .type = ValueType::kInteger,
       .summary = "Further clients that only read, so no write keeps them from a stale server.",
       .fallback = {"0"}, .swarm = {"1", "1..2", "0"}, .min = 0, .max = kMaxClients},
      {.name = "workload.reader_think", .type = ValueType::kDuration,
       .summary = "A reader's pause between reads.",
       .fallback = {"0ms..60ms"}, .draw = Draw::kEachUse},
      {.name = "workload.slow_readers", .type = ValueType::kInteger,
       .summary = "Further readers that pause ten times as long, so some come late to a stalled server.",
       .fallback = {"0"}, .swarm = {"0", "4..12"}, .min = 0, .max = kMaxClients},
      {.name = "workload.keys", .type = ValueType::kInteger,
       .summary = "How many keys they share.",
       .fallback = {"4"}, .swarm = {"1..3", "1..3", "2..8", "2..8", "8..24"}, .min = 1, .max = kMaxKeys},
      {.name = "workload.think", .type = ValueType::kDuration,
       .summary = "A client's pause between operations.",
       .fallback = {"0ms..20ms"}, .swarm = {"0ms..200ms", "0ms..60ms", "0ms..20ms"},
       .draw = Draw::kEachUse},
      {.name = "workload.final_reads", .type = ValueType::kInteger,
       .summary = "How often each key is read back, for a store whose every replica answers.",
       .fallback = {"1"}, .min = 1, .max = kMaxFinalReads},
      {.name = "workload.operations", .type = ValueType::kInteger,
       .summary = "End the faults once so many operations have ended.",
       .min = 1, .max = kMaxTrafficOperations},
      {.name = "workload.timeout", .type = ValueType::kDuration,
       .summary = "How long a client tries, after which the outcome stays unknown.",
       .fallback = {"3s"}, .min = Duration(std::chrono::milliseconds(1)).count()},
  });
  system.operation_keys.push_back(
      {.name = "timeout", .type = ValueType::kDuration,
       .summary = "How long to try, if not workload.timeout.", .min = 1});
}
// clang-format on

ClientWorkload::ClientWorkload(ClientContext& context)
    : context_(context),
      kernel_(context.kernel()),
      keys_(static_cast<uint32_t>(context.settings().Integer("workload.keys"))),
      final_reads_((keys_ + 1) *
                   static_cast<uint32_t>(context.settings().Integer("workload.final_reads"))),
      think_(context.settings().Distribution("workload.think")),
      reader_think_(context.settings().Distribution("workload.reader_think")),
      timeout_(context.settings().Time("workload.timeout")),
      operations_left_(context.settings().Has("workload.operations")
                           ? context.settings().Integer("workload.operations")
                           : std::numeric_limits<uint64_t>::max()) {}

void ClientWorkload::Start() {
  for (int64_t left = context_.settings().Integer("workload.clients"); left > 0; --left) {
    AddClient(Purpose::kTraffic);
  }
  for (int64_t left = context_.settings().Integer("workload.readers"); left > 0; --left) {
    AddClient(Purpose::kTraffic).reader_pauses = 1;
  }
  for (int64_t left = context_.settings().Integer("workload.slow_readers"); left > 0; --left) {
    AddClient(Purpose::kTraffic).reader_pauses = kSlowReaderPauses;
  }
}

ClientWorkload::Client& ClientWorkload::AddClient(Purpose purpose) {
  const auto number = static_cast<uint32_t>(clients_.size());
  clients_.push_back({.random = kernel_.Stream("client", number),
                      .order = {.purpose = purpose, .client = number},
                      .timeout = timeout_});
  clients_.back().clock = &context_.AddClient(*this);
  return clients_.back();
}

std::unique_ptr<Process> ClientWorkload::Boot(Env& env) {
  Client& client = clients_[booted_++];
  if (client.order.purpose == Purpose::kTraffic) {
    client.clock->After(think_.Draw(client.random), [this, &client] { IssueTraffic(client); });
  } else {
    IssueLater(client, {});
  }
  return MakeClient(env);
}

void ClientWorkload::Think(Client& client) {
  const Duration pause = client.only_reads()
                             ? reader_think_.Draw(client.random) * client.reader_pauses
                             : think_.Draw(client.random);
  const bool answered_at_once = &client == invoking_;
  if (pause == Duration::zero() && !answered_at_once) return IssueTraffic(client);
  client.clock->After(answered_at_once ? std::max(pause, kRetryDelay) : pause,
                      [this, &client] { IssueTraffic(client); });
}

void ClientWorkload::IssueTraffic(Client& client) {
  if (progress_done_ || operations_left_ == 0) return;
  --operations_left_;
  Issue(client);
}

void ClientWorkload::IssueLater(Client& client, Duration delay) {
  client.clock->After(delay, [this, &client] { Issue(client); });
}

void ClientWorkload::Issue(Client& client) {
  client.busy = true;
  ++in_flight_;
  const bool is_final = client.order.purpose >= Purpose::kProgress;
  client.deadline =
      kernel_.now() + (is_final ? std::max(timeout_, kLeastFinalTimeout) : client.timeout);
  if (!client.watching) Watch(client);
  invoking_ = &client;
  if (client.only_reads() && !is_final) [[unlikely]] {
    const auto key = static_cast<uint32_t>(client.random.Below(keys_));
    Invoke({Purpose::kReadBack, client.order.client, key}, client.random);
  } else {
    Invoke(client.order, client.random);
  }
  invoking_ = nullptr;
}

void ClientWorkload::Watch(Client& client) {
  client.watching = true;
  client.clock->After(client.deadline - kernel_.now(), [this, &client] {
    client.watching = false;
    if (!client.busy) return;
    if (kernel_.now() < client.deadline) return Watch(client);
    Abandon(client.order.client);
    Finish(client.order.client, Ending::kNoAnswer);
  });
}

void ClientWorkload::Finish(uint32_t number, Ending ending) {
  Client& client = clients_[number];
  FAULTLINE_ASSERT(client.busy, "the client answered an operation twice, or after it timed out");
  client.busy = false;
  --in_flight_;
  const bool answered = ending != Ending::kNoAnswer;
  const Purpose purpose = client.order.purpose;

  if (purpose == Purpose::kTraffic || purpose == Purpose::kStep) {
    AfterTraffic(client, ending);
  } else if (!answered) {
    IssueLater(client, kRetryDelay);
  } else if (purpose == Purpose::kProgress) {
    progress_done_();
  } else if (++final_reads_done_ == final_reads_) {
    read_back_done_();
  } else {
    read_back_advanced_();
    ReadNextKey(client);
  }
}

void ClientWorkload::AfterTraffic(Client& client, Ending ending) {
  ending == Ending::kNoAnswer
      ? context_.CountUnanswered()
      : context_.CountAcknowledged(ending == Ending::kWrite, client.deadline - client.timeout);
  if (client.order.purpose == Purpose::kStep) {
    client.step_done(Judge(client.order.client, client.step));
  } else if (operations_left_ == 0 && in_flight_ == 0) {
    context_.EndFaultPhase();
  } else if (!progress_done_) [[likely]] {
    return Think(client);
  }
  StartProgressIfIdle();
}

void ClientWorkload::ProveProgress(Task done) {
  progress_done_ = std::move(done);
  StartProgressIfIdle();
}

// A new client, so that the proof does not lean on what an old one has learnt.
void ClientWorkload::StartProgressIfIdle() {
  if (!progress_done_ || in_flight_ > 0 || std::exchange(progress_started_, true)) return;
  AddClient(Purpose::kProgress).order.key = keys_;
}

void ClientWorkload::ReadBack(Task advanced, Task done) {
  read_back_advanced_ = std::move(advanced);
  read_back_done_ = std::move(done);
  for (Client& client : clients_) {
    if (client.order.purpose != Purpose::kStep) ReadNextKey(client);
  }
}

void ClientWorkload::ReadNextKey(Client& client) {
  if (final_reads_begun_ == final_reads_) return;
  client.order.purpose = Purpose::kReadBack;
  client.order.key = final_reads_begun_++ % (keys_ + 1);
  IssueLater(client, {});
}

void ClientWorkload::Perform(const Settings& step, NodeId server,
                             absl::AnyInvocable<void(std::string)> done) {
  Client& client = AddClient(Purpose::kStep);
  client.step = step;
  client.step_done = std::move(done);
  client.order.step = &client.step;
  client.order.server = server;
  if (step.Has("timeout")) client.timeout = step.Time("timeout");
}

}  // namespace faultline::sim
