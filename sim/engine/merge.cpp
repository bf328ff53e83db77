#include "sim/engine/merge.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

namespace ringcast {
namespace {

// Comparing a resource with more than this many others does not pay.
constexpr std::size_t kMostComparedResources = 512;

// The part of a resource that a route takes at a rate of one.
struct RouteUse {
  int route = 0;
  double part = 0;
};

// The users of every resource, in order of route, each once.
class UsersByResource {
 public:
  explicit UsersByResource(const ActivityGraph& graph) : begin_(graph.capacities.size() + 1) {
    for (const auto& route : graph.routes) {
      for (const Share& share : route) ++begin_[share.resource + 1];
    }
    std::partial_sum(begin_.begin(), begin_.end(), begin_.begin());
    end_ = begin_;
    users_.resize(begin_.back());
    for (int route = 0; route < std::ssize(graph.routes); ++route) {
      for (const auto [resource, weight] : graph.routes[route]) {
        std::size_t& end = end_[resource];
        if (weight <= 0) continue;
        if (end == begin_[resource] || users_[end - 1].route != route) users_[end++] = {route, 0};
        users_[end - 1].part += weight / graph.capacities[resource];
      }
    }
  }

  std::span<const RouteUse> of(std::size_t resource) const {
    return {users_.data() + begin_[resource], users_.data() + end_[resource]};
  }

 private:
  std::vector<std::size_t> begin_, end_;
  std::vector<RouteUse> users_;
};

bool is_always_as_full(std::span<const RouteUse> fuller, std::span<const RouteUse> other) {
  auto found = fuller.begin();
  for (const RouteUse& use : other) {
    while (found != fuller.end() && found->route < use.route) ++found;
    if (found == fuller.end() || found->route != use.route || found->part < use.part * (1 - 1e-9)) return false;
  }
  return true;
}

// By route: the sum of its tracks' top rates, once those are lowered.
std::vector<double> lower_top_rates(ActivityGraph& graph, const UsersByResource& users) {
  std::vector<double> largest_part(graph.routes.size()), demands(graph.routes.size());
  for (std::size_t resource = 0; resource < graph.capacities.size(); ++resource) {
    for (const auto [route, part] : users.of(resource)) largest_part[route] = std::max(largest_part[route], part);
  }
  for (ActivityGraph::Track& track : graph.tracks) {
    if (largest_part[track.route] > 0) track.top_rate = std::min(track.top_rate, 1 / largest_part[track.route]);
    demands[track.route] += track.top_rate;
  }
  return demands;
}

// Of those that can fill, the tightest of each set that has the same users in the same proportions.
std::vector<int> tightest_resources(const UsersByResource& users, const std::vector<double>& demands,
                                    const std::vector<bool>& reserved) {
  std::map<std::vector<std::pair<int, long>>, int> tightest;
  std::vector<std::pair<int, long>> proportions;
  for (int resource = 0; resource < std::ssize(reserved); ++resource) {
    const auto uses = users.of(resource);
    double asked = 0;
    for (const auto [route, part] : uses) asked += part * demands[route];
    if (reserved[resource] || asked <= 1 + 1e-9) continue;
    proportions.clear();
    for (const auto [route, part] : uses)
      proportions.emplace_back(route, std::lround(std::log(part / uses[0].part) * 1e6));
    int& kept = tightest.try_emplace(proportions, resource).first->second;
    if (uses[0].part > users.of(kept)[0].part) kept = resource;
  }
  std::vector<int> resources;
  resources.reserve(tightest.size());
  for (const auto& [key, resource] : tightest) resources.push_back(resource);
  return resources;
}

// A resource can be as full as another only if its parts add up to as much, so the fullest are looked at first.
void drop_dominated(std::vector<int>& resources, const UsersByResource& users) {
  std::vector<std::pair<double, int>> by_sum;
  by_sum.reserve(resources.size());
  for (const int resource : resources) {
    by_sum.emplace_back(0, resource);
    for (const RouteUse& use : users.of(resource)) by_sum.back().first -= use.part;
  }
  std::ranges::sort(by_sum);
  std::vector<int> kept;
  for (const auto& each : by_sum) {
    const auto dominates = [&](int other) { return is_always_as_full(users.of(other), users.of(each.second)); };
    if (std::ranges::none_of(std::span(kept).first(std::min(kept.size(), kMostComparedResources)), dominates))
      kept.push_back(each.second);
  }
  std::ranges::sort(kept);
  std::erase_if(resources, [&](int resource) { return !std::ranges::binary_search(kept, resource); });
}

}  // namespace

void merge_resources(ActivityGraph& graph) {
  const UsersByResource users(graph);
  std::vector<bool> reserved(graph.capacities.size());
  for (auto& reservation : graph.reservations) {
    std::erase_if(reservation, [&](const Share& share) { return users.of(share.resource).empty(); });
    for (const Share& share : reservation) reserved[share.resource] = true;
  }
  std::vector<int> kept = tightest_resources(users, lower_top_rates(graph, users), reserved);
  drop_dominated(kept, users);
  for (int resource = 0; resource < std::ssize(reserved); ++resource) {
    if (reserved[resource]) kept.push_back(resource);
  }

  // Each resource that is kept gets a new number, and a capacity of 1.
  graph.routes = std::vector<std::vector<Share>>(graph.routes.size());
  std::vector<int> number_of(graph.capacities.size());
  for (int number = 0; number < std::ssize(kept); ++number) {
    number_of[kept[number]] = number;
    for (const auto [route, part] : users.of(kept[number])) graph.routes[route].push_back({number, part});
  }
  for (auto& reservation : graph.reservations) {
    for (Share& share : reservation)
      share = {number_of[share.resource], share.weight / graph.capacities[share.resource]};
  }
  graph.capacities.assign(kept.size(), 1);
}

}  // namespace ringcast
