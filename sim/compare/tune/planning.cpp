#include "sim/compare/tune/planning.h"

#include "sim/collective/algorithms/choice.h"
#include "sim/compare/tune/forcing.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostPlannedPoints = 2000;
constexpr double kWorthMeasuring = 0.025;  // what a setting might gain over the advice
// Without it the library drops channels for a small message, which a tuner would keep. Signs part the numbers as well
// as blanks do, and a plan's cell cannot hold those.
constexpr const char* kKeepChannels = "NCCL_THREAD_THRESHOLDS=0+0+0+0+0+0";

// What it might gain over the advice, at the end of a band.
double promise_of(const Belief& rival, const Belief& advice) {
  if (rival.choice.runs_as(advice.choice) || (rival.observed && advice.observed)) return 0;
  return std::log(advice.time() / rival.time()) + kBandDeviations * Beliefs::doubt_between(rival, advice);
}

// As the runtime numbers them; empty for the first few.
std::vector<int> devices_in_use(const System& system) {
  const Machine& machine = system.cluster.machine(0);
  std::vector<int> devices;
  for (const int gpu : select_gpus(machine, system.options.gpus)) devices.push_back(machine.gpus[gpu].dev);
  if (std::ranges::max(devices) + 1 == std::ssize(devices)) devices.clear();
  return devices;
}

class MeasurementPlanner {
 public:
  MeasurementPlanner(const System& system, const TuningRequest& request, Beliefs& beliefs)
      : system_(system), request_(request), beliefs_(beliefs), forced_(system) {}

  // Plans one side of the comparison that promises most, and returns whether there was any.
  bool plan_next(Searches& searches) {
    std::tuple<double, SettingSearch*, const Belief*, bool> most{kWorthMeasuring, nullptr, nullptr, false};
    for (SettingSearch& search : searches) {
      for (const Bytes size : request_.sizes) {
        const Contest& contest = search.contest_at(size);
        const auto winners = contest.winners(request_.tolerance);
        const Belief& advice = winners.empty() ? contest.usual : winners[0]->belief;
        const auto consider = [&](const Belief& rival) {
          const Belief* next = rival.observed ? &advice : &rival;
          const double promise = promise_of(rival, advice);
          if (promise > std::get<0>(most) && !unreachable_.contains(next))
            most = {promise, &search, next, next->choice.runs_as(contest.usual.choice)};
        };
        consider(contest.usual);
        for (const Candidate& candidate : contest.candidates) consider(candidate.belief);
      }
    }
    const auto [promise, search, belief, is_usual] = most;
    if (search != nullptr) add(*search, *belief, is_usual);
    return search != nullptr && points.size() < kMostPlannedPoints;
  }

  void confirm(SettingSearch& search, const TunedRule& rule) {
    if (const Belief& usual = search.contest_at(rule.surest).usual; !usual.observed) add(search, usual, true);
    for (const Candidate& candidate : search.contest_at(rule.surest).candidates) {
      if (candidate.setting == rule.setting() && !candidate.belief.observed) add(search, candidate.belief, false);
    }
  }

  std::vector<CallPoint> points;

 private:
  // With as few variables as give its choice. The library ignores some counts of channels.
  void add(const SettingSearch& search, const Belief& belief, bool is_usual) {
    const Choice& choice = belief.choice;
    const Communicator& job = search.communicator();
    std::vector<std::vector<std::string>> ways{variables_for({choice.algorithm, choice.protocol}),
                                               variables_for({choice.algorithm, choice.protocol, choice.channels})};
    ways.push_back(ways.back());
    ways.back().emplace_back(kKeepChannels);
    if (is_usual) ways = {{}};
    for (const auto& variables : ways) {
      if (!choose_as_library(forced_.under(variables), search.call_of(belief.size)).runs_as(choice)) continue;
      CallPoint& point = points.emplace_back(CallPoint{.collective = belief.collective,
                                                       .dtype = request_.type,
                                                       .nodes = system_.cluster.nodes(),
                                                       .gpus = job.size() / system_.cluster.nodes(),
                                                       .devices = devices_in_use(system_),
                                                       .launch = system_.launch,
                                                       .env = system_.options.env,
                                                       .size = belief.size});
      point.env.insert(point.env.end(), variables.begin(), variables.end());
      return beliefs_.observe(belief, std::nullopt);
    }
    unreachable_.insert(&belief);
  }

  const System& system_;
  const TuningRequest& request_;
  Beliefs& beliefs_;
  ForcedSystems forced_;
  std::set<const Belief*> unreachable_;
};

}  // namespace

std::vector<CallPoint> plan_measurements(const System& system, const TuningRequest& request,
                                         const std::vector<TunedRule>& rules, Searches& searches, Beliefs& beliefs) {
  MeasurementPlanner planner(system, request, beliefs);
  for (SettingSearch& search : searches) {
    for (const TunedRule& rule : rules) {
      if (rule.collective == search.call_of({}).collective && rule.basis == TunedRule::Basis::predicted &&
          rule.holds(rule.surest))
        planner.confirm(search, rule);
    }
  }
  while (planner.plan_next(searches)) continue;
  std::ranges::sort(planner.points, {},
                    [](const CallPoint& point) { return std::tie(point.collective, point.env, point.size); });
  return planner.points;
}

}  // namespace ringcast
