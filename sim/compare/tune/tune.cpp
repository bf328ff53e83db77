#include "sim/compare/tune/tune.h"

#include <set>

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/compare/tune/measured.h"
#include "sim/compare/tune/planning.h"
#include "sim/compare/tune/ranges.h"
#include "sim/compare/tune/variables.h"
#include "sim/compare/tune/workload.h"
#include "sim/core/sizes.h"
#include "sim/scenario/scenario.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostTunedSizes = 500;
constexpr double kNotableRival = 0.97;  // of the default's time

TunedCall result_at(SettingSearch& search, Bytes size, const std::vector<TunedRule>& rules) {
  const Call call = search.call_of(size);
  const Contest& contest = search.contest_at(size);
  const Belief& usual = contest.usual;
  const Communicator& group = search.communicator();
  TunedCall result{call.collective, size,         group.node_count(), group.size(),
                   usual.choice,    usual.choice, usual.time(),       usual.time()};
  const auto rule = std::ranges::find_if(rules, [&](const TunedRule& each) { return each.holds(call.size); });
  const Belief* other = nullptr;
  for (const Candidate& candidate : contest.candidates) {
    const Duration to_beat = other != nullptr ? other->time() : usual.time() * kNotableRival;
    if (rule != rules.end() ? candidate.setting == rule->setting() : candidate.belief.time() < to_beat)
      other = &candidate.belief;
  }
  result.measured = usual.measured && (other == nullptr || other->measured);
  if (other == nullptr) return result;
  result.doubt = std::expm1(kBandDeviations * Beliefs::doubt_between(usual, *other));
  result.changed = rule != rules.end();
  (result.changed ? result.advised : result.rival.emplace()) = other->choice;
  (result.changed ? result.time : result.rival_time) = other->time();
  return result;
}

void tune_collectives(const System& system, const TuningRequest& request, Tuning& tuning) {
  const Communicator communicator = system.communicator();
  if (communicator.size() == 1) fail("one rank has nothing to tune");
  if (request.sizes.size() > kMostTunedSizes)
    fail("{} sizes are past the limit of {}", request.sizes.size(), kMostTunedSizes);
  Beliefs beliefs;
  Searches searches;
  for (const Collective collective : request.collectives)
    searches.emplace_back(system, communicator, collective, request.type, beliefs);
  if (!request.measured.empty())
    tuning.measured_points = take_measurements(system, request.measured, searches, beliefs, tuning.warnings);
  for (SettingSearch& search : searches) {
    const std::vector<TunedRule> rules = rules_over(search, request.sizes, request.tolerance);
    tuning.rules.insert(tuning.rules.end(), rules.begin(), rules.end());
    for (const Bytes size : request.sizes) {
      const TunedCall& result = tuning.results.emplace_back(result_at(search, size, rules));
      warn_of_library_limits(communicator, search.call_of(size), result.usual, tuning.warnings);
      tuning.full_grid += std::ranges::count_if(search.settings_at(size), [](const Setting& setting) {
        return setting.channels || is_nvls(setting.algorithm);
      });
    }
  }
  tune_sends(request, tuning);
  if (request.wants_variables && !find_variables(request, tuning))
    warn(tuning.warnings,
         "no one setting of the variables serves every size, so the rules need the tuner file; an existing conf file "
         "is left as it is");
  tuning.plan = plan_measurements(system, request, tuning.rules, searches, beliefs);
}

Tuning describe_library(const System& system) {
  if (!system.library.variables.tuner.empty() || !system.programs.empty())
    fail("tuning starts from the library's own choices, so give it no tuner file and no MSCCL program");
  const Communicator communicator = system.communicator();
  const LibraryRules& rules = communicator.rules();
  Situation forced = communicator.situation;
  forced.ll128_forced = true;
  return {system.description(),
          system.library.name(),
          rules.title,
          rules.tuner_plugin.holds(forced),
          rules.tuner_built_in.holds(forced),
          rules.tuner_needs_every_rule.holds(forced),
          rules.ll128.holds(forced) && !rules.ll128.holds(communicator.situation)};
}

TuningRequest completed(TuningRequest request) {
  if (!request.workload.empty()) {
    if (!request.collectives.empty() || !request.sizes.empty() || request.type != DataType::fp32 ||
        request.system != SystemOptions{})
      fail("the scenario of --workload gives the system and the calls, so leave out their options");
    return request;
  }
  if (request.system.topology.empty()) fail("give --topology, or --workload with a scenario");
  std::set<Collective> seen;
  std::erase_if(request.collectives, [&](Collective collective) { return !seen.insert(collective).second; });
  if (seen.empty()) request.collectives = {Collective::all_reduce, Collective::all_gather, Collective::reduce_scatter};
  if (request.sizes.empty()) request.sizes = parse_sizes({});
  return request;
}

}  // namespace

Tuning tune(const TuningRequest& asked) {
  const TuningRequest request = completed(asked);
  std::optional<Scenario> scenario;
  std::optional<Point> point;
  if (!request.workload.empty())
    point = expand_point(
        scenario.emplace(request.workload_text.empty() ? read_scenario(request.workload)
                                                       : parse_scenario(request.workload_text, request.workload)),
        0);
  const System system(point ? point->system : request.system);
  Tuning tuning = describe_library(system);
  std::vector<Communicator> groups;
  if (point) {
    const auto* predict = std::get_if<StepPredictor>(&point->workload.request);
    if (predict == nullptr)
      fail_at({request.workload}, "its workload is {}; tuning needs ops, a transformer or a trace",
              point->workload.kind);
    for (const auto& members : tune_workload(system, *predict, request.tolerance, tuning))
      groups.push_back(system.communicator(members));
    if (scenario->point_count() > 1)
      warn(tuning.warnings, "{}: only its first point is tuned: {}", request.workload, point_name(*scenario, 0));

  } else {
    tuning.warnings = system.warnings;
    tune_collectives(system, request, tuning);
    groups.push_back(system.communicator());
  }
  if (!tuning.needs_every_rule || tuning.rules.empty()) return tuning;
  for (const Communicator& group : groups) cover_group(system, group, request.type, tuning.rules);
  cover_other_groups(system, request.type, tuning.rules);
  return tuning;
}

}  // namespace ringcast
