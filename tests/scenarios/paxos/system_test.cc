// The binding as a whole: what operations cost, and replicas that are made to misbehave.
#include "scenarios/paxos/system.h"

#include <functional>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "scenarios/paxos/spec.h"
#include "sim/run/seed.h"
#include "storage/cards/service.h"

namespace faultline::paxos_binding {
namespace {

struct Bug {
  bool forgets_promises = false;
  bool skips_writes = false;
  bool expires_unapplied = false;
  bool votes_after_wipe = false;
  bool erases_at_every_start = false;
  bool loses_rows = false;
  bool denies_cards = false;
  bool ignores_peers_on_n3 = false;
  bool shows_n2_a_later_generation = false;
};

class BuggyPLog final : public plog::PLog {
 public:
  BuggyPLog(std::unique_ptr<PLog> real, const Bug& bug) : real_(std::move(real)), bug_(bug) {}

  absl::Status Write(std::span<const plog::EntityRecord> records, WallTime now) override {
    return bug_.skips_writes ? absl::OkStatus() : real_->Write(records, now);
  }
  absl::Status Read(EntityId entity, Entry first, Visitor visit) override {
    return real_->Read(entity, first, [&](paxos::Record record) {
      if (bug_.forgets_promises) record.vote.prepared = record.vote.promised = record.vote.accepted;
      return visit(record);
    });
  }
  absl::StatusOr<std::string_view> ReadValue(EntityId entity, Entry entry,
                                             paxos::ValueId id) override {
    return real_->ReadValue(entity, entry, id);
  }
  plog::Position PositionOf(EntityId entity) const override { return real_->PositionOf(entity); }
  std::vector<plog::Position> Positions(EntityId first, size_t limit) const override {
    return real_->Positions(first, limit);
  }
  const plog::Standing& standing() const override { return real_->standing(); }
  absl::Status SetStanding(const plog::Standing& next) override { return real_->SetStanding(next); }
  absl::Status Tidy(WallTime now, AppliedOf applied) override {
    return real_->Tidy(
        now, [&](EntityId id) { return applied(id) + (bug_.expires_unapplied ? 99 : 0); });
  }

 private:
  std::unique_ptr<PLog> real_;
  Bug bug_;
};

struct ForgetfulDatabase final : plog::Database {
  explicit ForgetfulDatabase(std::unique_ptr<Database> inner) : real(std::move(inner)) {}

  absl::Status Commit(std::span<const plog::EntityRecord> chosen) override {
    std::vector<plog::EntityRecord> emptied(chosen.begin(), chosen.end());
    for (plog::EntityRecord& stored : emptied) stored.record.value = {};
    return real->Commit(emptied);
  }
  absl::StatusOr<bool> Replace(const plog::EntityRecord& image) override {
    return real->Replace(image);
  }
  absl::StatusOr<plog::Snapshot> Load(EntityId entity) override { return real->Load(entity); }
  Entry Applied(EntityId entity) const override { return real->Applied(entity); }
  absl::Status Tidy() override { return real->Tidy(); }

  std::unique_ptr<Database> real;
};

struct BuggyProcess final : Process {
  BuggyProcess(Env& own_env, const Bug& own_bug, std::unique_ptr<Process> inner)
      : env(own_env), bug(own_bug), real(std::move(inner)) {}

  void OnMessage(NodeId from, std::string_view bytes) override {
    const std::optional<entity::Request> request = entity::DecodeRequest(bytes);
    if (!request && bug.ignores_peers_on_n3 && env.self() == ServerId(3)) return;
    if (!request && env.self() == ServerId(2) &&
        std::exchange(bug.shows_n2_a_later_generation, false)) {
      Writer packet;
      packet.PutRaw(bytes);
      packet.Patch(offsetof(entity::PacketHeader, generations), plog::Generations{0, 5});
      return real->OnMessage(from, packet.bytes());
    }
    if (!request || !bug.denies_cards || !cards::Service().IsRead(request->body)) {
      return real->OnMessage(from, bytes);
    }
    Writer reply;
    Encode(entity::Reply{request->id, cards::kNotExist}, reply);
    env.network().Send(from, entity::kReplyLabel, reply.bytes());
  }

  Env& env;
  Bug bug;
  std::unique_ptr<Process> real;
};

class BuggySystem final : public PaxosSystem {
 public:
  BuggySystem(sim::Context& context, const Bug& bug)
      : PaxosSystem(context, Product::kCards), bug_(bug) {}

  std::unique_ptr<Process> Boot(Env& env) override {
    return std::make_unique<BuggyProcess>(env, bug_, PaxosSystem::Boot(env));
  }

 private:
  entity::StoreOpener Opener(bool wiped) const override {
    return [open = PaxosSystem::Opener(wiped || bug_.erases_at_every_start),
            bug = bug_](FileSystem& files) -> absl::StatusOr<plog::Stores> {
      FAULTLINE_ASSIGN_OR_RETURN(plog::Stores stores, open(files));
      if (bug.votes_after_wipe) FAULTLINE_RETURN_IF_ERROR(stores.plog->SetStanding({}));
      stores.plog = std::make_unique<BuggyPLog>(std::move(stores.plog), bug);
      if (bug.loses_rows) {
        stores.database = std::make_unique<ForgetfulDatabase>(std::move(stores.database));
      }
      return stores;
    };
  }

  Bug bug_;
};

sim::RunResult RunPaxos(const std::string& text, const Bug& bug = {},
                        sim::TraceSink* trace = nullptr, uint64_t seed = 1) {
  sim::SystemSpec cards = PaxosCardsSpec();
  cards.create = [&](sim::Context& context) { return std::make_unique<BuggySystem>(context, bug); };
  sim::Catalog catalog;
  catalog.Add(std::move(cards));
  catalog.Add(PaxosKvSpec());
  return sim::RunSeed(catalog, catalog.Parse(text, "test.toml"), seed, {.trace = trace});
}

// The first failure among a few seeds of one stormy scenario.
std::string Caught(const Bug& bug) {
  const std::string storm = R"(
    system = "paxos-cards"
    duration = "3s"
    options = { client.route = "at-random", plog.retention = "0s", plog.compaction_bytes = 1024 }
    fault = [{ kind = "crash", every = "100ms..300ms", for = "10ms" },
             { kind = "wipe", at = "2s", for = "10ms" }])";
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    const sim::RunResult result = RunPaxos(storm, bug, nullptr, seed);
    if (result.failures.empty()) continue;
    const sim::Failure& failure = result.failures[0];
    return failure.kind == sim::FailureKind::kCrash ? failure.message : failure.check;
  }
  return "nothing";
}

TEST(PaxosSystem, CatchesEachPlantedBug) {
  EXPECT_EQ(Caught({}), "nothing");
  EXPECT_EQ(Caught({.forgets_promises = true}), "vote-regressed");
  EXPECT_EQ(Caught({.skips_writes = true}), "record-lost");
  EXPECT_THAT(Caught({.expires_unapplied = true}),
              testing::ContainsRegex("lacks the entries|is chosen through"));
  EXPECT_EQ(Caught({.votes_after_wipe = true}), "record-lost");
  EXPECT_EQ(Caught({.erases_at_every_start = true}), "erased-without-cause");
  EXPECT_EQ(Caught({.loses_rows = true}), "data-differs");
  EXPECT_EQ(Caught({.denies_cards = true}), "history");
}

TEST(PaxosSystem, AReplicaThatNeverConvergesFails) {
  const auto result =
      RunPaxos("system = 'paxos-cards'\nduration = '1s'", {.ignores_peers_on_n3 = true});
  ASSERT_FALSE(result.failures.empty());
  EXPECT_EQ(result.failures[0].check, "catch-up");
}

TEST(PaxosSystem, AReplicaThatMeetsALaterGenerationOfItsOwnRebuilds) {
  const auto result = RunPaxos(R"(
    system = "paxos-cards"
    step = [{ wait = "entity.rebuilt", target = "n2" }, { kind = "crash", target = "n1" },
            { do = "insert", target = "n2" }])",
                               {.shows_n2_a_later_generation = true});
  EXPECT_TRUE(result.failures.empty()) << result.failures[0].message;
}

// What each client operation cost, from its invocation to its return.
struct CostMeter final : sim::TraceSink {
  struct Cost {
    // When n1 wrote to its peers before it replied. Each is the start of a round trip.
    std::set<Duration> rounds;
    int disk_calls = 0;
    Duration took{};
  };

  void Record(const sim::TraceRecord& record) override {
    if (record.kind == sim::TraceKind::kInvoke) {
      costs.push_back({.took = -record.at});
      running = true;
    } else if (!running) {
      return;
    } else if (record.kind == sim::TraceKind::kReturn) {
      costs.back().took += record.at;
      running = false;
    } else if (record.kind == sim::TraceKind::kDisk) {
      ++costs.back().disk_calls;
    } else if (record.kind == sim::TraceKind::kSend && record.node == ServerId(1) &&
               record.label != "reply" && record.label != "chosen") {
      costs.back().rounds.insert(record.at);
    }
  }

  std::vector<Cost> costs;
  bool running = false;
};

TEST(PaxosSystem, AWriteByThePreviousWriterAndAReadEachTakeOneRoundTrip) {
  constexpr Duration kRoundTrip = std::chrono::milliseconds(20);
  for (const auto& [system, write, read] :
       {std::tuple{"paxos-kv", "put", "get"}, std::tuple{"paxos-cards", "insert", "select"}}) {
    for (const int nodes : {3, 5, 7}) {
      CostMeter meter;
      const std::string story = fmt::format(R"(
        system = "{0}"
        cluster.nodes = {3}
        network.latency = "10ms"
        disk.sync_latency = "100us"
        options.paxos.upkeep = "5s"
        step = [{{ sleep = "1s" }}, {{ do = "{1}", target = "n2" }},
                {{ do = "{1}", target = "n1", result = "any" }},
                {{ do = "{1}", target = "n1", result = "any" }},
                {{ do = "{2}", target = "n1" }}])",
                                            system, write, read, nodes);
      ASSERT_TRUE(RunPaxos(story, {}, &meter).failures.empty());
      const CostMeter::Cost& by_another = meter.costs[1];
      const CostMeter::Cost& by_the_same = meter.costs[2];
      const CostMeter::Cost& reading = meter.costs[3];
      EXPECT_EQ(by_another.rounds.size(), 2);
      EXPECT_EQ(by_the_same.rounds.size(), 1);
      EXPECT_EQ(reading.rounds.size(), 1);
      EXPECT_GT(by_the_same.disk_calls, 0);
      EXPECT_EQ(reading.disk_calls, 0);

      // The client's own round trip is the other one.
      EXPECT_EQ(by_the_same.took / kRoundTrip, 2);
      EXPECT_EQ(reading.took, 2 * kRoundTrip);
    }
  }
}

TEST(PaxosSystem, AValueThatWouldPassTwentyMebibytesIsRefused) {
  const auto result = RunPaxos(R"(
    system = "paxos-kv"
    workload.value_bytes = 10485760
    step = [{ do = "append" }, { do = "append", result = "no-answer" },
            { do = "put", value = "small;" }, { do = "get", returns = "small;" }])");
  EXPECT_TRUE(result.failures.empty()) << result.failures[0].message;
}

}  // namespace
}  // namespace faultline::paxos_binding
