#include "sim/run/story.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "sim/scenario/plan.h"

namespace faultline::sim {
namespace {

constexpr uint64_t kStepRank = 2;

// How often a step looks again for a target that does not exist yet, such as a leader.
constexpr Duration kTargetPoll = std::chrono::milliseconds(5);

bool IsServer(NodeId node) { return node != NodeId::kNone && !IsClient(node); }

}  // namespace

Story::Story(const Scenario& scenario, Kernel& kernel, Injector& injector, Workload& workload)
    : scenario_(scenario), kernel_(kernel), injector_(injector), workload_(workload) {}

void Story::Start(Task done) {
  done_ = std::move(done);
  listening_ = true;
  WhileOnThisStep({}, [this] { Begin(); });
}

void Story::WhileOnThisStep(Duration delay, Task task) {
  kernel_.Interject(kernel_.now() + delay, kStepRank,
                    [this, step = current_, task = std::move(task)]() mutable {
                      if (!over_ && current_ == step) task();
                    });
}

void Story::Advance() {
  awaited_ = nullptr;
  forbidden_.clear();
  ++current_;
  WhileOnThisStep({}, [this] { Begin(); });
}

void Story::FinishIfDone() {
  if (over_ || current_ <= scenario_.steps.size() || operations_in_flight_ > 0) return;
  over_ = true;
  done_();
}

void Story::Begin() {
  if (current_ == scenario_.steps.size()) {
    ++current_;
    listening_ = false;
    return FinishIfDone();
  }
  const Step& step = scenario_.steps[current_];
  values_ = DrawTable(step.table.values, KeysOfStep(*scenario_.system, step),
                      kernel_.Stream("step").Stream(step.table.id));
  kernel_.Trace({TraceKind::kPhase, NodeId::kNone, "step", fmt::format("{}", current_ + 1)});

  for (const std::string& name : values_.Words("without")) forbidden_.push_back(Probe::Find(name));
  if (step.action == Step::Action::kSleep) {
    return WhileOnThisStep(values_.Time("sleep"), [this] { Advance(); });
  }
  if (step.action == Step::Action::kUndo) {
    const std::vector<std::string> ids = values_.Words("undo");
    for (const auto& [index, firing] : firings_) {
      if (std::ranges::contains(ids, firing->table().id)) firing->Undo();
    }
    return Advance();
  }
  deadline_ = kernel_.now() + values_.Time("within");
  if (step.action != Step::Action::kWait) return Attempt();

  awaited_ = Probe::Find(values_.Word("wait"));
  WhileOnThisStep(values_.Time("within"), [this] {
    FailStep(current_, fmt::format("{} was not hit within {}", awaited_->name(),
                                   FormatDuration(values_.Time("within"))));
  });
  if (hits_at_ == kernel_.now()) TryWait();
}

void Story::Hear(Hit hit) {
  if (std::ranges::contains(forbidden_, hit.probe)) {
    return FailStep(current_, fmt::format("{} hit {}", hit.node, hit.probe->name()));
  }
  if (std::exchange(hits_at_, kernel_.now()) != kernel_.now()) hits_.clear();
  hits_.push_back(hit);
  if (hit.probe == awaited_) TryWait();
}

bool Story::EndsWait(Hit hit) const {
  if (hit.probe != awaited_) return false;
  if (!values_.Has("target") && !values_.Has("except")) return true;
  Targets::Query query = TargetQuery("any");
  query.include_down = true;
  return IsServer(hit.node) && injector_.targets().Admits(query, hit.node);
}

void Story::TryWait() {
  const auto hit = std::ranges::find_if(hits_, [this](Hit each) { return EndsWait(each); });
  if (hit == hits_.end()) return;
  Bind(IsServer(hit->node) ? std::vector{hit->node} : std::vector<NodeId>{});
  hits_.erase(hits_.begin(), hit + 1);
  Advance();
}

void Story::Attempt() {
  if (TryAction()) return;
  if (kernel_.now() >= deadline_) {
    return FailStep(current_, fmt::format("{} within {}",
                                          firings_.contains(current_) ? "its fault took no effect"
                                                                      : "no node fitted its target",
                                          FormatDuration(values_.Time("within"))));
  }
  WhileOnThisStep(kTargetPoll, [this] { Attempt(); });
}

bool Story::TryAction() {
  const Step& step = scenario_.steps[current_];
  if (step.action == Step::Action::kOperation) return TryOperation();

  std::vector<NodeId> nodes;
  if (step.action == Step::Action::kName) {
    Random random = kernel_.Stream("choice").Stream(step.table.id);
    Targets::Query query = TargetQuery("any");
    query.include_down = true;
    nodes = injector_.targets().Resolve(query, random);
  } else if (Firing* firing = injector_.Fire(step.table, step.table.id)) {
    firings_[current_] = firing;
    // One that does not last has no later chance, as when a leader is not yet ready to hand over.
    if (step.table.kind->lasts || firing->took_effect()) nodes = firing->targets();
  }
  if (nodes.empty()) return false;
  Bind(std::move(nodes));
  Advance();
  return true;
}

bool Story::TryOperation() {
  NodeId server = NodeId::kNone;
  if (values_.Has("target") || values_.Has("except") || values_.Has("as")) {
    Random random = kernel_.Stream("choice").Stream(scenario_.steps[current_].table.id);
    const std::vector<NodeId> nodes = injector_.targets().Resolve(TargetQuery("any"), random);
    if (nodes.empty()) return false;
    server = nodes.front();
    Bind({server});
  }
  const bool background = values_.Has("background") && values_.Flag("background");
  ++operations_in_flight_;
  workload_.Perform(values_, server,
                    [this, background, index = current_](const std::string& wrong) {
                      --operations_in_flight_;
                      if (over_) return;
                      if (!wrong.empty()) return FailStep(index, wrong);
                      background ? FinishIfDone() : Advance();
                    });
  if (background) Advance();
  return true;
}

Targets::Query Story::TargetQuery(const std::string& default_word) const {
  return {values_.Has("target") ? values_.Words("target") : std::vector{default_word},
          values_.Words("except")};
}

void Story::Bind(std::vector<NodeId> nodes) {
  if (!values_.Has("as")) return;
  kernel_.Trace({TraceKind::kPhase, NodeId::kNone, "step",
                 fmt::format("\"{}\" is {}", values_.Word("as"), fmt::join(nodes, " "))});
  injector_.targets().Bind(values_.Word("as"), std::move(nodes));
}

void Story::FailStep(size_t index, const std::string& what) {
  over_ = true;
  listening_ = false;
  // A story that an earlier failure cut short has not failed in itself.
  if (!kernel_.failures().empty()) return;
  kernel_.Fail({FailureKind::kStep,
                fmt::format("step-{}", index + 1),
                fmt::format("step {} did not happen as written: {}", index + 1, what),
                {scenario_.steps[index].table.origin}});
}

void Story::Interrupt() {
  if (over_ || scenario_.steps.empty()) return;
  FailStep(std::min(current_, scenario_.steps.size() - 1), "the fault phase ended first");
}

void Story::CheckEffects() {
  for (const auto& [index, firing] : firings_) {
    if (!firing->took_effect()) FailStep(index, "its fault never took effect");
  }
}

}  // namespace faultline::sim
