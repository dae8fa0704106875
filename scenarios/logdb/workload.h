#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/logdb/driver.h"
#include "scenarios/logdb/model.h"
#include "sim/fault/firing.h"
#include "sim/run/context.h"
#include "sim/run/workload.h"
#include "sim/scenario/key.h"

namespace faultline::logdb_model {

// Orders random calls, and checks everything that the store shows against the model.
class ModelWorkload final : public sim::Workload, public Director {
 public:
  static std::vector<sim::Key> Keys();

  explicit ModelWorkload(sim::Context& context);

  // Until this is called, a report of damage fails the run.
  void ExpectDamage() { damage_expected_ = true; }
  // Only once it has taken effect.
  void ExpectDamageFrom(const sim::Firing& firing) { harmful_.push_back(&firing); }

  // Whether an entry may now lose its record and its identifier at once. After true, the store is
  // given nothing to do but scrub itself from a peer, until it has.
  bool MayLoseEntries();
  bool has_peer() const { return has_peer_; }
  void OnBoot() { at_rest_ = false; }

  void Start() override {}
  void ProveProgress(Task done) override { on_progress_ = std::move(done); }
  void ReadBack(Task advanced, Task done) override;
  std::string Check() override { return ""; }

  Order NextOrder() override;
  const LogState* PeerCopy() const override { return owes_scrub_ ? &acknowledged_ : nullptr; }
  std::optional<Duration> OnOutcome(const Order& order, const Outcome& outcome) override;

 private:
  Order DrawOrder();
  void OnWritten();
  void CheckSeen(const Order& order, const Outcome& outcome);
  bool IsStillScrubbed() const;
  void Fail(sim::FailureKind kind, std::string check, std::string message);

  sim::Context& context_;
  Random random_;
  OperationSource operations_;
  sim::DurationDistribution think_;
  int64_t operations_left_;
  Probability misuse_;
  bool has_peer_;
  bool at_rest_ = false;  // The store is open, and has no order in hand.
  bool owes_scrub_ = false;
  bool damage_expected_ = false;
  std::vector<const sim::Firing*> harmful_;
  // How many of those there were when the latest order was given, and the last scrub that worked.
  size_t harms_at_order_ = 0;
  std::optional<size_t> harms_scrubbed_;
  bool failed_ = false;

  LogState acknowledged_;
  // Differs from it while the outcome of the last write is unknown.
  LogState attempted_;
  Order last_write_;

  Task on_progress_;
  Task on_read_back_;
};

}  // namespace faultline::logdb_model
