#include "sim/engine/replay.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include "sim/core/interruption.h"
#include "sim/engine/dependencies.h"
#include "sim/engine/helper_process.h"
#include "sim/engine/merge.h"

namespace ringcast {
namespace {

constexpr double kRoundingSlack = 1 + 1e-9;
constexpr std::size_t kLargestRemembered = 256;  // activities
constexpr std::size_t kMostRemembered = 256;

// Every activity at its top rate.
std::vector<Interval> unshared_times(const ActivityGraph& graph) {
  Dependencies dependencies(graph);
  while (const auto id = dependencies.next_ready()) {
    const ActivityGraph::Activity& activity = graph.activities[*id];
    const Duration moving =
        activity.moves() ? seconds(activity.amount / graph.tracks[*activity.track].top_rate) : Duration{};
    dependencies.end(*id, dependencies.times[*id].start + activity.delay + moving);
  }
  if (!dependencies.all_ended()) throw std::logic_error("the activities of a replay wait for each other in a cycle");
  return std::move(dependencies.times);
}

// Something starts or stops using resources. At one instant, all stop before any starts.
struct UseEvent {
  double time = 0;
  int sign = 0;
  int user = 0;  // a track, or a reservation
  bool is_reservation = false;
};

std::vector<UseEvent> use_events(const ActivityGraph& graph, const std::vector<Interval>& times) {
  std::vector<UseEvent> events;
  for (std::size_t id = 0; id < times.size(); ++id) {
    const ActivityGraph::Activity& activity = graph.activities[id];
    const auto [start, end] = times[id];
    if (activity.moves() && start + activity.delay < end) {
      events.push_back({(start + activity.delay).value, 1, *activity.track});
      events.push_back({end.value, -1, *activity.track});
    }
    if (activity.reserves) events.push_back({start.value, 1, *activity.reserves, true});
    if (activity.releases) events.push_back({end.value, -1, *activity.releases, true});
  }
  std::sort(events.begin(), events.end(),
            [](const UseEvent& a, const UseEvent& b) { return std::tie(a.time, a.sign) < std::tie(b.time, b.sign); });
  return events;
}

// Whether, at those times, some track or resource would be asked for more than it has. If none is, they are the max-min
// solution too.
bool is_contended(const ActivityGraph& graph, const std::vector<Interval>& times) {
  std::vector<double> asked(graph.capacities.size());
  std::vector<int> on_resource(asked.size()), on_track(graph.tracks.size());
  for (const UseEvent& event : use_events(graph, times)) {
    const bool moves = !event.is_reservation;
    if (moves) on_track[event.user] += event.sign;
    if (moves && on_track[event.user] > 1) return true;
    const double rate = moves ? graph.tracks[event.user].top_rate : 1;
    for (const auto [resource, weight] :
         moves ? graph.routes[graph.tracks[event.user].route] : graph.reservations[event.user]) {
      asked[resource] += event.sign * weight * rate;
      on_resource[resource] += moves ? event.sign : 0;
      if (event.sign > 0 && on_resource[resource] > 0 &&
          asked[resource] > graph.capacities[resource] * kRoundingSlack) {
        return true;
      }
    }
  }
  return false;
}

// Events closer than this are one. It must stay above the rounding of the clock, or SimGrid misses the end of a flow;
// and no sharing takes longer than running the activities one by one, on what reservations leave.
Duration resolution_for(const ActivityGraph& graph, const Replay& unshared) {
  Duration in_turn = unshared.end();
  for (const Interval& interval : unshared.times) in_turn += interval.end - interval.start;
  for (const ActivityGraph::Edge& edge : graph.edges) in_turn += edge.lag;
  return std::max(unshared.end() * 1e-10, in_turn / (graph.reservations.empty() ? 1 : kLeastUnreserved) * 1e-15);
}

}  // namespace

Duration Replay::end() const {
  Duration last;
  for (const Interval& interval : times) last = std::max(last, interval.end);
  return last;
}

Replay replay(ActivityGraph graph, Engine least) {
  check_interruption();
  merge_resources(graph);
  Replay unshared{unshared_times(graph)};
  if (least == Engine::sum && !is_contended(graph, unshared.times)) return unshared;
  const ReplaySettings settings{resolution_for(graph, unshared), least == Engine::simgrid};
  if (settings.all_as_flows || graph.activities.size() > kLargestRemembered)
    return {replay_in_helper(graph, settings), Engine::simgrid};
  // Once merged, one layer is the same graph on every stage of a pipeline, and in many points of a sweep.
  thread_local std::map<ActivityGraph, std::vector<Interval>> known;
  if (known.size() == kMostRemembered) known.clear();
  auto found = known.find(graph);
  if (found == known.end()) found = known.emplace(graph, replay_in_helper(graph, settings)).first;
  return {found->second, Engine::simgrid};
}

}  // namespace ringcast
