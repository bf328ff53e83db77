// What the engine replays: a graph of activities that share resources.
#pragma once

#include <optional>
#include <vector>

#include "sim/core/units.h"

namespace ringcast {

// A resource, and how much of it: per unit of an activity's amount, or as a reservation.
struct Share {
  int resource = 0;
  double weight = 1;

  auto operator<=>(const Share&) const = default;
};

struct ActivityGraph {
  // Activities that run at once get equal rates on a full resource (max-min fairness).
  struct Track {
    int route = 0;
    double top_rate = 1;  // in units a second, for all that is on the track at once

    auto operator<=>(const Track&) const = default;
  };
  // Waits `delay`, then moves `amount` over its track, if it has one.
  struct Activity {
    std::optional<int> track;
    double amount = 0;
    Duration delay;
    std::optional<int> reserves;  // from the start of the delay
    std::optional<int> releases;  // at the end

    bool moves() const { return track && amount > 0; }
    auto operator<=>(const Activity&) const = default;
  };
  // `after` may start `lag` after `before` has ended.
  struct Edge {
    int before = 0;
    int after = 0;
    Duration lag;

    auto operator<=>(const Edge&) const = default;
  };

  std::vector<double> capacities;                // by resource, in units a second
  std::vector<std::vector<Share>> routes;        // the resources that a track loads
  std::vector<std::vector<Share>> reservations;  // capacity taken away from the others
  std::vector<Track> tracks;
  std::vector<Activity> activities;
  std::vector<Edge> edges;

  auto operator<=>(const ActivityGraph&) const = default;

  int add_resource(double capacity) { return append(capacities, capacity); }
  int add_route(std::vector<Share> shares) { return append(routes, std::move(shares)); }
  int add_reservation(std::vector<Share> shares) { return append(reservations, std::move(shares)); }
  int add(const Track& track) { return append(tracks, track); }
  int add(const Activity& activity) { return append(activities, activity); }
  // With a route of its own.
  int add_track(std::vector<Share> shares, double top_rate = 1) {
    return add(Track{add_route(std::move(shares)), top_rate});
  }

 private:
  template <class Value>
  static int append(std::vector<Value>& values, Value value) {
    values.push_back(std::move(value));
    return static_cast<int>(values.size()) - 1;
  }
};

struct ReplaySettings {
  Duration resolution;        // events closer than this are one
  bool all_as_flows = false;  // even activities that compete for nothing
};

struct Interval {
  Duration start, end;
};

// Reservations never take quite all of a resource, so that its other users still finish.
inline constexpr double kLeastUnreserved = 0.01;

}  // namespace ringcast
