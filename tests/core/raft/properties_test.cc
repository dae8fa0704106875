#include <algorithm>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/env/random.h"
#include "core/raft/log.h"
#include "core/raft/message.h"

namespace faultline::raft {
namespace {

constexpr uint32_t kNodes = 6;

std::vector<NodeId> NodesIn(uint64_t mask) {
  std::vector<NodeId> nodes;
  for (uint32_t number = 1; number <= kNodes; ++number) {
    if ((mask >> (number - 1) & 1) != 0) nodes.push_back(ServerId(number));
  }
  return nodes;
}

Configuration AnyConfiguration(Random& random) {
  const uint64_t voters = 1 + random.Below((1 << kNodes) - 1);
  const uint64_t outgoing = random.OneIn(2) ? random.Next() : 0;
  return {NodesIn(voters), NodesIn(outgoing), NodesIn(random.Next() & ~voters)};
}

// `storage` holds what the message's views show.
Message AnyMessage(Random& random, const std::vector<std::string>& payloads, Writer& storage) {
  const auto index = [&] { return LogIndex(random.Next()); };
  const auto id = [&] { return EntryId{index(), Term(random.Next())}; };
  for (const std::string& payload : payloads) {
    Entries::Put(storage, {Term(random.Next()), EntryKind::kCommand, payload});
  }
  const Entries entries{storage.bytes()};
  const std::vector<Body> bodies = {
      VoteRequest{static_cast<Campaign>(random.Below(3)), id()},
      VoteReply{random.OneIn(2), random.OneIn(2)},
      Append{Stamp(random.Next()), id(), index(), entries},
      AppendReply{Stamp(random.Next()), index(), index()},
      AppendRejection{Stamp(random.Next()), id()},
      TimeoutNow{},
      SnapshotQuery{id()},
      SnapshotOffer{{id(), random.Next(), random.Next(), AnyConfiguration(random)}},
      ChunkRequest{random.Next(), random.Next()},
      Chunk{random.Next(), random.Next(), storage.bytes()},
      RepairRequest{id(), index()},
      RepairReply{index(), entries},
      RepairDenial{id()}};
  RC_ASSERT(bodies.size() == std::variant_size_v<Body>);
  return {GroupId{static_cast<uint32_t>(random.Next())}, Term(random.Next()), random.Pick(bodies)};
}

std::string Encoded(const Message& message) {
  Writer writer;
  Encode(message, writer);
  return std::string(writer.bytes());
}

RC_GTEST_PROP(MessageCodec, ReadsBackEveryField,
              (uint64_t seed, const std::vector<std::string>& payloads)) {
  Random random(seed);
  Writer storage;
  const Message message = AnyMessage(random, payloads, storage);
  const std::string bytes = Encoded(message);
  const std::optional<Message> decoded = Decode(bytes);
  RC_ASSERT(decoded && decoded->group == message.group && decoded->term == message.term);
  std::visit(
      [&]<typename Content>(const Content& body) {
        const bool equal =
            Content::Fields(body) == Content::Fields(std::get<Content>(decoded->body));
        RC_ASSERT(equal);
        RC_ASSERT(std::ranges::count(kMessageLabels, body.Label()) == 1);
      },
      message.body);
}

RC_GTEST_PROP(MessageCodec, AcceptsOnlyWhatItWouldWrite,
              (uint64_t seed, const std::string& payload)) {
  Random random(seed);
  Writer storage;
  const std::string original = Encoded(AnyMessage(random, {payload}, storage));
  for (size_t place = 0; place < original.size(); ++place) {
    std::string changed = original;
    changed[place] = static_cast<char>(random.Next());
    for (const std::string& bytes :
         {changed, original.substr(0, place), original + changed[place]}) {
      if (const std::optional<Message> decoded = Decode(bytes))
        RC_ASSERT(Encoded(*decoded) == bytes);
    }
  }
}

TEST(MessageCodec, RefusesAnEntryThatIsNoConfigurationOrOfNoKind) {
  for (const int kind : {2, 3}) {
    Writer entries;
    Entries::Put(entries, {Term(1), static_cast<EntryKind>(kind), "junk"});
    EXPECT_FALSE(Decode(Encoded({.body = Append{.entries = {entries.bytes()}}})));
  }
}

bool IsQuorum(const Configuration& configuration, const std::vector<NodeId>& nodes) {
  const auto majority = [&](const std::vector<NodeId>& half) {
    size_t present = 0;
    for (const NodeId node : nodes) present += std::ranges::count(half, node);
    return half.empty() || present > half.size() - present;
  };
  return majority(configuration.voters) && majority(configuration.outgoing);
}

RC_GTEST_PROP(Quorum, AgreesWithTryingEverySubset, (uint64_t seed)) {
  Random random(seed);
  const Configuration configuration = AnyConfiguration(random);
  std::vector<uint64_t> values(kNodes + 1);
  for (uint64_t& value : values) value = random.Below(5);
  const auto value_of = [&](NodeId node) { return values[NumberOf(node)]; };

  uint64_t best = 0;
  for (uint64_t mask = 1; mask < 1 << kNodes; ++mask) {
    const std::vector<NodeId> nodes = NodesIn(mask);
    const auto among = [&](NodeId node) { return std::ranges::contains(nodes, node); };
    RC_ASSERT(configuration.HasQuorum(among) == IsQuorum(configuration, nodes));
    const bool blocks =
        !IsQuorum({configuration.voters}, NodesIn(~mask)) &&
        (!configuration.joint() || !IsQuorum({configuration.outgoing}, NodesIn(~mask)));
    RC_ASSERT(configuration.BlocksEachHalf(among) == blocks);
    if (IsQuorum(configuration, nodes)) {
      best = std::max(best, value_of(std::ranges::min(nodes, {}, value_of)));
    }
  }
  RC_ASSERT(configuration.QuorumValue(value_of) == best);
}

// The log beside a plain copy of it, and a disk that does what each write says, late.
class LogModel {
 public:
  void Step(Random& random) {
    const uint64_t base = log_.base().index.value;
    const uint64_t choice = random.Below(10);
    term_ += random.OneIn(4) ? 1 : 0;
    if (choice < 4) {
      entries_.push_back(std::to_string(random.Next()));
      log_.Append({Term(term_), EntryKind::kCommand, entries_.back()});
    } else if (choice == 4 && entries_.size() > base) {
      entries_.resize(base + random.Below(entries_.size() - base));
      log_.TruncateFrom(LogIndex(entries_.size() + 1));
    } else if (choice == 5) {
      log_.CompactThrough(LogIndex(random.Below(entries_.size() + 1)));
    } else if (choice == 6 && random.OneIn(3)) {
      entries_.resize(base + 1 + random.Below(8));
      log_.Reset({LogIndex(entries_.size()), Term(term_)});
    } else if (choice > 6) {
      writing_ ? EndWrite() : BeginWrite();
    }
  }

  void Check() const {
    RC_ASSERT(log_.last_index().value == entries_.size());
    for (LogIndex index = log_.base().index + 1; index <= log_.last_index(); ++index) {
      RC_ASSERT(log_.At(index).payload == entries_[index.value - 1]);
      if (index <= log_.durable_through())
        RC_ASSERT(disk_.at(index.value - 1) == entries_[index.value - 1]);
    }
    if (!writing_ && !log_.NeedsWrite()) RC_ASSERT(disk_.size() == entries_.size());
  }

 private:
  void BeginWrite() {
    const LogWrite& write = log_.BeginWrite();
    RC_ASSERT(write.reset || write.first.value <= disk_.size() + 1);
    writing_ = write.reset ? std::vector<std::string>() : disk_;
    writing_->resize(write.first.value - 1);
    for (LogIndex index = write.first; index < write.end; ++index) {
      borrowed_.push_back(log_.At(index).payload);
    }
  }
  // The payloads are read only now, whatever has become of their entries.
  void EndWrite() {
    for (const std::string_view payload : std::exchange(borrowed_, {})) {
      writing_->emplace_back(payload);
    }
    disk_ = *std::exchange(writing_, std::nullopt);
    log_.EndWrite();
  }

  Log log_;
  uint64_t term_ = 1;
  std::vector<std::string> entries_;
  std::vector<std::string> disk_;
  std::optional<std::vector<std::string>> writing_;
  std::vector<std::string_view> borrowed_;
};

TEST(Log, AWriteKeepsItsPayloadsThoughTheirEntriesAreCompacted) {
  const std::string first(70'000, 'a');
  Log log;
  log.Append({Term(1), EntryKind::kCommand, first});
  log.BeginWrite();
  const std::string_view borrowed = log.At(LogIndex(1)).payload;
  const std::string second(first.size(), 'b');
  log.CompactThrough(LogIndex(1));
  log.Append({Term(1), EntryKind::kCommand, second});
  EXPECT_TRUE(borrowed == first);
  log.EndWrite();
  EXPECT_TRUE(log.At(LogIndex(2)).payload == second);
}

RC_GTEST_PROP(Log, CallsDurableOnlyWhatTheDiskHolds, (uint64_t seed)) {
  Random random(seed);
  LogModel model;
  for (int step = 0; step < 100; ++step) {
    model.Step(random);
    model.Check();
  }
}

}  // namespace
}  // namespace faultline::raft
