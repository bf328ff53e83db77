// SimGrid has no weights, but a route that lists a link k times loads it k times. So each resource is a link, whose
// unit is a small part of its heaviest weight. A track that no resource holds to its top rate has a private link too.
#include "sim/engine/helper/shared_replay.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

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
  SharedReplay(const ActivityGraph& graph, Duration resolution, SimGrid& simgrid)
      : graph_(graph), dependencies_(graph), simgrid_(simgrid), reserved_(graph.capacities.size()) {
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
    simgrid.set_up(links, largest, resolution, [this](int activity) {
      end(activity, simgrid_.now());
      start_ready();
    });
  }

  std::vector<Interval> run() {
    start_ready();
    simgrid_.run();
    if (!dependencies_.all_ended()) throw std::logic_error("SimGrid did not finish every activity");
    return std::move(dependencies_.times);
  }

 private:
  // Actions due at one instant share a timer, and run in the order given.
  void at(Duration time, std::function<void()> action) {
    if (time <= simgrid_.now()) return action();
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
        reserved_[resource] += sign * weight;
        if (unreserved(resource) != before) set_capacity(resource, unreserved(resource));
      }
    });
  }

  double unreserved(int resource) const {
    const double whole = graph_.capacities[resource];
    return std::max(whole * kLeastUnreserved, whole - reserved_[resource]);
  }

  void set_capacity(int resource, double capacity) { simgrid_.set_capacity(resource, capacity * listings_[resource]); }

  // SimGrid caps a flow for good at what its links have when it starts, so reservations are lifted for that instant.
  void start_flow(int activity) {
    const int track = *graph_.activities[activity].track;
    std::vector<SimGrid::Listing> route;
    std::vector<int> lifted;
    bool is_capped = false;
    for (const auto [resource, weight] : graph_.routes[graph_.tracks[track].route]) {
      const int times = static_cast<int>(weight * listings_[resource] + 1e-6);
      route.push_back({resource, times});
      is_capped |=
          times * graph_.tracks[track].top_rate >= graph_.capacities[resource] * listings_[resource] * (1 - 1e-9);
      if (reserved_[resource] > 0) lifted.push_back(resource);
    }
    if (!is_capped) route.push_back({static_cast<int>(graph_.capacities.size()) + track, 1});
    for (const int resource : lifted) set_capacity(resource, graph_.capacities[resource]);
    simgrid_.start_flow(route, graph_.activities[activity].amount, activity);
    for (const int resource : lifted) set_capacity(resource, unreserved(resource));
  }

  // The end of an activity without a flow is known at once, even if it lies ahead.
  void start_ready() {
    while (const auto id = dependencies_.next_ready()) {
      const ActivityGraph::Activity& activity = graph_.activities[*id];
      const Duration start = dependencies_.times[*id].start;
      reserve(activity.reserves, start, 1);
      if (activity.moves()) {
        at(start + activity.delay, [this, id] { start_flow(*id); });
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
  std::vector<double> listings_, reserved_;  // by resource
  std::map<double, std::vector<std::function<void()>>> due_;
};

}  // namespace

std::vector<Interval> replay_shared(const ActivityGraph& graph, Duration resolution, SimGrid& simgrid) {
  return SharedReplay(graph, resolution, simgrid).run();
}

}  // namespace ringcast
