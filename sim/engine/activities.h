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
};

struct ActivityGraph {
  // The resources that an activity loads. Those running at once get equal rates on a full resource (max-min fairness).
  struct Track {
    std::vector<Share> shares;
    double top_rate = 1;  // in units a second, for all that is on the track at once
  };

  // Waits `delay`, then moves `amount` over its track, if it has one.
  struct Activity {
    std::optional<int> track;
    double amount = 0;
    Duration delay;
    std::optional<int> reservation;  // held from the start of the delay to the end
  };

  // `after` may start `lag` after `before` has ended.
  struct Edge {
    int before = 0;
    int after = 0;
    Duration lag;
  };

  std::vector<double> capacities;  // by resource, in units a second
  std::vector<Track> tracks;
  std::vector<std::vector<Share>> reservations;  // capacity taken away from the others
  std::vector<Activity> activities;
  std::vector<Edge> edges;

  int add_resource(double capacity) { return append(capacities, capacity); }
  int add(Track track) { return append(tracks, std::move(track)); }
  int add(const Activity& activity) { return append(activities, activity); }

 private:
  template <class Value>
  static int append(std::vector<Value>& values, Value value) {
    values.push_back(std::move(value));
    return static_cast<int>(values.size()) - 1;
  }
};

struct Interval {
  Duration start, end;
};

// When each activity ran. The graph must have no cycle. The same graph always gives the same digits.
std::vector<Interval> replay(const ActivityGraph& graph);

}  // namespace ringcast
