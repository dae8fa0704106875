// Three replicas of the card service, and a client whose every request is made by hand.
#include "storage/entity/replica.h"

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <gmock/gmock.h>

#include "sim/cluster/cluster.h"
#include "storage/cards/service.h"
#include "storage/plog/recovery.h"

namespace faultline::entity {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr NodeId kN1 = ServerId(1);
constexpr NodeId kN2 = ServerId(2);
constexpr NodeId kN3 = ServerId(3);

// Of any entity, not only of the few that cards use.
struct Insert {
  EntityId entity() const { return owner; }

  EntityId owner = 0;
  uint64_t card = 0;
};

void Encode(const Insert& insert, Writer& out) {
  Encode(cards::Command{cards::Function::kInsert, insert.card}, out);
}

class Replicas : public testing::Test, private sim::Program {
 protected:
  ~Replicas() override { cluster_.Shutdown(); }

  void Start() {
    while (cluster_.servers().size() < replicas_.size()) cluster_.AddServer(*this);
    client_ = &cluster_.AddClient(*this);
    Wait(seconds(1));
  }

  // These write the script, which Play then runs.
  void Wait(Duration duration) { script_time_ += duration; }
  void Then(Task task) { kernel_.Interject(script_time_, ++script_steps_, std::move(task)); }
  void Kill(NodeId server) {
    Then([=, this] { cluster_.server(server).Kill(); });
  }
  void Revive(NodeId server) {
    Then([=, this] { cluster_.server(server).Release(); });
  }

  void Send(NodeId server, const RequestId& id, const Insert& insert) {
    As(ClientId(1), [=, this] {
      Writer request;
      EncodeRequest(id, insert, request);
      client_->network().Send(server, kRequestLabel, request.bytes());
    });
  }

  void Operate(NodeId server, const std::function<void(Replica&)>& call) {
    As(server, [=, this] { call(*replicas_[NumberOf(server) - 1]); });
  }

  void Copy(NodeId server, NodeId peer) {
    Operate(server, [=, this](Replica& replica) {
      EXPECT_TRUE(replica.Copy(0, peer, [this](bool replaced) { copies_.push_back(replaced); }));
    });
    Wait(seconds(3));
  }

  void Play() {
    Then([this] { kernel_.Stop(); });
    kernel_.Run();
    ASSERT_TRUE(kernel_.failures().empty()) << kernel_.failures()[0].message;
  }

  Options options_{.acceptors = {kN1, kN2, kN3}};
  sim::Kernel kernel_{1};
  sim::Cluster cluster_{kernel_, {.latency = {milliseconds(1), milliseconds(1)}}, {}};
  std::map<RequestId, std::vector<Code>> answers_;
  std::vector<bool> copies_;  // Whether each that ended replaced the entity.

  // When n1's peers were asked for the first page of a census.
  std::vector<Duration> passes_;

  // It hears nothing from its peers but what transfers need.
  NodeId deaf_ = NodeId::kNone;

 private:
  struct Tap final : Process {
    Tap(Replicas& owner, NodeId own_id) : test(owner), id(own_id) {}

    void OnMessage(NodeId from, std::string_view bytes) override {
      if (const std::optional<Reply> reply = DecodeReply(bytes)) {
        return test.answers_[reply->id].push_back(reply->code);
      }
      Reader in(bytes);
      PacketHeader header;
      Frame frame{};
      if (!IsClient(from) && in.Get(header, frame)) {
        if (test.deaf_ == id && frame != Frame::kPage && frame != Frame::kPageRequest) return;
        uint64_t question = 0;
        EntityId first = 0;
        if (from == kN1 && frame == Frame::kCensusRequest && in.Get(question, first) &&
            first == 0) {
          test.passes_.push_back(test.kernel_.now());
        }
      }
      replica->OnMessage(from, bytes);
    }

    Replicas& test;
    NodeId id;
    std::optional<Replica> replica;
  };

  void As(NodeId node, std::function<void()> work) {
    Then([this, node, work = std::move(work)] { kernel_.RunAs(sim::Lane{.id = node}, work); });
  }

  std::unique_ptr<Process> Boot(Env& env) override {
    auto tap = std::make_unique<Tap>(*this, env.self());
    if (IsClient(env.self())) return tap;
    const auto open = [](FileSystem& files) { return plog::OpenStores(files, ".", {}, false); };
    replicas_[NumberOf(env.self()) - 1] = &tap->replica.emplace(env, options_, open, service_);
    return tap;
  }

  cards::Service service_;
  std::array<Replica*, 3> replicas_{};
  sim::Machine* client_ = nullptr;
  Duration script_time_{};
  uint64_t script_steps_ = 0;
};

// The three arrive while the entity loads, and so run as one batch. There the second pushes the
// first out of the table, which makes the third look too old. That batch is never chosen, and the
// third runs.
TEST_F(Replicas, AWriteIsNotCalledForgottenBecauseOfAnEntryThatIsNeverChosen) {
  const RequestId oldest{.client = 3, .stamp = 10};
  options_.sessions = 1;
  Start();
  Send(kN1, {.client = 1, .stamp = 1}, {});
  Wait(seconds(1));
  Operate(kN1, [](Replica& replica) { EXPECT_TRUE(replica.Evict(0)); });
  Kill(kN2);
  Kill(kN3);
  for (const RequestId& id : {RequestId{1, 20}, RequestId{2, 30}, oldest}) {
    Send(kN1, id, {.card = id.client});
    Wait(Duration(1));
  }
  Wait(seconds(2));
  Kill(kN1);
  Revive(kN2);
  Revive(kN3);
  Wait(seconds(1));
  Send(kN2, oldest, {.card = oldest.client});
  Wait(seconds(1));
  Play();
  EXPECT_THAT(answers_[oldest], ElementsAre(Code::kTimedOut, Code::kOk));
}

TEST_F(Replicas, AWriteThatChosenEntriesHaveForgottenIsRefusedWithoutAQuorum) {
  const RequestId oldest{.client = 3, .stamp = 10};
  options_.sessions = 1;
  Start();
  for (const RequestId& id : {RequestId{1, 20}, RequestId{2, 30}})
    Send(kN1, id, {.card = id.client});
  Wait(seconds(1));
  Kill(kN2);
  Kill(kN3);
  Send(kN1, oldest, {.card = oldest.client});
  Wait(seconds(2));
  Play();
  EXPECT_THAT(answers_[oldest], ElementsAre(Code::kForgotten));
}

TEST_F(Replicas, TheCensusSkipsAnUpkeepForEvery2048Entities) {
  std::vector<int64_t> upkeeps_between_passes;
  Start();
  for (EntityId owner = 0; owner < 2 * 2048; ++owner) {
    Send(kN1, {.client = 1, .stamp = 1}, {.owner = owner});
    Wait(std::chrono::microseconds(50));
    if (owner != 2046 && owner != 2047 && owner != 4095) continue;
    Wait(seconds(4));
    Then([&] {
      upkeeps_between_passes.push_back((passes_.back() - passes_.end()[-2]) / options_.upkeep);
    });
  }
  Play();
  EXPECT_THAT(upkeeps_between_passes, ElementsAre(1, 2, 3));
}

TEST_F(Replicas, AnEntityIsEvictedOnlyWhenIdleAndLosesNothing) {
  Start();
  Kill(kN2);
  Kill(kN3);
  Send(kN1, {1, 1}, {});
  Wait(milliseconds(100));
  Operate(kN1, [](Replica& replica) { EXPECT_FALSE(replica.Evict(0)); });
  Revive(kN2);
  Wait(seconds(1));
  Operate(kN1, [](Replica& replica) {
    EXPECT_TRUE(replica.Evict(0));
    EXPECT_FALSE(replica.IsInMemory(0));
    EXPECT_EQ(replica.Describe(0), std::nullopt);
  });
  Wait(milliseconds(100));
  Operate(kN1, [](Replica& replica) {
    EXPECT_EQ(replica.Describe(0), "entity 0 is chosen through 1 of 1, and then normal");
  });
  Send(kN1, {1, 2}, {});
  Wait(seconds(1));
  Play();
  EXPECT_THAT((answers_[{1, 1}]), ElementsAre(Code::kOk));
  EXPECT_THAT((answers_[{1, 2}]), ElementsAre(cards::kExists));
}

TEST_F(Replicas, ACopyReplacesAnEntityUnlessItIsOlder) {
  const auto expect_chosen = [this](NodeId server, int entry) {
    Operate(server, [=](Replica& replica) {
      EXPECT_THAT(replica.Describe(0).value_or(""), HasSubstr(fmt::format("through {} ", entry)));
    });
  };
  deaf_ = kN3;
  Start();
  Copy(kN1, kN2);  // There is nothing yet.
  Send(kN1, {1, 1}, {.card = 1});
  Wait(seconds(1));
  Copy(kN3, kN1);
  expect_chosen(kN3, 1);
  Copy(kN1, kN3);  // The two are level.
  Send(kN1, {1, 2}, {.card = 2});
  Wait(seconds(1));
  Copy(kN1, kN3);
  expect_chosen(kN1, 2);

  Kill(kN2);
  Copy(kN3, kN2);  // It is given up, and so the next can begin.
  Copy(kN3, kN1);
  expect_chosen(kN3, 2);
  Operate(kN1, [](Replica& replica) {
    EXPECT_FALSE(replica.Copy(0, kN1) || replica.Copy(0, ServerId(4)));
  });
  Play();
  EXPECT_THAT(copies_, ElementsAre(false, true, true, false, true));
}

}  // namespace
}  // namespace faultline::entity
