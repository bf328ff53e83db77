// SimGrid has no weights, but a route that lists a link k times loads it k times. So each resource is a link, whose
// unit is a small part of its heaviest weight. A track that no resource holds to its top rate has a private link too.
// A flow is dear, so an activity is only a timer until a resource of its is asked for more than it has.
#include "sim/engine/helper/shared_replay.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "sim/engine/dependencies.h"

namespace ringcast {
namespace {

// Weights that are not in a small whole ratio are rounded down to this many parts of the heaviest.
constexpr int kWeightParts = 256;

// How often a route lists a resource's link for each unit of weight.
double listings_per_weight(const std::vector<double>& weights) {
  const double heaviest = *std::max_element(weights.begin(), weights.end());
  for (int parts = 1; parts < kWeightParts; ++parts) {
    const auto is_whole = [&](double weight) { return std::abs(std::remainder(weight / heaviest * parts, 1)) < 1e-6; };
    if (std::all_of(weights.begin(), weights.end(), is_whole)) return parts / heaviest;
  }
  return kWeightParts / heaviest;
}

class SharedReplay {
 public:
  SharedReplay(const ActivityGraph& graph, const ReplaySettings& settings, SimGrid& simgrid)
      : graph_(graph),
        dependencies_(graph),
        simgrid_(simgrid),
        all_as_flows_(settings.all_as_flows),
        resources_(graph.capacities.size()),
        tracks_(graph.tracks.size()) {
    std::vector<std::vector<double>> weights(graph.capacities.size());
    for (const auto& route : graph.routes) {
      for (const Share& share : route) weights[share.resource].push_back(share.weight);
    }
    std::vector<double> links;
    for (std::size_t resource = 0; resource < weights.size(); ++resource) {
      listings_.push_back(listings_per_weight(weights[resource]));
      links.push_back(graph.capacities[resource] * listings_.back());
    }
    for (const ActivityGraph::Track& track : graph.tracks) links.push_back(track.top_rate);
    const auto is_on_most_routes = [&](const auto& users) { return 2 * users.size() > graph.routes.size(); };
    if (std::any_of(weights.begin(), weights.end(), is_on_most_routes)) SimGrid::solve_all_flows_together();
    double largest = 0;
    for (const ActivityGraph::Activity& activity : graph.activities) largest = std::max(largest, activity.amount);
    simgrid.set_up(links, largest, settings.resolution, [this](int activity) {
      for (const Share& share : route_of(activity)) --resources_[share.resource].flows;
      finish(activity, simgrid_.now());
    });
  }

  std::vector<Interval> run() {
    start_ready();
    simgrid_.run();
    if (!dependencies_.all_ended()) throw std::logic_error("SimGrid did not finish every activity");
    return std::move(dependencies_.times);
  }

 private:
  struct Resource {
    double reserved = 0;
    double asked = 0;  // by all that is on it, at top rates
    int flows = 0;
    std::set<int> timed;  // tracks
  };
  struct TrackUse {
    int activities = 0;
    std::optional<int> timed;  // the one that runs at the top rate, on a timer
    Duration since;
  };

  int track_of(int activity) const { return *graph_.activities[activity].track; }
  const std::vector<Share>& route_of(int activity) const {
    return graph_.routes[graph_.tracks[track_of(activity)].route];
  }
  bool is_short(int resource) const { return resources_[resource].asked > unreserved(resource) * (1 + 1e-9); }

  // Actions due at one instant share a timer, and run in the order given.
  void at(Duration time, std::function<void()> action) {
    if (time <= simgrid_.now()) return action();
    later(time, std::move(action));
  }

  // Never at once, or a long chain of short activities would overflow the stack.
  void later(Duration time, std::function<void()> action) {
    time = std::max(time, simgrid_.now());
    const auto [entry, added] = due_.try_emplace(time.value);
    entry->second.push_back(std::move(action));
    if (!added) return;
    simgrid_.at(time, [this, time] {
      const auto actions = due_.extract(time.value);
      for (const auto& each : actions.mapped()) each();
    });
  }

  void reserve(std::optional<int> reservation, Duration time, double sign) {
    if (!reservation) return;
    at(time, [this, reservation, sign] {
      for (const auto [resource, weight] : graph_.reservations[*reservation]) {
        const double before = unreserved(resource);
        resources_[resource].reserved += sign * weight;
        if (resources_[resource].flows > 0 && unreserved(resource) != before)
          set_capacity(resource, unreserved(resource));
        if (is_short(resource)) share(resource);
      }
    });
  }

  double unreserved(int resource) const {
    const double whole = graph_.capacities[resource];
    return std::max(whole * kLeastUnreserved, whole - resources_[resource].reserved);
  }

  void set_capacity(int resource, double capacity) { simgrid_.set_capacity(resource, capacity * listings_[resource]); }

  void ask(int activity, int sign) {
    tracks_[track_of(activity)].activities += sign;
    for (const auto [resource, weight] : route_of(activity))
      resources_[resource].asked += sign * weight * graph_.tracks[track_of(activity)].top_rate;
  }

  void start_moving(int activity, Duration time) {
    const int track = track_of(activity);
    const double amount = graph_.activities[activity].amount;
    ask(activity, 1);
    bool competes = all_as_flows_ || tracks_[track].activities > 1;
    if (tracks_[track].timed) make_flow(track);
    for (const Share& each : route_of(activity)) {
      if (!is_short(each.resource)) continue;
      competes = true;
      share(each.resource);
    }
    if (competes) return start_flow(activity, amount);
    tracks_[track].timed = activity;
    tracks_[track].since = time;
    for (const Share& each : route_of(activity)) resources_[each.resource].timed.insert(track);
    const Duration due = time + seconds(amount / graph_.tracks[track].top_rate);
    later(due, [this, activity, due] {
      if (tracks_[track_of(activity)].timed == activity) finish(stop_timer(track_of(activity)), due);
    });
  }

  int stop_timer(int track) {
    const int activity = *std::exchange(tracks_[track].timed, std::nullopt);
    for (const Share& each : route_of(activity)) resources_[each.resource].timed.erase(track);
    return activity;
  }

  void make_flow(int track) {
    const int activity = stop_timer(track);
    const double moved =
        std::max(Duration{}, simgrid_.now() - tracks_[track].since).value * graph_.tracks[track].top_rate;
    start_flow(activity, graph_.activities[activity].amount - moved);
  }

  void share(int resource) {
    while (!resources_[resource].timed.empty()) make_flow(*resources_[resource].timed.begin());
  }

  void finish(int activity, Duration time) {
    ask(activity, -1);
    end(activity, time);
    start_ready();
  }

  // SimGrid caps a flow for good at what its links have when it starts, so reservations are lifted for that instant.
  void start_flow(int activity, double amount) {
    const int track = track_of(activity);
    std::vector<SimGrid::Listing> route;
    std::vector<int> lifted;
    bool is_capped = false;
    for (const auto [resource, weight] : route_of(activity)) {
      const int times = static_cast<int>(weight * listings_[resource] + 1e-6);
      route.push_back({resource, times});
      is_capped |=
          times * graph_.tracks[track].top_rate >= graph_.capacities[resource] * listings_[resource] * (1 - 1e-9);
      if (resources_[resource].flows++ == 0 || resources_[resource].reserved > 0) lifted.push_back(resource);
    }
    if (!is_capped) route.push_back({static_cast<int>(graph_.capacities.size()) + track, 1});
    for (const int resource : lifted) set_capacity(resource, graph_.capacities[resource]);
    simgrid_.start_flow(route, amount, activity);
    for (const int resource : lifted) set_capacity(resource, unreserved(resource));
  }

  // The end of an activity without a flow is known at once, even if it lies ahead.
  void start_ready() {
    while (const auto id = dependencies_.next_ready()) {
      const ActivityGraph::Activity& activity = graph_.activities[*id];
      const Duration start = dependencies_.times[*id].start;
      reserve(activity.reserves, start, 1);
      if (activity.moves()) {
        at(start + activity.delay, [this, id, time = start + activity.delay] { start_moving(*id, time); });
      } else {
        end(*id, start + activity.delay);
      }
    }
  }

  void end(int activity, Duration time) {
    reserve(graph_.activities[activity].releases, time, -1);
    dependencies_.end(activity, time);
  }

  const ActivityGraph& graph_;
  Dependencies dependencies_;
  SimGrid& simgrid_;
  bool all_as_flows_;
  std::vector<double> listings_;  // by resource
  std::vector<Resource> resources_;
  std::vector<TrackUse> tracks_;
  std::map<double, std::vector<std::function<void()>>> due_;
};

}  // namespace

std::vector<Interval> replay_shared(const ActivityGraph& graph, const ReplaySettings& settings, SimGrid& simgrid) {
  return SharedReplay(graph, settings, simgrid).run();
}

}  // namespace ringcast
