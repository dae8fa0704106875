#include "sim/fault/striker.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sim/fault/draw_scale.h"

namespace faultline::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 5> kWaylayingKinds = {"hold", "hold", "hold", "drop",
                                                             "duplicate"};

constexpr int64_t kEveryMessage = 1'000'000;

Value NodeValue(NodeId node) {
  return IsClient(node) ? Value::Word("clients") : ServerNames({&node, 1});
}

}  // namespace

Striker::Striker(Arsenal& arsenal, Kernel& kernel, const Cluster& cluster,
                 const FaultSubject& subject, const Tactics& tactics, Duration longest_fault)
    : arsenal_(arsenal),
      kernel_(kernel),
      cluster_(cluster),
      subject_(subject),
      tactics_(tactics),
      longest_fault_(longest_fault),
      random_(kernel.Stream("striker")),
      cut_(arsenal, cluster, tactics.clogs, kernel.Stream("cut")) {}

void Striker::BeginEpisode(Duration at) {
  busy_until_ = at;
  victim_ = NodeId::kNone;
  if (random_.Chance(tactics_.thin) && cut_.possible()) cut_.Move(at, NodeId::kNone, NodeId::kNone);
}

void Striker::EndEpisode(Duration at) {
  busy_until_ = at;
  cut_.End(at);
  for (const std::string& id : std::exchange(open_, {})) arsenal_.End(id, at);
}

void Striker::EndSomeFaults(Duration at) {
  busy_until_ = at;
  for (std::string& id : std::exchange(open_, {})) {
    random_.OneIn(2) ? arsenal_.End(id, at) : open_.push_back(std::move(id));
  }
}

void Striker::Strike(Duration at, NodeId node, Random& choice) {
  EndSomeFaults(at);
  Move move = choice.Pick(tactics_.moves);
  if (!cut_.active()) move = {Move::kCutStays, Move::kHarm};
  if (move.cut == Move::kCutTakesNode) {
    if (node == NodeId::kNone) node = subject_.Leader();
    cut_.Move(at, node, NodeId::kNone);
  } else if (move.cut == Move::kCutTakesOthers) {
    // Whatever this node forgets, the new quorum cannot learn from another of the old.
    if (move.blow != Move::kSpare && (node == NodeId::kNone || cut_.Holds(node))) {
      node = cut_.PickConnected();
    }
    cut_.Move(at, NodeId::kNone, node);
  }
  if (move.blow == Move::kBounce) {
    Bounce(at, node == NodeId::kNone ? cut_.PickConnected() : node, choice);
  } else if (move.blow == Move::kHarm) {
    Harm(*choice.Pick(tactics_.kinds), at, node, choice);
    if (choice.OneIn(4)) Harm(*choice.Pick(tactics_.kinds), at, node, choice);
  }
}

void Striker::Depose(Duration at, NodeId leader, NodeId answerer, Random& choice) {
  EndSomeFaults(at);
  if (answerer != NodeId::kNone && random_.Chance(tactics_.bounces_answerer)) {
    const bool spares_leader = random_.OneIn(2);
    cut_.Strand(at, spares_leader ? answerer : leader);
    if (spares_leader && random_.OneIn(2)) return;
    Bounce(at, answerer, random_);
    busy_until_ += DrawLength(32ms, 256ms);
    return;
  }
  cut_.Strand(at, leader);
  if (!random_.Chance(tactics_.harms_deposed)) return;
  Harm(*tactics_.favourite, at + kInstant, leader, choice);
}

void Striker::DeafenAndCutOff(Duration at, NodeId leader) {
  EndEpisode(at);
  open_.push_back(Hold(ServerNames(cluster_.servers()), NodeValue(leader), kEveryMessage, at));
  busy_until_ = at + DrawLength(8ms, 64ms);
  cut_.Strand(busy_until_, leader);
}

// The node is left in peace to recover, and may then no longer stand by what it said.
void Striker::Interrupt(Duration at, NodeId broadcaster) {
  EndEpisode(at);
  FaultTable harm = arsenal_.Draw(*tactics_.killer, random_);
  harm.values.Set("target", NodeValue(broadcaster));
  harm.values.Set("for", Value::Number(DrawLength(1ms, 32ms).count()));
  arsenal_.Fire(std::move(harm), at);

  const int64_t peers = std::max<int64_t>(std::ssize(cluster_.servers()) - 1, 1);
  const Value servers = ServerNames(cluster_.servers());
  const std::string broadcast = Hold(NodeValue(broadcaster), servers, peers, at);
  // A client's next request would settle whatever the broadcast was about.
  busy_until_ = at + DrawLength(256ms, 1024ms);
  arsenal_.End(Hold(Value::Word("clients"), servers, kEveryMessage, at), busy_until_);
  if (cut_.possible() && random_.OneIn(2)) {
    // The others move on without a minority, and the broadcast is the first that it hears.
    cut_.Move(busy_until_, NodeId::kNone, broadcaster);
    busy_until_ += DrawLength(64ms, 256ms);
    cut_.End(busy_until_);
  }
  arsenal_.End(broadcast, busy_until_);
}

void Striker::Reshuffle(Duration at) {
  EndSomeFaults(at);
  cut_.End(at);
  cut_.Move(at, NodeId::kNone, NodeId::kNone);
}

// The message is in flight, so a fault in the next instant catches it.
void Striker::Waylay(const Envelope& envelope) {
  const FaultKind* kind = arsenal_.Find(random_.Pick(kWaylayingKinds));
  if (kind == nullptr || !arsenal_.KnowsMessage(envelope.label)) return;
  FaultTable table = arsenal_.Draw(*kind, random_);
  table.values.Set("message", Value::Word(std::string(envelope.label)));
  if (!random_.OneIn(3)) table.values.Set("from", NodeValue(envelope.from));
  if (!random_.OneIn(3)) table.values.Set("to", NodeValue(envelope.to));
  waylaid_labels_.push_back(envelope.label);

  const Duration at = kernel_.now() + kInstant;
  if (random_.OneIn(2)) {
    busy_until_ = at;
    open_.push_back(arsenal_.Fire(std::move(table), at));
    return;
  }
  const Duration length = DrawLength(32ms, 2048ms);
  table.values.Set("for", Value::Number(length.count()));
  arsenal_.Fire(std::move(table), at);
  // So the world moves on without the receiver, and this is the first that it hears.
  if (!IsClient(envelope.to) && random_.OneIn(2)) {
    FirePlain("partition", envelope.to, at + kInstant, length);
  }
}

// A stale message does most harm when its sender cannot put the receiver right.
void Striker::OnLateArrival(const Envelope& envelope) {
  if (std::erase(waylaid_labels_, envelope.label) > 0 && !IsClient(envelope.from) &&
      random_.OneIn(2)) {
    FirePlain("partition", envelope.from, kernel_.now() + kInstant, DrawLength(32ms, 1024ms));
  }
}

void Striker::Harm(const FaultKind& kind, Duration at, NodeId node, Random& choice) {
  FaultTable table = arsenal_.Draw(kind, choice);
  node = Aim(table, node, choice);
  // Recovery makes calls that nothing else does, and their failures are the least tested.
  const bool meets_recovery = table.values.Has("rate") && kind.strikes_disk && choice.OneIn(2);
  if (meets_recovery && node == NodeId::kNone) node = cut_.PickConnected();
  const std::string& role = choice.Pick(kind.swarm_targets);
  table.values.Set("target", node != NodeId::kNone ? NodeValue(node) : Value::Word(role));

  const bool open_ended = kind.lasts && choice.Chance(tactics_.open_ended);
  if (kind.lasts && !open_ended) {
    table.values.Set("for", Value::Number(DrawLength(meets_recovery ? 64ms : 1ms, 2048ms).count()));
  }
  std::string id = arsenal_.Fire(std::move(table), at);
  if (open_ended) open_.push_back(std::move(id));
  if (meets_recovery) {
    Bounce(at, node, choice);
    busy_until_ = at + DrawLength(32ms, 128ms);
  }
  if (kind.name == "corrupt" && !choice.OneIn(3)) ExposeDamage(at + kInstant, node, choice);
}

// Returns the firing's id.
std::string Striker::Hold(Value from, Value to, int64_t count, Duration at) {
  FaultTable table{.kind = arsenal_.Find("hold")};
  if (table.kind == nullptr) return "";
  table.values.Set("from", std::move(from));
  table.values.Set("to", std::move(to));
  table.values.Set("count", Value::Number(count));
  return arsenal_.Fire(std::move(table), at);
}

// kNone leaves the target to one of the kind's roles.
NodeId Striker::Aim(const FaultTable& table, NodeId node, Random& choice) {
  const auto or_any = [&](NodeId wanted) {
    return wanted != NodeId::kNone ? wanted : cut_.PickConnected();
  };
  if (choice.Chance(tactics_.same_victim)) {
    node = victim_ = victim_ != NodeId::kNone ? victim_ : or_any(node);
  } else if (choice.OneIn(2)) {
    node = NodeId::kNone;
  }
  if (!table.values.Has("budgeted")) return node;
  // The budget is likely to allow damage only where it first did.
  if (damaged_ == NodeId::kNone) damaged_ = or_any(node);
  return random_.OneIn(4) ? or_any(node) : damaged_;
}

// Damage is seldom read before a restart, and matters most when the others then need the node, and
// may elect it.
void Striker::ExposeDamage(Duration at, NodeId node, Random& choice) {
  if (node == NodeId::kNone) return;
  Bounce(at, node, choice);
  if (!cut_.possible() || choice.OneIn(2)) return;
  const NodeId leader = subject_.Leader();
  cut_.Move(at, leader == node ? NodeId::kNone : leader, node);
  busy_until_ = at + DrawLength(256ms, 1024ms);
}

void Striker::Bounce(Duration at, NodeId node, Random& choice) {
  const bool crashes = choice.OneIn(4) || arsenal_.Find("power-loss") == nullptr;
  FirePlain(crashes ? "crash" : "power-loss", node, at, DrawLength(1ms, 32ms));
}

Duration Striker::DrawLength(Duration least, Duration most) {
  return std::min(DrawScale(least, most, random_), longest_fault_);
}

void Striker::FirePlain(std::string_view kind, NodeId target, Duration at, Duration length) {
  FaultTable table{.kind = arsenal_.Find(kind)};
  if (table.kind == nullptr) return;
  table.values.Set("target", NodeValue(target));
  table.values.Set("for", Value::Number(length.count()));
  arsenal_.Fire(std::move(table), at);
}

}  // namespace faultline::sim
