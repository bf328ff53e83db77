// Calls that one rule must serve form a class. Each class in turn, costliest first, gets the setting that gives the
// shortest step. Beside kernels that may be a slower one, on fewer channels.
#include "sim/compare/tune/workload.h"

#include <bit>
#include <set>

#include "sim/compare/tune/ranges.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostTunedClasses = 12;
constexpr double kSizeMargin = 1.1;       // a framework pads and buckets otherwise than its model does
constexpr double kLeastStepGain = 0.002;  // and below that no setting is worth a rule
constexpr double kSlowestAlone = 4;       // times the default: a slower setting is not tried in a step
constexpr double kSlowdownDoubt = 0.4;    // of the change in what kernels lose beside collectives

struct CallClass {
  Collective collective = Collective::all_reduce;
  DataType type = DataType::fp32;
  std::vector<int> members;  // of one of its groups
  Bytes smallest, largest;
  std::set<std::string> names;
};

using ClassKey = std::tuple<Collective, int, int, Bytes>;  // with nodes, ranks and size

void gather_calls(const System& system, const Step& step, std::map<ClassKey, CallClass>& calls) {
  for (const Step& body : step.bodies) gather_calls(system, body, calls);
  std::map<int, int> nodes_of;
  for (const Task& task : step.tasks) {
    const auto* call = std::get_if<Communication>(&task.work);
    if (call == nullptr || std::ranges::count(kTunedCollectives, call->collective) == 0) continue;
    const std::vector<int>& members = step.groupings[call->grouping][0];
    if (members.size() == 1) continue;
    if (!nodes_of.contains(call->grouping)) nodes_of[call->grouping] = system.communicator(members).node_count();
    const ClassKey key(call->collective, nodes_of[call->grouping], members.size(), call->size);
    calls.try_emplace(key, CallClass{call->collective, call->type, members, call->size, call->size})
        .first->second.names.insert(task.name);
  }
}

std::vector<CallClass> classes_in(const System& system, const StepResult& step) {
  std::map<ClassKey, CallClass> calls;
  gather_calls(system, *step.step, calls);
  std::vector<CallClass> classes;
  ClassKey last;
  for (auto& [key, call] : calls) {
    std::get<Bytes>(last) = call.smallest;
    if (!classes.empty() && last == key &&
        call.smallest <= classes.back().largest * (kSizeMargin * kSizeMargin) + bytes(2)) {
      classes.back().largest = call.largest;
      classes.back().names.merge(call.names);
    } else {
      classes.push_back(call);
    }
    last = key;
  }
  return classes;
}

// By their names, which other classes may share.
template <class Totals>
Duration time_in(const Totals& totals, const CallClass& calls) {
  Duration time;
  for (const auto& total : totals) {
    const bool is_other = [&] {
      if constexpr (requires { total.size; }) return total.size < calls.smallest || total.size > calls.largest;
      return false;
    }();
    if (!is_other &&
        calls.names.contains(total.name.substr(total.name.starts_with(kPrefillPrefix) ? kPrefillPrefix.size() : 0)))
      time += total.time;
  }
  return time;
}

// Of each algorithm and protocol that could win alone: its own count of channels, and the powers of two.
std::vector<Candidate> settings_to_try(SettingSearch& search, Bytes size) {
  const Contest& contest = search.contest_at(size);
  std::vector<Candidate> found;
  for (const Setting& setting : search.settings_at(size)) {
    const auto own =
        std::ranges::find(contest.candidates, Setting{setting.algorithm, setting.protocol}, &Candidate::setting);
    if (own == contest.candidates.end() ||
        (!picks_alike(own->belief.choice, contest.usual.choice) && !contest.is_beaten_by(own->belief)) ||
        !std::has_single_bit(static_cast<unsigned>(setting.channels.value_or(1))))
      continue;
    const auto belief = search.believed(size, setting);
    if (belief && belief->time() < contest.usual.time() * kSlowestAlone &&
        !belief->choice.runs_as(contest.usual.choice))
      found.push_back({setting, *belief});
  }
  return found;
}

class WorkloadTuner {
 public:
  WorkloadTuner(const System& system, const StepPredictor& predict, Tuning& tuning)
      : step(predict(system)), system_(system), predict_(predict), tuning_(tuning), untuned_(step.time) {}

  void tune(const CallClass& calls, bool searches, double tolerance) {
    const Communicator communicator = system_.communicator(calls.members);
    Beliefs none;
    SettingSearch search(system_, communicator, calls.collective, calls.type, none);
    const Belief usual = search.believed(calls.largest, search.usual_choice(calls.largest));
    TunedCall& result = tuning_.results.emplace_back(TunedCall{calls.collective, calls.largest,
                                                               communicator.node_count(), communicator.size(),
                                                               usual.choice, usual.choice, usual.time(), usual.time()});
    std::vector<Trial> gainful;
    for (const Candidate& candidate : searches ? settings_to_try(search, calls.largest) : std::vector<Candidate>{}) {
      Trial trial = try_rule(calls, usual, candidate,
                             rule_for(search, candidate.setting, bytes(std::floor(calls.smallest.value / kSizeMargin)),
                                      bytes(std::ceil(calls.largest.value * kSizeMargin))));
      if (trial.worst < step.time * (1 - kLeastStepGain)) gainful.push_back(std::move(trial));
    }
    if (gainful.empty()) return;
    // The tolerance is of the calls' own time, which may be a small part of the step.
    const Duration near = std::ranges::min(gainful, {}, &Trial::worst).worst + time_in(step.calls, calls) * tolerance;
    Trial& chosen = *std::ranges::min_element(gainful, {}, [&](const Trial& trial) {
      return std::tuple(trial.worst > near, trial.belief.choice.channels, trial.worst);
    });
    chosen.rule.least_gain = chosen.rule.most_gain = (step.time - chosen.step.time) / untuned_;
    tuning_.rules.push_back(chosen.rule);
    result.advised = chosen.belief.choice;
    result.time = chosen.belief.time();
    result.changed = true;
    result.doubt = std::expm1(kBandDeviations * Beliefs::doubt_between(usual, chosen.belief));
    step = std::move(chosen.step);
  }

  StepResult step;  // under the rules so far

 private:
  struct Trial {
    TunedRule rule;
    Belief belief;
    StepResult step;
    Duration worst;  // within the doubt in the call's gain, and in what overlap costs
  };

  Trial try_rule(const CallClass& calls, const Belief& usual, const Candidate& candidate, const TunedRule& rule) const {
    System tuned(system_.options);
    tuned.library.variables.tuner.assign(tuning_.rules.begin(), tuning_.rules.end());
    tuned.library.variables.tuner.push_back(rule);
    Trial trial{rule, candidate.belief, predict_(tuned)};
    const double doubt = std::expm1(kBandDeviations * Beliefs::doubt_between(usual, candidate.belief));
    const Duration own = time_in(trial.step.calls, calls);
    Duration busy;
    for (const CallTotal& call : trial.step.calls)
      busy += call.ranks == std::ssize(calls.members) ? call.time : Duration{};
    // A hidden call costs nothing until its group's calls outlast the step.
    const Duration exposed = std::max(std::min(own, time_in(trial.step.critical_path, calls)) * doubt,
                                      std::min(own * doubt, busy + own * doubt - trial.step.time));
    const auto slowdown = [](const StepResult& of) { return of.rank_groups[of.busiest_rank_group].slowdown; };
    trial.worst =
        trial.step.time + exposed + seconds(std::abs((slowdown(trial.step) - slowdown(step)).value)) * kSlowdownDoubt;
    return trial;
  }

  const System& system_;
  const StepPredictor& predict_;
  Tuning& tuning_;
  Duration untuned_;
};

}  // namespace

std::vector<std::vector<int>> tune_workload(const System& system, const StepPredictor& predict, double tolerance,
                                            Tuning& tuning) {
  WorkloadTuner tuner(system, predict, tuning);
  const StepResult untuned = tuner.step;
  tuning.warnings = untuned.warnings;
  std::vector<CallClass> classes = classes_in(system, untuned);
  if (classes.empty()) warn(tuning.warnings, "the workload makes no call that asks a tuner");
  std::ranges::stable_sort(classes, std::greater(),
                           [&](const CallClass& calls) { return time_in(untuned.calls, calls); });
  std::map<std::pair<int, int>, std::vector<int>> groups;
  for (const CallClass& calls : classes) {
    const bool matters = time_in(untuned.calls, calls) > untuned.time * kLeastStepGain;
    tuner.tune(calls, matters && tuning.results.size() < kMostTunedClasses, tolerance);
    groups[{tuning.results.back().nodes, tuning.results.back().ranks}] = calls.members;
  }
  tuning.step_times = {untuned.time, tuner.step.time};
  std::vector<std::vector<int>> members;
  members.reserve(groups.size());
  for (const auto& entry : groups) members.push_back(entry.second);
  return members;
}

}  // namespace ringcast
