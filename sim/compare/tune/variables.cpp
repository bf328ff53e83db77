#include "sim/compare/tune/variables.h"

#include <ranges>
#include <set>

#include "sim/compare/tune/forcing.h"

namespace ringcast {
namespace {

constexpr double kNoSlower = 1.01;
constexpr int kMostPeerChannels = 32;

bool is_sent(const TunedCall& call) { return call.usual.reason == Reason::sends; }

// Of each call under the variables, largest first, for as long as `holds`. Nothing if it fails for one.
template <class Holds>
std::optional<std::vector<TunedCall>> retimed(const TuningRequest& request, const std::vector<std::string>& variables,
                                              std::vector<TunedCall> calls, const Holds& holds) try {
  SystemOptions options = request.system;
  options.env.insert(options.env.end(), variables.begin(), variables.end());
  const System system(options);
  const Communicator communicator = system.communicator();
  Beliefs none;
  std::map<Collective, SettingSearch> searches;
  for (TunedCall& call : std::views::reverse(calls)) {
    SettingSearch& search =
        searches.try_emplace(call.collective, system, communicator, call.collective, request.type, none).first->second;
    if (!holds(call, search)) return std::nullopt;
  }
  return calls;
} catch (const InputError&) {
  return std::nullopt;  // the variables allow nothing that runs one of the collectives
}

// Each part of each advised setting, and each mix of those, fewest variables first.
std::vector<std::vector<std::string>> variable_sets(const Tuning& tuning) {
  std::set<std::pair<std::size_t, std::vector<std::string>>> sets;
  for (const TunedCall& call : tuning.results) {
    if (!call.changed || is_sent(call)) continue;
    const auto all = variables_for({call.advised.algorithm, call.advised.protocol, call.advised.channels});
    const std::string &algorithm = all.front(), &protocol = all[1], &most = all.back();
    for (const std::vector<std::string>& set :
         {std::vector{most}, {algorithm}, {protocol}, {algorithm, protocol}, {algorithm, most}, {protocol, most}, all})
      sets.emplace(set.size(), set);
  }
  std::vector<std::vector<std::string>> ordered;
  ordered.reserve(sets.size());
  for (const auto& entry : sets) ordered.push_back(entry.second);
  return ordered;
}

}  // namespace

void tune_sends(const TuningRequest& request, Tuning& tuning) {
  std::vector<TunedCall> sends, best;
  std::ranges::copy_if(tuning.results, std::back_inserter(sends), is_sent);
  if (sends.empty()) return;
  const System system(request.system);
  const Communicator communicator = system.communicator();
  const TunedCall& largest = *std::ranges::max_element(sends, {}, &TunedCall::size);
  Beliefs none;
  SettingSearch usual(system, communicator, largest.collective, request.type, none);
  const Contest contest{usual.believed(largest.size, largest.usual)};
  double best_ratio = 1;
  for (int count = 1; count <= kMostPeerChannels; count *= 2) {
    const std::vector variables{fmt::format("NCCL_NCHANNELS_PER_PEER={}", count)};
    double ratio = 1, doubt = 0;
    const auto gains = [&](const TunedCall& call, SettingSearch& search) {
      const Belief belief = search.believed(call.size, search.usual_choice(call.size));
      ratio = belief.time() / contest.usual.time();
      doubt = std::expm1(kBandDeviations * std::hypot(belief.doubt.own, contest.usual.doubt.own));
      return ratio * (1 + doubt) < 1 && ratio * (1 + request.tolerance) < best_ratio;
    };
    const auto is_no_slower = [&](TunedCall& call, SettingSearch& search) {
      call.advised = search.usual_choice(call.size);
      call.time = search.believed(call.size, call.advised).time();
      call.changed = true;
      call.doubt = doubt;
      return call.time <= call.default_time * kNoSlower;
    };
    const auto all =
        retimed(request, variables, {largest}, gains) ? retimed(request, variables, sends, is_no_slower) : std::nullopt;
    if (!all) continue;
    best = *all;
    best_ratio = ratio;
    tuning.variables = variables;
  }
  for (auto next = best.begin(); TunedCall & call : tuning.results) {
    if (next != best.end() && is_sent(call)) call = *next++;
  }
}

bool find_variables(const TuningRequest& request, Tuning& tuning) {
  const auto sets = variable_sets(tuning);
  for (std::vector<std::string> variables : sets) {
    variables.insert(variables.end(), tuning.variables.begin(), tuning.variables.end());
    // Where it runs as advised it has the advised time, which may be a measured one.
    const auto serves = [&](const TunedCall& call, SettingSearch& search) {
      const Choice choice = search.usual_choice(call.size);
      if (choice.runs_as(call.advised) && !is_sent(call)) return true;
      const Duration time = search.believed(call.size, choice).time();
      const Duration advised = is_sent(call) ? call.time : search.believed(call.size, call.advised).time();
      return (picks_alike(choice, call.advised) || choice.runs_as(call.usual)) &&
             time <= advised * (call.changed ? 1 + request.tolerance : kNoSlower);
    };
    if (!retimed(request, variables, tuning.results, serves)) continue;
    tuning.variables = variables;
    return true;
  }
  return sets.empty();
}

}  // namespace ringcast
