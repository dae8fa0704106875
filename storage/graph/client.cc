#include "storage/graph/client.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/env/instrumentation.h"

namespace faultline::graph {
namespace {

const Probe kRedirected("graph.redirected", "A client followed NOT_LEADER to the leader.");
const Probe kStaleRoute("graph.stale-route", "A client was told NOT_LOCAL, and asks for routes.");
const Probe kRecut("graph.call-rerouted", "A client sent a call again, by a route of a new epoch.");
const Probe kScanInterrupted("graph.scan-interrupted",
                             "A scan lost the instant that it was reading.");

// Only one store has a scan's cursor.
constexpr int kMostPageTimeouts = 3;

// The least of these codes that a get or a write concerns.
std::optional<Code> FirstCode(const Call& call, CodeRange codes) {
  std::optional<Code> least;
  const auto consider = [&](const Key& key) {
    const CodeRange common = key.codes().Within(codes);
    if (!common.empty()) least = std::min(common.first, least.value_or(common.first));
  };
  if (const auto* get = std::get_if<GetCall>(&call)) {
    std::ranges::for_each(get->keys, consider);
  } else {
    std::ranges::for_each(std::get<WriteCall>(call).mutations, consider, &Mutation::key);
  }
  return least;
}

bool ChangesRowsIn(const WriteCall& write, CodeRange codes) {
  return std::ranges::any_of(write.mutations, [&](const Mutation& mutation) {
    return mutation.changes_rows() && mutation.key.codes().Overlaps(codes);
  });
}

bool ChangesRowsAndFreezes(const Call& call) {
  const auto* write = std::get_if<WriteCall>(&call);
  return write != nullptr &&
         std::ranges::contains(write->mutations, Action::kFreeze, &Mutation::action) &&
         ChangesRowsIn(*write, placement::kAllCodes);
}

// Those that no later freeze of the batch undoes.
std::vector<Mutation> LastingThaws(const std::vector<Mutation>& batch) {
  std::vector<Mutation> thaws;
  for (const Mutation& mutation : batch) {
    if (mutation.action == Action::kThaw) thaws.push_back(mutation);
    if (mutation.action != Action::kFreeze) continue;
    std::erase_if(thaws,
                  [&](const Mutation& thaw) { return thaw.key.graph == mutation.key.graph; });
  }
  return thaws;
}

}  // namespace

Client::Client(Env& env, const ClientOptions& options, const std::vector<NodeId>& stores)
    : env_(env),
      options_(options),
      routes_(env, stores, options.backoff),
      session_(env.random().Next()),
      // Far from those of other clients and lives, whose replies may come this way.
      last_id_(env.random().Next() >> 1) {}

void Client::Write(std::vector<Mutation> batch, Done done) {
  Start(WriteCall{session_, ++writes_made_, std::nullopt, std::move(batch)}, std::move(done));
}

void Client::Get(Key key, Timestamp live_at, Done done) {
  MultiGet({std::move(key)}, live_at, [done = std::move(done)](Result result) mutable {
    if (result.outcome == Outcome::kOk && result.rows.empty()) result.outcome = Outcome::kNotExist;
    done(std::move(result));
  });
}

void Client::MultiGet(std::vector<Key> keys, Timestamp live_at, Done done) {
  Start(GetCall{std::move(keys), live_at}, std::move(done));
}

void Client::NextPage(Scan& scan, Done done) {
  FAULTLINE_ASSERT(!scan.finished());
  scan_ = &scan;
  Start(scan.NextCall(), std::move(done));
}

void Client::Administer(const placement::Order& order, Done done) {
  order_ = order;
  Start({}, std::move(done));
}

void Client::Cancel() {
  pieces_.clear();
  held_.reset();
  scan_ = nullptr;
  order_.reset();
  done_ = nullptr;
}

void Client::Start(Call call, Done done) {
  FAULTLINE_ASSERT(!done_, "a client makes one call at a time");
  call_ = std::move(call);
  done_ = std::move(done);
  result_ = {};
  cut_at_.reset();
  const Outcome outcome = order_ ? Outcome::kOk : Validate(call_);
  if (outcome != Outcome::kOk) return EndPiece(outcome);
  if (ChangesRowsAndFreezes(call_)) held_.emplace();
  Dispatch({.codes = placement::kAllCodes, .id = ++last_id_});
}

void Client::Dispatch(Piece piece) {
  if (order_) {
    piece.asked = routes_.NextStore();
    placement::Send(env_.network(), piece.asked, placement::OrderRequest{piece.id, *order_});
    return Await(piece, options_.attempt_timeout);
  }
  if (scan_ != nullptr) return DispatchPage(piece);
  while (const std::optional<Code> code = FirstCode(call_, piece.codes)) {
    const Route* route = routes_.OwnerOf(*code);
    if (route == nullptr) {
      routes_.Refresh();
      return Await(piece, options_.backoff);
    }
    Piece part = piece;
    part.codes = piece.codes.Within(route->codes);
    piece.codes.first = part.codes.end;
    const bool waits = held_ && !ChangesRowsIn(std::get<WriteCall>(call_), part.codes);
    waits ? held_->push_back(part) : Attempt(part, *route);
  }
}

void Client::DispatchPage(Piece piece) {
  if (scan_->midway()) {
    piece.partition = scan_->partition_;
    return Send(piece, scan_->store_, std::nullopt);
  }
  const Route* route = routes_.OwnerOf(scan_->NextCode());
  if (route == nullptr) {
    routes_.Refresh();
    return Await(piece, options_.backoff);
  }
  piece.codes = scan_->ConfineTo(route->codes);
  Attempt(piece, *route);
}

Call Client::CallFor(const Piece& piece) const {
  if (scan_ != nullptr) return scan_->NextCall();
  const auto concerns = [&](const Key& key) { return key.codes().Overlaps(piece.codes); };
  if (const auto* get = std::get_if<GetCall>(&call_)) {
    GetCall part{.live_at = get->live_at};
    std::ranges::copy_if(get->keys, std::back_inserter(part.keys), concerns);
    return part;
  }
  const auto& write = std::get<WriteCall>(call_);
  WriteCall part{write.session, write.number, piece.seen};
  std::ranges::copy_if(write.mutations, std::back_inserter(part.mutations), concerns,
                       &Mutation::key);
  return part;
}

void Client::Attempt(Piece piece, const Route& route) {
  if (!cut_at_) cut_at_ = routes_.reshapings();
  if (!piece.seen) piece.seen = route.writes;
  if (piece.partition != route.partition || piece.epoch != route.epoch) {
    if (piece.epoch != 0) kRecut.Hit();
    piece.id = ++last_id_;
    piece.partition = route.partition;
    piece.epoch = route.epoch;
  }
  Send(piece, only_store_ != NodeId::kNone ? only_store_ : route.leader,
       piece.codes != route.codes ? std::optional(piece.codes) : std::nullopt);
}

void Client::Send(Piece piece, NodeId to, std::optional<CodeRange> part) {
  piece.asked = to;
  env_.network().Send(
      to, kRequestLabel,
      Encode(Request{piece.id, piece.partition, piece.epoch, CallFor(piece), part}));
  Await(piece, options_.attempt_timeout);
}

void Client::Await(Piece piece, Duration delay) {
  piece.alarm = ++last_alarm_;
  pieces_.push_back(piece);
  env_.clock().After(delay, [this, alarm = piece.alarm] { OnAlarm(alarm); });
}

Client::Piece Client::Take(PieceIterator piece) {
  const Piece taken = *piece;
  pieces_.erase(piece);
  return taken;
}

void Client::OnAlarm(uint64_t alarm) {
  const auto due = std::ranges::find(pieces_, alarm, &Piece::alarm);
  if (due == pieces_.end()) return;
  Piece piece = Take(due);
  if (const NodeId silent = std::exchange(piece.asked, NodeId::kNone); silent != NodeId::kNone) {
    if (scan_ != nullptr && scan_->midway() && ++piece.timeouts == kMostPageTimeouts) {
      return EndPiece(Outcome::kInterrupted);
    }
    if (Route* route = RouteOf(piece)) route->PassOver(silent);
    routes_.Refresh();
  }
  Dispatch(piece);
}

void Client::OnMessage(NodeId from, std::string_view bytes) {
  if (std::optional<Reply> reply = DecodeReply(bytes)) return OnReply(from, *std::move(reply));
  const std::optional<placement::Message> message = placement::Decode(bytes);
  if (!message) return;
  if (const auto* ruling = std::get_if<placement::OrderReply>(&*message)) OnRuling(from, *ruling);
  const auto* map = std::get_if<placement::Map>(&*message);
  if (map == nullptr || !routes_.Adopt(*map)) return;
  for (const Piece& piece : std::exchange(pieces_, {})) {
    piece.asked == NodeId::kNone ? Dispatch(piece) : pieces_.push_back(piece);
  }
}

void Client::OnReply(NodeId from, Reply reply) {
  const auto found = std::ranges::find(pieces_, reply.id, &Piece::id);
  if (found == pieces_.end()) return;
  Route* route = RouteOf(*found);
  if (route != nullptr && reply.writes) route->writes = std::max(route->writes, reply.writes);
  if (reply.outcome >= Outcome::kNotLeader) {
    if (from == found->asked) OnRefusal(Take(found), reply);
    return;
  }
  if (route != nullptr && reply.leader == from) route->leader = from;
  const Piece piece = Take(found);
  if (scan_ != nullptr && reply.outcome == Outcome::kOk) {
    result_.codes = scan_->stretches_.back().codes;
    scan_->OnPage(from, piece.partition, reply);
  }
  std::ranges::move(reply.rows, std::back_inserter(result_.rows));
  EndPiece(reply.outcome);
}

void Client::OnRefusal(Piece piece, const Reply& reply) {
  const NodeId refuser = std::exchange(piece.asked, NodeId::kNone);
  Route* route = RouteOf(piece);
  if (reply.outcome == Outcome::kNeedsCount && reply.writes && !piece.seen) return Dispatch(piece);
  if (reply.outcome == Outcome::kNotLocal) kStaleRoute.Hit();
  if (reply.outcome == Outcome::kNotLocal || reply.outcome == Outcome::kWaitLeaderTimeout) {
    routes_.Refresh();
  }
  if (route != nullptr && reply.leader == NodeId::kNone) route->PassOver(refuser);
  if (route != nullptr && reply.leader != NodeId::kNone) route->leader = reply.leader;
  if (reply.outcome == Outcome::kNotLeader && reply.leader != NodeId::kNone &&
      reply.leader != refuser && only_store_ == NodeId::kNone) {
    kRedirected.Hit();
    return Dispatch(piece);
  }
  Await(piece, options_.backoff);
}

void Client::OnRuling(NodeId from, const placement::OrderReply& reply) {
  using placement::Ruling;
  const auto found = std::ranges::find(pieces_, reply.id, &Piece::id);
  if (found == pieces_.end()) return;
  if (reply.ruling <= Ruling::kInvalid) {
    Take(found);
    EndPiece(reply.ruling == Ruling::kAccepted ? Outcome::kOk : Outcome::kInvalid);
  } else if (from == found->asked) {
    found->asked = NodeId::kNone;
    Await(Take(found), options_.backoff);
  }
}

void Client::EndPiece(Outcome outcome) {
  if (outcome == Outcome::kInterrupted && scan_ != nullptr) {
    kScanInterrupted.Hit();
    scan_->cursor_ = 0;
  }
  if (result_.outcome == Outcome::kOk) result_.outcome = outcome;
  if (!pieces_.empty() || SendHeld() || RepeatThaws()) return;
  Done done = std::move(done_);
  Cancel();
  done(std::move(result_));
}

bool Client::SendHeld() {
  if (!held_) return false;
  const std::vector<Piece> held = *std::exchange(held_, std::nullopt);
  for (const Piece& piece : held) Dispatch(piece);
  return !held.empty();
}

// A merged partition is frozen if either side was, and a split passes that on. So a side that a
// thaw has yet to reach can freeze one that it has passed. It takes both: without the split, the
// late piece thaws the whole. Neither can undo a freeze.
bool Client::RepeatThaws() {
  auto* write = std::get_if<WriteCall>(&call_);
  if (write == nullptr || result_.outcome != Outcome::kOk || !cut_at_) return false;
  const Reshapings before = *std::exchange(cut_at_, std::nullopt);
  const Reshapings& now = routes_.reshapings();
  if (now.merges == before.merges || now.partitions_made == before.partitions_made) return false;
  write->mutations = LastingThaws(write->mutations);
  if (write->mutations.empty()) return false;
  write->number = ++writes_made_;
  Dispatch({.codes = placement::kAllCodes, .id = ++last_id_});
  return true;
}

Route* Client::RouteOf(const Piece& piece) {
  Route* route = routes_.OwnerOf(piece.codes.first);
  const bool same =
      route != nullptr && route->partition == piece.partition && route->epoch == piece.epoch;
  return same ? route : nullptr;
}

}  // namespace faultline::graph
