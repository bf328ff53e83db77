#include "sim/engine/platform.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

namespace ringcast {
namespace {

// Weights that are not in a small whole ratio are rounded down to this many parts of the heaviest.
constexpr int kWeightParts = 256;

struct User {
  int track = 0;
  double weight = 0;
};

// The users of every resource, in order of track, each once.
class UsersByResource {
 public:
  explicit UsersByResource(const ActivityGraph& graph) : begin_(graph.capacities.size() + 1) {
    for (const auto& track : graph.tracks) {
      for (const Share& share : track.shares) ++begin_[share.resource + 1];
    }
    for (std::size_t i = 1; i < begin_.size(); ++i) begin_[i] += begin_[i - 1];
    end_ = begin_;
    users_.resize(begin_.back());
    for (int track = 0; track < static_cast<int>(graph.tracks.size()); ++track) {
      for (const Share& share : graph.tracks[track].shares) {
        std::size_t& end = end_[share.resource];
        if (share.weight <= 0) continue;
        if (end == begin_[share.resource] || users_[end - 1].track != track) users_[end++] = {track, 0};
        users_[end - 1].weight += share.weight;
      }
    }
  }

  std::span<const User> of(std::size_t resource) const {
    return {users_.data() + begin_[resource], users_.data() + end_[resource]};
  }

 private:
  std::vector<std::size_t> begin_, end_;
  std::vector<User> users_;
};

double heaviest(std::span<const User> users) {
  double most = 0;
  for (const User& user : users) most = std::max(most, user.weight);
  return most;
}

int parts_for(std::span<const User> users, double most) {
  for (int parts = 1; parts < kWeightParts; ++parts) {
    const auto is_whole = [&](const User& user) {
      return std::abs(std::remainder(user.weight / most * parts, 1)) < 1e-6;
    };
    if (std::all_of(users.begin(), users.end(), is_whole)) return parts;
  }
  return kWeightParts;
}

int add_shared_link(Platform& platform, std::span<const User> users, double capacity) {
  const double most = heaviest(users);
  const double scale = parts_for(users, most) / most;
  const int link = static_cast<int>(platform.links.size());
  platform.links.push_back({capacity * scale, scale});
  for (const User& user : users) {
    auto& route = platform.routes[user.track];
    route.insert(route.end(), static_cast<std::size_t>(user.weight * scale + 1e-6), link);
  }
  return link;
}

}  // namespace

Platform build_platform(const ActivityGraph& graph) {
  Platform platform;
  for (const auto& track : graph.tracks) {
    platform.routes.push_back({static_cast<int>(platform.links.size())});
    platform.links.push_back({track.top_rate});
  }
  std::vector<bool> reserved(graph.capacities.size());
  for (const auto& reservation : graph.reservations) {
    for (const Share& share : reservation) reserved[share.resource] = true;
  }
  platform.reserved_link.resize(graph.capacities.size());

  const UsersByResource all(graph);
  std::map<std::vector<std::pair<int, long>>, std::size_t> tightest;
  std::vector<std::pair<int, long>> proportions;
  for (std::size_t resource = 0; resource < graph.capacities.size(); ++resource) {
    const auto users = all.of(resource);
    if (users.empty()) continue;
    if (reserved[resource]) {
      platform.reserved_link[resource] = add_shared_link(platform, users, graph.capacities[resource]);
      continue;
    }
    const double most = heaviest(users);
    double demand = 0;
    proportions.clear();
    for (const User& user : users) {
      demand += user.weight * graph.tracks[user.track].top_rate;
      proportions.emplace_back(user.track, std::lround(user.weight / most * 1e6));
      // Rounding a weight down must not let a track outrun this resource by itself.
      double& cap = platform.links[user.track].capacity;
      cap = std::min(cap, graph.capacities[resource] / user.weight);
    }
    if (demand < graph.capacities[resource] * (1 - 1e-9)) continue;  // it can never be full
    std::size_t& kept = tightest.try_emplace(proportions, resource).first->second;
    if (graph.capacities[resource] / most < graph.capacities[kept] / heaviest(all.of(kept))) kept = resource;
  }
  for (const auto& [key, resource] : tightest) add_shared_link(platform, all.of(resource), graph.capacities[resource]);
  return platform;
}

}  // namespace ringcast
