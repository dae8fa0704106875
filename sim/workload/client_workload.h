#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include <absl/functional/any_invocable.h>

#include "sim/run/context.h"
#include "sim/run/workload.h"
#include "sim/scenario/vocabulary.h"

namespace faultline::sim {

// The part of a workload that is the same for every model: clients on machines of their own, each
// with one operation at a time, which think, time out, and stop when the run says.
class ClientWorkload : public Workload, private Program {
 public:
  // Adds workload.clients and the other keys that pace them.
  static void Declare(Vocabulary& system);

  explicit ClientWorkload(ClientContext& context);

  void Start() final;
  void ProveProgress(Task done) final;
  void ReadBack(Task advanced, Task done) final;
  void Perform(const Settings& step, NodeId server,
               absl::AnyInvocable<void(std::string)> done) final;

 protected:
  // What an operation is for. Those of workload.readers are kReadBack too.
  enum class Purpose { kTraffic, kStep, kProgress, kReadBack };

  struct Order {
    Purpose purpose = Purpose::kTraffic;

    // Counts from 0.
    uint32_t client = 0;

    // For kReadBack. For kProgress it is a key that no other operation uses.
    uint32_t key = 0;

    // For kStep.
    const Settings* step = nullptr;
    NodeId server = NodeId::kNone;
  };

  // Clients are made in order.
  virtual std::unique_ptr<Process> MakeClient(Env& env) = 0;

  // Starts an operation: any for kTraffic, a write for kProgress and a read for kReadBack.
  virtual void Invoke(const Order& order, Random& random) = 0;

  // The client's operation has timed out. It must not be finished afterwards.
  virtual void Abandon(uint32_t client) = 0;

  // How the client's last operation differs from what the step expects.
  virtual std::string Judge(uint32_t client, const Settings& step) = 0;

  // Called by the subclass when an operation ends. Only a write that changed something is a write.
  enum class Ending { kRead, kWrite, kNoAnswer };
  void Finish(uint32_t number, Ending ending);

  ClientContext& context() const { return context_; }
  Kernel& kernel() const { return kernel_; }
  uint32_t keys() const { return keys_; }

 private:
  struct Client {
    bool only_reads() const { return reader_pauses > 0; }

    Random random;
    Order order;
    Clock* clock = nullptr;
    // A reader pauses for this many times workload.reader_think.
    int reader_pauses = 0;
    bool busy = false;

    // One timer serves all its operations, since a timer for each would double the events.
    bool watching = false;
    Duration timeout{};
    Duration deadline{};

    Settings step;
    absl::AnyInvocable<void(std::string)> step_done;
  };

  std::unique_ptr<Process> Boot(Env& env) override;
  Client& AddClient(Purpose purpose);
  void Think(Client& client);
  void IssueTraffic(Client& client);
  void IssueLater(Client& client, Duration delay);
  void Issue(Client& client);
  void Watch(Client& client);
  void AfterTraffic(Client& client, Ending ending);
  void StartProgressIfIdle();
  void ReadNextKey(Client& client);

  ClientContext& context_;
  Kernel& kernel_;
  uint32_t keys_;
  uint32_t final_reads_;
  DurationDistribution think_;
  DurationDistribution reader_think_;
  Duration timeout_;
  uint64_t operations_left_;
  std::deque<Client> clients_;
  uint32_t booted_ = 0;
  uint32_t in_flight_ = 0;

  // The client whose operation is being started, while Invoke runs.
  const Client* invoking_ = nullptr;

  Task progress_done_;
  bool progress_started_ = false;
  uint32_t final_reads_begun_ = 0;
  uint32_t final_reads_done_ = 0;
  Task read_back_advanced_;
  Task read_back_done_;
};

}  // namespace faultline::sim
