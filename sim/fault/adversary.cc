#include "sim/fault/adversary.h"

#include "sim/fault/draw_scale.h"

namespace faultline::sim {
namespace {

using namespace std::chrono_literals;

// A moment that has not come for this long is rare.
constexpr Duration kRare = 1s;
constexpr Duration kLongestCalm = 500ms;
constexpr int64_t kLongestFaultsInRun = 4;
constexpr int64_t kReshufflesInStrike = 4;
constexpr int64_t kMostStepsAfterMoment = 4;
constexpr int64_t kMostStepsOfLeader = 32;
constexpr int64_t kMostStepsOfBroadcaster = 8;

}  // namespace

Adversary::Adversary(Arsenal& arsenal, Kernel& kernel, Cluster& cluster,
                     const FaultSubject& subject, Duration duration, Random character)
    : arsenal_(arsenal),
      kernel_(kernel),
      cluster_(cluster),
      subject_(subject),
      random_(kernel.Stream("adversary")),
      character_(character),
      tactics_(Tactics::Draw(arsenal.WeightedKinds(), character.Stream("tactics"))),
      longest_fault_(std::max(duration / kLongestFaultsInRun, kInstant)),
      striker_(arsenal, kernel, cluster, subject, tactics_, longest_fault_),
      calm_until_(std::min(kLongestCalm, longest_fault_)) {
  if (tactics_.kinds.empty()) return;
  cluster.fabric().SetSpy(
      [this](const Envelope& envelope, Fabric::Passage passage) { OnPassage(envelope, passage); });
  // Starting up has bugs of its own.
  writes_awaited_ = random_.OneIn(4) ? 0 : random_.Between(1, tactics_.most_calm_writes);
  if (writes_awaited_ == 0) BeginEpisode();
}

void Adversary::OnAcknowledged(bool is_write) {
  if (is_write && writes_awaited_ > 0) {
    if (--writes_awaited_ == 0 || kernel_.now() >= calm_until_) BeginEpisode();
  }
  if (is_write && relenting_ && !striker_.cut().Holds(leader_) && !arsenal_.exhausted()) Relent();
  OnMoment(is_write ? "acknowledged write" : "acknowledged read", NodeId::kNone);
}

Adversary::Moment& Adversary::MomentNamed(std::string_view name) {
  Moment*& known = moments_by_address_[name.data()];
  if (known == nullptr) [[unlikely]] {
    known = &moments_[name];
    known->watched = character_.Stream("watch").Stream(name).Chance(tactics_.watched);
  }
  return *known;
}

// A frequent moment is seized less often, so that each kind gets about as many faults.
bool Adversary::Seizes(Duration& last_time, Probability chance) {
  const Duration before = std::exchange(last_time, kernel_.now());
  if (!ready()) return false;
  const Duration absence = kernel_.now() - before;
  const bool is_news = following_up_ ? before < striker_.busy_until()
                                     : absence >= tactics_.least_absence &&
                                           absence >= random_.Between(kInstant, kRare);
  return is_news && random_.Chance(chance);
}

Random Adversary::ChoiceAt(std::string_view moment) {
  return tactics_.has_habits ? character_.Stream("habit").Stream(moment) : Random(random_.Next());
}

void Adversary::OnMoment(std::string_view name, NodeId node) {
  if (arsenal_.exhausted() || hunting_) return;
  Moment& moment = MomentNamed(name);
  if (!moment.watched || !Seizes(moment.last_seen, tactics_.eagerness) || ambush_) return;

  if (IsClient(node)) node = NodeId::kNone;
  Random choice = ChoiceAt(name);
  if (choice.Chance(tactics_.ambushes) && node != NodeId::kNone && cluster_.servers().size() > 1) {
    ambush_ = {node, DrawScale<int64_t>(1, kMostStepsAfterMoment, random_), choice};
    return;
  }
  const Duration at =
      kernel_.now() + (choice.OneIn(2) ? kInstant : DrawScale<Duration>(10us, 20ms, random_));
  StrikeAt(at, [&] { striker_.Strike(at, node, choice); });
}

void Adversary::OnPassage(const Envelope& envelope, Fabric::Passage passage) {
  if (arsenal_.exhausted()) return;
  const bool sent = passage == Fabric::Passage::kSent;
  if (passage == Fabric::Passage::kArrivesLate) striker_.OnLateArrival(envelope);
  if (!sent) {
    OnMoment(envelope.label, envelope.to);
  } else if (tactics_.waylays != Probability() && !hunting_ &&
             Seizes(MomentNamed(envelope.label).last_sent, tactics_.waylays)) {
    striker_.Waylay(envelope);
  }
  if (IsClient(envelope.from) || IsClient(envelope.to)) return;
  if (sent) OnServerSend(envelope.from);
  if (ambush_) AdvanceAmbush(envelope, sent);
}

void Adversary::AdvanceAmbush(const Envelope& envelope, bool sent) {
  Ambush ambush = *ambush_;
  const bool speaks = sent && envelope.from == ambush.node;
  const bool is_step = speaks || (ambush.deposes && envelope.to == ambush.node);
  if (!is_step || std::exchange(ambush_->last_step, kernel_.now()) == kernel_.now() ||
      --ambush_->steps_left > 0) {
    return;
  }
  const Duration at = soonest();
  StrikeAt(at, [&] {
    if (!ambush.deposes) return striker_.Strike(at, ambush.node, ambush.choice);
    relenting_ = random_.Chance(tactics_.relents);
    if (relenting_) return striker_.DeafenAndCutOff(at, ambush.node);
    striker_.Depose(at, ambush.node, speaks ? NodeId::kNone : envelope.from, ambush.choice);
    // A leader that was spared is hunted again, with the followers that it now has.
    if (has_leaders_ && !striker_.cut().Holds(leader_)) leader_ = NodeId::kNone;
  });
}

void Adversary::OnServerSend(NodeId sender) {
  const std::pair send(sender, kernel_.now());
  sends_at_once_ = std::exchange(last_send_, send) == send ? sends_at_once_ + 1 : 1;
  const bool broadcasts = sends_at_once_ == 2;
  if (tactics_.quarry == Quarry::kMoments) {
    if (!broadcasts || !ready() || !random_.Chance(tactics_.interrupts)) return;
    const Duration at = soonest();
    return StrikeAt(at, [&] { striker_.Interrupt(at, sender); });
  }
  const NodeId leader = LeaderNow(sender, broadcasts);
  if (!ready() || !striker_.cut().possible()) return;
  if (tactics_.quarry == Quarry::kLeaders) return WatchLeader(leader);
  // Each round of the protocol then reaches a quorum of its own, or none.
  hunting_ = !has_leaders_;
  const Duration at = soonest();
  if (hunting_ && broadcasts && random_.OneIn(2)) StrikeAt(at, [&] { striker_.Reshuffle(at); });
}

// Where no leader has ever been seen, the last server to broadcast stands in for one.
NodeId Adversary::LeaderNow(NodeId sender, bool broadcasts) {
  const NodeId leader = subject_.Leader();
  has_leaders_ |= leader != NodeId::kNone;
  if (has_leaders_) return leader;
  const bool is_awaited = ambush_ && ambush_->deposes;
  return broadcasts && !is_awaited && !striker_.cut().Holds(sender) ? sender : leader_;
}

// The deepest bugs need several leaders in a row that each get little done.
void Adversary::WatchLeader(NodeId leader) {
  if (std::exchange(leader_, leader) == leader || leader == NodeId::kNone) return;
  hunting_ = true;
  if (relenting_) return AwaitNextStrike();
  const int64_t most = has_leaders_ ? kMostStepsOfLeader : kMostStepsOfBroadcaster;
  const int64_t steps = random_.OneIn(3) ? 1 : DrawScale<int64_t>(2, most, random_);
  ambush_ = {leader, steps, ChoiceAt("new leader"), true};
  AwaitNextStrike();
}

// The old leader may not yet know that it is one, and now hears what was said to it before.
void Adversary::Relent() {
  const Duration at = soonest() + DrawScale<Duration>(8ms, 256ms, random_);
  StrikeAt(at, [&] { striker_.EndEpisode(at); });
  leader_ = NodeId::kNone;
}

void Adversary::BeginEpisode() {
  const bool is_first = timer_ == 0;
  episode_deadline_ = is_first ? kernel_.now() + longest_fault_ : Duration::max();
  leader_ = NodeId::kNone;
  writes_awaited_ = 0;
  const bool reshuffles = tactics_.quarry == Quarry::kBroadcasts && hunting_;
  const int64_t most = tactics_.most_strikes * (reshuffles ? kReshufflesInStrike : 1);
  // The last ends it.
  strikes_left_ = random_.Between(1, most) + 1;
  striker_.BeginEpisode(soonest());
  AwaitNextStrike();
}

// Some bugs wait for a timeout, and a system may go quiet, so it also strikes if nothing happens.
void Adversary::AwaitNextStrike() {
  following_up_ = random_.Chance(tactics_.follows_up);
  const Duration patience = DrawScale<Duration>(hunting_ ? 1s : 125ms, 2s, random_);
  const Duration due = std::clamp(episode_deadline_, soonest(), soonest() + patience);
  kernel_.Interject(due, kSwarmRank, [this, timer = ++timer_] {
    if (timer != timer_ || strikes_left_ == 0 || arsenal_.exhausted()) return;
    Random choice(random_.Next());
    const Duration at = soonest();
    StrikeAt(at, [&] { striker_.Strike(at, NodeId::kNone, choice); });
  });
}

void Adversary::StrikeAt(Duration at, absl::FunctionRef<void()> strike) {
  ambush_.reset();
  relenting_ = false;
  if (--strikes_left_ > 0 && at < episode_deadline_) {
    strike();
    return AwaitNextStrike();
  }
  striker_.EndEpisode(at);
  strikes_left_ = 0;
  writes_awaited_ = random_.Between(1, tactics_.most_calm_writes);
  calm_until_ = at + kLongestCalm;
}

}  // namespace faultline::sim
