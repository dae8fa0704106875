#include "sim/fault/injector.h"

#include <algorithm>

#include <fmt/format.h>

#include "sim/scenario/common_keys.h"
#include "sim/scenario/plan.h"

namespace faultline::sim {
namespace {

// Ranks below this are left to the phases of a run. A fault's end comes just after its start.
constexpr uint64_t kLowestFaultRank = 16;

uint64_t RankOf(const std::string& firing_id) { return kLowestFaultRank + (Hash(firing_id) >> 2); }

}  // namespace

Injector::Injector(Kernel& kernel, Cluster& cluster, FaultSubject& subject, Task on_first_effect)
    : kernel_(kernel),
      stage_{kernel, cluster, subject, std::move(on_first_effect)},
      targets_(cluster, subject) {}

void Injector::Schedule(const FaultTable& table) {
  triggers_.push_back({&table, kernel_.Stream("trigger").Stream(table.id)});
  Trigger& trigger = triggers_.back();
  if (table.values.Has("on")) {
    trigger.probe = Probe::Find(table.values.Word("on"));
    waiting_for_probes_.push_back(&trigger);
  }
  if (table.values.Has("at") || table.values.Has("every")) {
    ScheduleNext(trigger, table.values.Has("at") ? "at" : "every");
  } else {
    trigger.armed = true;
  }
}

int64_t Injector::DrawNumber(Trigger& trigger, std::string_view key, int64_t otherwise) {
  if (!trigger.table->values.Has(key)) return otherwise;
  const Member& member = trigger.random.Pick(trigger.table->values.Get(key).members);
  return trigger.random.Between(member.low, member.high);
}

// A table that fires once lends the firing its own id, which is how a saved firing keeps its draws.
std::string Injector::NextFiringId(const Trigger& trigger) const {
  const FaultTable& table = *trigger.table;
  return table.values.Has("at") ? table.id : fmt::format("{}.{}", table.id, trigger.occasions + 1);
}

void Injector::ScheduleNext(Trigger& trigger, std::string_view key) {
  const Duration at = kernel_.now() + Duration(DrawNumber(trigger, key, 0));
  kernel_.Interject(at, RankOf(NextFiringId(trigger)), [this, &trigger] {
    if (trigger.probe != nullptr) {
      trigger.armed = true;
    } else if (firing_allowed_) {
      Occasion(trigger, NodeId::kNone);
    }
  });
}

void Injector::MatchProbe(const Probe& probe, NodeId node) {
  for (Trigger* trigger : waiting_for_probes_) {
    if (trigger->probe == &probe && trigger->armed && firing_allowed_) {
      Occasion(*trigger, IsClient(node) ? NodeId::kNone : node);
    }
  }
}

void Injector::Occasion(Trigger& trigger, NodeId hit_by) {
  const Settings& values = trigger.table->values;
  const std::string id = NextFiringId(trigger);
  ++trigger.occasions;
  const Probability chance{
      static_cast<uint32_t>(DrawNumber(trigger, "chance", Probability::kScale))};
  const bool fires = trigger.random.Chance(chance);
  if (trigger.probe != nullptr && !fires) return;

  if (fires) {
    Task fire = [this, &trigger, id, hit_by] {
      if (const Firing* firing = Fire(*trigger.table, id, hit_by))
        trigger.firings.push_back(firing);
    };
    if (trigger.probe == nullptr) {
      fire();
    } else {
      // In an instant of its own, which `at` can name exactly when the run is saved.
      const Duration delay(std::max<int64_t>(DrawNumber(trigger, "after", 0), 1));
      kernel_.Interject(kernel_.now() + delay, RankOf(id), std::move(fire));
    }
  }
  trigger.armed = !values.Has("at") && !values.Has("every");
  if (values.Has("every")) ScheduleNext(trigger, "every");
}

bool Injector::ResolveNodes(FaultTable& drawn, std::span<const Key> keys, Random& random) const {
  for (const Key& key : keys) {
    if (key.type != ValueType::kNodes || key.name == "except" || !drawn.values.Has(key.name)) {
      continue;
    }
    Targets::Query query{.words = drawn.values.Words(key.name), .include_down = true};
    if (key.name == "target") {
      query.except = drawn.values.Words("except");
      query.include_down = drawn.kind->reaches_down_nodes;
    }
    Value names = ServerNames(targets_.Resolve(query, random));
    if (std::ranges::contains(query.words, "clients")) names.members.push_back({.word = "clients"});
    if (names.members.empty()) return false;
    drawn.values.Set(key.name, std::move(names));
  }
  drawn.values.Erase("except");
  return true;
}

void Injector::Limit(Ration ration, Task on_spent) {
  ration_ = std::move(ration);
  on_ration_spent_ = std::move(on_spent);
}

bool Injector::RationAllows(const FaultKind& kind) {
  if (!ration_) return true;
  if (kernel_.now() < ration_->from || !std::ranges::contains(ration_->kinds, &kind)) return false;
  if (stage_.effects < ration_->most) return true;
  if (on_ration_spent_) std::exchange(on_ration_spent_, nullptr)();
  return false;
}

Firing* Injector::Fire(const FaultTable& table, const std::string& firing_id, NodeId hit_by) {
  if (!firing_allowed_ || !RationAllows(*table.kind)) return nullptr;
  const std::vector<Key> keys = FaultKeys(*table.kind);
  Random random = kernel_.Stream("choice").Stream(firing_id);
  FaultTable drawn{firing_id, table.kind, DrawTable(table.values, keys, random)};
  if (!drawn.values.Has("target")) {
    drawn.values.Set("target", hit_by == NodeId::kNone ? Value::Word(table.kind->default_target)
                                                       : ServerNames({&hit_by, 1}));
  }
  if (!ResolveNodes(drawn, keys, random)) return nullptr;

  Firing& firing = firings_.emplace_back(stage_, std::move(drawn));
  table.kind->start(firing);
  if (firing.values().Has("for")) {
    const Duration end = kernel_.now() + firing.values().Time("for");
    kernel_.Interject(end, RankOf(firing_id) + 1, [this, &firing] {
      if (!frozen_) firing.Undo();
    });
  }
  return &firing;
}

void Injector::FireAt(FaultTable table, Duration at) {
  const uint64_t rank = RankOf(table.id);
  kernel_.Interject(at, rank, [this, table = std::move(table)] { Fire(table, table.id); });
}

void Injector::EndAt(const std::string& firing_id, Duration at) {
  kernel_.Interject(at, RankOf(firing_id) + 1, [this, firing_id] {
    const auto firing = std::find_if(firings_.rbegin(), firings_.rend(), [&](const Firing& each) {
      return each.table().id == firing_id;
    });
    if (firing != firings_.rend() && !frozen_) firing->EndNow();
  });
}

void Injector::HealAll() {
  StopFiring();
  for (Firing& firing : firings_) firing.Undo();
  stage_.cluster.fabric().Heal(stage_.cluster.servers());
}

void Injector::HealOnly(const std::vector<NodeId>& servers) {
  StopFiring();
  frozen_ = true;
  for (Firing& firing : firings_) firing.UndoOn(servers);
  stage_.cluster.fabric().Heal(servers);
}

bool Injector::TookEffect(const FaultTable& table) const {
  const auto trigger = std::ranges::find(triggers_, &table, &Trigger::table);
  return trigger != triggers_.end() && std::ranges::any_of(trigger->firings, &Firing::took_effect);
}

}  // namespace faultline::sim
