#include "sim/compare/tune/measuring.h"

#include <set>

#include "sim/collective/algorithms/choice.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/fleet_logs.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostTunedPoints = 2000;
constexpr double kWorthMeasuring = 0.025;  // what a setting might gain over the advice

// The same system under more variables.
class ForcedSystems {
 public:
  explicit ForcedSystems(const System& system) : base_(system) {}

  const Communicator& under(const std::vector<std::string>& variables) {
    auto& [system, communicator] = known_[variables];
    if (system) return *communicator;
    SystemOptions options = base_.options;
    options.env.insert(options.env.end(), variables.begin(), variables.end());
    system = std::make_unique<System>(options);
    return communicator.emplace(system->communicator());
  }

 private:
  const System& base_;
  std::map<std::vector<std::string>, std::pair<std::unique_ptr<System>, std::optional<Communicator>>> known_;
};

// Without what only steers the library's choice.
Variables apart_from_choice(Variables variables) {
  variables.algorithms = variables.protocols = {};
  variables.min_channels = variables.max_channels = std::nullopt;
  variables.override_algorithm.reset();
  variables.override_protocol.reset();
  variables.unmodelled = false;
  return variables;
}

std::string unlike_the_job(const System& system, const Communicator& job, const CollectiveRun& run,
                           ForcedSystems& forced) {
  if (!run.collective || run.is_split || !run.unmodelled_test.empty() || run.timing != CallTiming::back_to_back)
    return "it is not a plain sweep of a named collective";
  if (run.ranks.value_or(job.size()) != job.size() || run.nodes.value_or(job.node_count()) != job.node_count())
    return fmt::format("it did not run on {} and {}", counted(job.size(), "rank"), counted(job.node_count(), "node"));
  if (run.launch.value_or(system.launch) != system.launch)
    return fmt::format("it was launched as {}", name_of(*run.launch));
  if (apart_from_choice(forced.under(run.env).variables()) != apart_from_choice(job.variables()))
    return "it set variables that the tuned job does not; give those with --env";
  return "";
}

// What it might gain over the advice, at the end of a band.
double promise_of(const Belief& rival, const Belief& advice) {
  if (rival.choice.runs_as(advice.choice) || (rival.observed && advice.observed)) return 0;
  return std::log(advice.time() / rival.time()) + kBandDeviations * Beliefs::doubt_between(rival, advice);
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
    return search != nullptr && points.size() < kMostTunedPoints;
  }

  std::vector<CallPoint> points;

 private:
  // With as few variables as give its choice. The library ignores some counts of channels.
  void add(const SettingSearch& search, const Belief& belief, bool is_usual) {
    const Choice& choice = belief.choice;
    const Communicator& job = search.communicator();
    std::vector<std::vector<std::string>> ways{variables_for({choice.algorithm, choice.protocol}),
                                               variables_for({choice.algorithm, choice.protocol, choice.channels})};
    if (is_usual) ways = {{}};
    for (const auto& variables : ways) {
      if (!choose_as_library(forced_.under(variables), search.call_of(belief.size)).runs_as(choice)) continue;
      CallPoint& point = points.emplace_back(CallPoint{.collective = belief.collective,
                                                       .dtype = request_.type,
                                                       .nodes = system_.cluster.nodes(),
                                                       .gpus = job.size() / system_.cluster.nodes(),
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

std::vector<std::string> variables_for(const Setting& setting) {
  std::vector variables{"NCCL_ALGO=" + upper(folded(name_of(setting.algorithm))),
                        "NCCL_PROTO=" + upper(name_of(setting.protocol))};
  for (const char* end : {"MIN", "MAX"}) {
    if (setting.channels) variables.push_back(fmt::format("NCCL_{}_NCHANNELS={}", end, *setting.channels));
  }
  return variables;
}

// Repeats count by their median.
std::size_t take_measurements(const System& system, const std::vector<std::string>& files, Searches& searches,
                              Beliefs& beliefs, Warnings& warnings) {
  const FleetLogs logs = read_fleet_logs(files);
  const Measurements& measurements = logs.measurements;
  for (const UnreadLog& log : logs.unread) warn(warnings, "{}", log.error);
  warnings.insert(warnings.end(), measurements.warnings.begin(), measurements.warnings.end());
  for (const CollectiveRun& run : measurements.failed_runs)
    warn(warnings, "{}: this run failed; do not deploy the setting that it tried", run.place.text());
  ForcedSystems forced(system);
  std::map<std::tuple<Collective, Bytes, Setting>, std::pair<Choice, std::vector<double>>> times;
  for (const CollectiveRun& run : measurements.collectives) {
    const std::string unlike =
        at_place(run.place, [&] { return unlike_the_job(system, searches.front().communicator(), run, forced); });
    if (!unlike.empty()) warn(warnings, "{}: this run is left out: {}", run.place.text(), unlike);
    for (const SettingSearch& search : searches) {
      for (const CollectivePoint& point : run.points) {
        const Call call = search.call_of(point.size);
        if (!unlike.empty() || call.collective != run.collective || call.size == Bytes{}) continue;
        const Choice choice = choose_as_library(forced.under(run.env), call);
        auto& entry = times[{call.collective, call.size, {choice.algorithm, choice.protocol, choice.channels}}];
        entry.first = choice;
        entry.second.push_back(point.time.value);
      }
    }
  }
  if (times.empty())
    fail("no measurement is of this job and these collectives{}{}", warnings.empty() ? "" : "; ", join(warnings, "; "));
  if (times.size() > kMostTunedPoints)
    fail("{} measured points are past the limit of {}", times.size(), kMostTunedPoints);
  for (SettingSearch& search : searches) {
    for (const auto& [key, entry] : times) {
      if (std::get<Collective>(key) == search.call_of({}).collective)
        beliefs.observe(search.believed(std::get<Bytes>(key), entry.first), seconds(quantile(entry.second, 0.5)));
    }
  }
  return times.size();
}

std::vector<CallPoint> plan_measurements(const System& system, const TuningRequest& request, Searches& searches,
                                         Beliefs& beliefs) {
  MeasurementPlanner planner(system, request, beliefs);
  while (planner.plan_next(searches)) continue;
  std::ranges::sort(planner.points, {},
                    [](const CallPoint& point) { return std::tie(point.collective, point.env, point.size); });
  return planner.points;
}

}  // namespace ringcast
