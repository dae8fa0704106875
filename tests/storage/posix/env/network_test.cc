#include <deque>
#include <functional>
#include <optional>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "storage/posix/env/env.h"
#include "storage/posix/env/reserved_port.h"
#include "tests/storage/posix/env/raw_client.h"
#include "tests/support/status.h"

namespace faultline::posix {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

// A node with a loop of its own, so that it can end while others go on.
class TestNode {
 public:
  explicit TestNode(const NetworkOptions& options) : env(loop, options) {
    if (!IsClient(options.self)) {
      EXPECT_OK(env.Listen());
    }
    env.Adopt(std::make_unique<Listener>(*this));
  }

  void Send(NodeId to, std::string_view bytes) { env.network().Send(to, "test", bytes); }
  void Turn() {
    loop.After(200us, [this] { loop.Stop(); });
    loop.Run();
  }
  bool Says(const std::string& text) const {
    return fmt::format("{}", fmt::join(env.DescribeNetwork(), "\n")).contains(text);
  }

  EventLoop loop;
  PosixEnv env;
  std::vector<std::string> heard;
  std::function<void(NodeId, std::string_view)> on_message = [](NodeId, std::string_view) {};

 private:
  struct Listener final : Process {
    explicit Listener(TestNode& owner) : node(owner) {}
    void OnMessage(NodeId from, std::string_view bytes) override {
      node.heard.emplace_back(bytes);
      node.on_message(from, bytes);
    }
    TestNode& node;
  };
};

class Tcp : public testing::Test {
 protected:
  static constexpr NodeId kServer = ServerId(1);

  NetworkOptions OptionsOf(NodeId self) const {
    NetworkOptions options = options_;
    options.self = self;
    return options;
  }

  // It echoes.
  void StartServer() {
    server_.emplace(OptionsOf(kServer));
    server_->on_message = [this](NodeId from, std::string_view bytes) {
      server_->Send(from, bytes);
    };
  }

  // The test's own timeout ends a wait for what never comes.
  void RunUntil(const std::function<bool()>& done) {
    while (!done()) {
      if (server_) server_->Turn();
      if (client_) client_->Turn();
    }
  }

  void ExpectServerAnswersNewClient() {
    client_.emplace(OptionsOf(ClientId(99)));
    RunUntil([&] {
      client_->Send(kServer, "well?");
      return !client_->heard.empty();
    });
    EXPECT_EQ(client_->heard[0], "well?");
    client_.reset();
  }

  void ExpectDropped(std::string bytes, const std::string& cause) {
    RawClient raw(address(), std::move(bytes));
    RunUntil([&] { return raw.Dropped(); });
    EXPECT_TRUE(server_->Says(cause)) << cause;
    ExpectServerAnswersNewClient();
  }

  const Address& address() const { return ports_[0].address(); }
  std::string Hello(uint32_t client = 1) const { return GreetingAs(ClientId(client), options_); }

  std::array<ReservedPort, 2> ports_;
  NetworkOptions options_{
      .cluster = 7, .servers = {ports_[0].address(), ports_[1].address()}, .patience = 1h};
  std::optional<TestNode> server_;
  std::optional<TestNode> client_;
};

RC_GTEST_FIXTURE_PROP(Tcp, CarriesMessagesOfAnySizeWholeAndInOrder, ()) {
  const auto sizes = *rc::gen::resize(
      6, rc::gen::container<std::vector<int>>(rc::gen::element(0, 1, 4076, 4092, 4093, 70'000)));
  StartServer();
  client_.emplace(OptionsOf(ClientId(1)));
  std::vector<std::string> sent;
  for (const int size : sizes) {
    client_->Send(kServer, sent.emplace_back(size, static_cast<char>('a' + sent.size())));
  }
  RunUntil([&] { return client_->heard.size() == sent.size(); });
  RC_ASSERT(client_->heard == sent);
}

TEST_F(Tcp, CallsAgainWhenAServerReturns) {
  client_.emplace(OptionsOf(ServerId(2)));
  for (const std::string life : {"first", "second"}) {
    RunUntil([&] {
      client_->Send(kServer, "lost");
      return client_->Says("cannot reach n1: Connection refused");
    });
    StartServer();
    RunUntil([&] {
      client_->Send(kServer, life);
      return !client_->heard.empty() && client_->heard.back() == life;
    });
    EXPECT_EQ(client_->env.TroubleWith(kServer), "");
    server_.reset();
  }
}

TEST_F(Tcp, SendsNothingToAnotherClusterOrAnotherNode) {
  StartServer();
  NetworkOptions stranger = OptionsOf(ClientId(1));
  stranger.cluster = 8;
  NetworkOptions misled = OptionsOf(ClientId(1));
  std::swap(misled.servers[0], misled.servers[1]);
  for (const auto& [options, to, cause] :
       {std::tuple{stranger, kServer, "it belongs to another cluster, or its options differ"},
        std::tuple{misled, ServerId(2), "it is the wrong node"}}) {
    const NodeId callee = to;
    client_.emplace(options).Send(callee, "astray");
    RunUntil([&] { return !client_->env.TroubleWith(callee).empty(); });
    EXPECT_EQ(client_->env.TroubleWith(callee), cause);
  }
  ExpectServerAnswersNewClient();
  EXPECT_THAT(server_->heard, testing::Each("well?"));
}

TEST_F(Tcp, DropsAConnectionThatSendsGarbage) {
  StartServer();
  ExpectDropped("GET / HTTP/1.1\r\n\r\n", "1 (it speaks another protocol, or version)");
  ExpectDropped(Hello() + Encoded(uint32_t{kMaxMessageBytes + 1}), "1 (it announced too long");
  ExpectDropped(GreetingAs(kServer, options_), "1 (it is the wrong node)");
  ExpectDropped(GreetingAs(ServerId(3), options_), "2 (it is the wrong node)");
  ExpectDropped(GreetingAs(NodeId::kNone, options_), "3 (it is the wrong node)");
}

TEST_F(Tcp, DropsAConnectionThatStopsHalfway) {
  options_.patience = 20ms;
  StartServer();
  for (const std::string& bytes : {Hello().substr(0, 5), Hello() + Encoded(uint32_t{9}) + "cut"}) {
    RawClient raw(address(), bytes);
    RunUntil([&] { return raw.Dropped(); });
  }
  EXPECT_TRUE(server_->Says("2 (it stood still)"));
  EXPECT_THAT(server_->heard, ElementsAre());
}

TEST_F(Tcp, BoundsWhatWaitsForAClientThatNeverReadsAndThenDropsIt) {
  options_.patience = 200ms;
  // Were all its answers kept, this would be what closed it.
  options_.max_buffered_bytes = 8 * options_.client_backlog_bytes;
  StartServer();
  const std::string answer(100'000, 'x');
  server_->on_message = [&](NodeId from, std::string_view) { server_->Send(from, answer); };
  std::string requests = Hello();
  for (int i = 0; i < 1000; ++i) requests += Encoded(std::string_view("more"));

  const RawClient raw(address(), requests);
  RunUntil([&] { return server_->Says("connections closed"); });
  EXPECT_EQ(server_->heard.size(), 1000);
  EXPECT_FALSE(server_->Says("too much memory"));
  EXPECT_TRUE(server_->Says("0 open, with 0 KiB"));
}

TEST_F(Tcp, HoldsOnlyTheBytesThatArriveAndNoMoreThanItsBudget) {
  options_.max_buffered_bytes = size_t{1} << 20;
  StartServer();
  const std::string announcement = Encoded(uint32_t{kMaxMessageBytes});
  RawClient modest(address(), Hello(2) + announcement + "a little");
  ExpectDropped(Hello() + announcement + std::string(2 << 20, 'x'), "1 (it held too much memory)");
  EXPECT_FALSE(modest.Dropped());
}

TEST_F(Tcp, MakesRoomByDroppingTheQuietestClientAndNoServer) {
  options_.max_connections = 3;
  StartServer();
  std::deque<RawClient> raws;
  for (const NodeId node : {ServerId(2), ClientId(1), ClientId(2), ClientId(3)}) {
    raws.emplace_back(address(), GreetingAs(node, options_) + Encoded(std::string_view("hi")));
    RunUntil([&] { return server_->heard.size() == raws.size(); });
  }
  RunUntil([&] { return raws[1].Dropped(); });
  EXPECT_TRUE(server_->Says("3 open"));
}

TEST_F(Tcp, AHaltedProcessHearsAndDoesNothingMore) {
  server_.emplace(OptionsOf(kServer));
  DiskQueue& queue = server_->env.NewDiskQueue();
  server_->on_message = [&](NodeId from, std::string_view) {
    server_->env.Halt("the disk is gone");
    server_->Send(from, "too late");
    queue.Submit([] { ADD_FAILURE(); }, [] { ADD_FAILURE(); });
  };
  const RawClient raw(address(), Hello() + Encoded(std::string_view("a"), std::string_view("b")));
  server_->loop.Run();
  EXPECT_EQ(server_->env.halt_reason(), "the disk is gone");
  EXPECT_THAT(server_->heard, ElementsAre("a"));
  EXPECT_TRUE(server_->Says(" 0 sent"));
}

TEST(Address, IsOnLoopbackUnlessItNamesAnotherHost) {
  const auto read = [](std::string_view text) {
    const std::optional<Address> address = Address::Parse(text);
    return address ? address->ToString() : "none";
  };
  EXPECT_EQ(read("7001"), "127.0.0.1:7001");
  EXPECT_EQ(read("localhost:7001"), "127.0.0.1:7001");
  EXPECT_EQ(read("192.0.2.5:1"), "192.0.2.5:1");
  EXPECT_EQ(read("[0::1]:65535"), "[::1]:65535");
  for (const char* bad : {"", ":7001", "0", "65536", "0.0.0.0:7001", "::1:7001", "db:1", "1:"}) {
    EXPECT_EQ(read(bad), "none") << bad;
  }
}

}  // namespace
}  // namespace faultline::posix
