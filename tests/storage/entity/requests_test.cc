// What a request passes through: its codec, the session table, the overlay and a service.
#include <limits>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/env/random.h"
#include "storage/cards/service.h"
#include "storage/entity/sessions.h"
#include "storage/entity/statistics.h"
#include "storage/paxos_kv/service.h"

namespace faultline::entity {
namespace {

template <typename Message, typename Decoder>
bool ReadsBackOnlyWhole(const Message& message, Decoder decode) {
  Writer out;
  Encode(message, out);
  for (size_t size = 0; size < out.size(); ++size) {
    if (decode(out.bytes().substr(0, size))) return false;
  }
  return decode(out.bytes()) == message && !decode(std::string(out.bytes()) + 'x');
}

RC_GTEST_PROP(EntityCodecs, ReadBackOnlyWhole, (uint64_t number, const std::string& text)) {
  RC_ASSERT(ReadsBackOnlyWhole(Reply{{1, number}, Code::kBusy, text}, DecodeReply));
  RC_ASSERT(ReadsBackOnlyWhole(
      cards::Command{cards::Function::kUpdate, number, {text, 1, 2, 3}, -4}, cards::DecodeCommand));
  RC_ASSERT(ReadsBackOnlyWhole(paxos_kv::Command{paxos_kv::Function::kCas, "k", text, "e"},
                               paxos_kv::DecodeCommand));
  RC_ASSERT(ReadsBackOnlyWhole(
      paxos_kv::Command{paxos_kv::Function::kPutIfVersion, "k", text, "", number},
      paxos_kv::DecodeCommand));
}

RC_GTEST_PROP(EntityCodecs, ARequestCarriesItsCommand, (uint64_t number, const std::string& text)) {
  const paxos_kv::Command command{paxos_kv::Function::kPut, "k", text};
  Writer body;
  Encode(command, body);
  Writer out;
  EncodeRequest({number, 2}, command, out);
  RC_ASSERT(DecodeRequest(out.bytes()) == (Request{{number, 2}, command.entity(), body.bytes()}));
  RC_ASSERT(!DecodeRequest(out.bytes().substr(0, number % out.size())));
  RC_ASSERT(!DecodeRequest(std::string(out.bytes()) + 'x'));
}

RC_GTEST_PROP(Sessions, NeverLetARequestRunTwice, (uint64_t seed)) {
  Random random(seed);
  const size_t limit = 1 + random.Below(4);
  std::set<RequestId> ran;
  std::string row;
  for (uint64_t step = 1; step < 100; ++step) {
    const uint64_t client = random.Below(5);
    const RequestId id{client, step - random.Below(std::min<uint64_t>(step, 10))};
    const auto code = static_cast<Code>(1000 + id.stamp);
    Sessions sessions;
    sessions.Load(row);
    if (const std::optional<Code> earlier = sessions.Recall(id)) {
      RC_ASSERT(*earlier == Code::kForgotten || (*earlier == code && ran.contains(id)));
      RC_ASSERT(id.stamp != step);
    } else {
      RC_ASSERT(ran.insert(id).second);
      sessions.Remember(id, code, limit);
      row = sessions.Row();
      RC_ASSERT(row.size() <= Sessions::RowBytes(limit));
    }
  }
}

RC_GTEST_PROP(Overlay, ShowsItsOwnWritesAndYieldsThemAsABatchOrAnImage, (uint64_t seed)) {
  Random random(seed);
  plog::Rows model;
  plog::Rows by_batches;
  std::string image;
  for (int batch = 0; batch < 5; ++batch) {
    Overlay over_rows;
    Overlay over_image;
    over_rows.Reset(by_batches);
    over_image.Reset(image);
    for (int step = 0; step < 6; ++step) {
      const std::string key = std::to_string(random.Below(4));
      const std::string value(random.Below(3), 'v');
      const bool deletes = random.OneIn(3);
      for (Overlay* overlay : {&over_rows, &over_image}) {
        RC_ASSERT(overlay->Get(key) == model.Find(key));
        deletes ? overlay->Delete(key) : overlay->Put(key, value);
      }
      Writer change;
      plog::Encode({key, deletes ? std::nullopt : std::optional<std::string_view>(value)}, change);
      model.Apply(change.bytes());
    }
    by_batches.Apply(over_rows.WriteBatch());
    image = over_image.WriteBatch();
    plog::Rows by_image;
    by_image.Apply(image);
    RC_ASSERT(by_batches.Image() == model.Image() && by_image.Image() == model.Image());
  }
}

TEST(Cards, AnswersEachBusinessError) {
  using enum cards::Function;
  cards::Service service;
  Overlay rows;
  Writer result;
  const auto run = [&](cards::Function function, int64_t delta = 0) {
    Writer request;
    Encode(cards::Command{function, 201, {"ada", 7, delta, 10}, delta}, request);
    return service.Execute(request.bytes(), rows, result);
  };
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  for (const auto function : {kUpdate, kDelete, kSelect})
    EXPECT_EQ(run(function), cards::kNotExist);
  EXPECT_EQ(run(kInsert), Code::kOk);
  EXPECT_EQ(run(kInsert), cards::kExists);
  EXPECT_EQ(run(kUpdate, -11), cards::kBalanceNotEnough);
  EXPECT_EQ(run(kUpdate, kMost), Code::kOk);
  EXPECT_EQ(run(kUpdate, kMost), cards::kBalanceTooLarge);
  EXPECT_EQ(run(kUpdate, -kMost), Code::kOk);
  EXPECT_EQ(run(kSelect), Code::kOk);
  EXPECT_EQ(cards::DecodeCard(result.bytes()), (cards::Card{"ada", 7, -kMost, 10}));
  EXPECT_EQ(run(kDelete), Code::kOk);
  EXPECT_EQ(run(kSelect), cards::kNotExist);
  EXPECT_EQ(service.Execute("junk", rows, result), Code::kMalformed);
  EXPECT_LT(cards::RowKey(255), cards::RowKey(256));
}

TEST(PaxosKv, AVersionCountsTheWritesThatTookEffect) {
  using enum paxos_kv::Function;
  // The last two are the names of the version's own row.
  for (const std::string_view key : {"key", "#", "$"}) {
    paxos_kv::Service service;
    Overlay rows;
    Writer result;
    const auto run = [&](paxos_kv::Function function, std::string_view value,
                         uint64_t version = 0) {
      Writer request;
      Encode(paxos_kv::Command{function, key, value, "unexpected", version}, request);
      result.Clear();
      return service.Execute(request.bytes(), rows, result);
    };
    const auto state = [&] {
      EXPECT_EQ(run(kGetVersioned, ""), Code::kOk);
      const auto found = paxos_kv::DecodeVersioned(result.bytes());
      return found ? fmt::format("{} {}", found->version, found->value) : "";
    };
    EXPECT_EQ(state(), "0 ");
    EXPECT_EQ(run(kPutIfVersion, "a", 1), paxos_kv::kVersionOut);
    EXPECT_EQ(run(kPutIfVersion, "a", 0), Code::kOk);
    EXPECT_EQ(run(kCas, "b"), paxos_kv::kMismatch);
    EXPECT_EQ(state(), "1 a");

    // The value is back, which a cas could not tell.
    EXPECT_EQ(run(kAppend, "b"), Code::kOk);
    EXPECT_EQ(run(kPut, "a"), Code::kOk);
    EXPECT_EQ(run(kPutIfVersion, "c", 1), paxos_kv::kVersionOut);
    EXPECT_EQ(state(), "3 a");
  }
}

TEST(Latency, BoundsEachPercentileWithinAFactorOfTwo) {
  Latency latency;
  for (int64_t nanoseconds = 1; nanoseconds <= 1000; ++nanoseconds)
    latency.Add(Duration(nanoseconds));
  EXPECT_EQ(latency.mean(), Duration(500));
  EXPECT_EQ(latency.Percentile(50), Duration(512));
  EXPECT_EQ(latency.Percentile(99), Duration(1024));
}

}  // namespace
}  // namespace faultline::entity
