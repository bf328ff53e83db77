#include <rapidcheck.h>

#include <random>

#include "sim/engine/activities.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

using Activity = ActivityGraph::Activity;
using Track = ActivityGraph::Track;

// Max-min fairness by progressive filling: all rates rise together, and a flow stops rising when something is full.
std::vector<double> fair_rates(const ActivityGraph& graph, std::vector<bool> rising) {
  std::vector<double> rates(rising.size()), left = graph.capacities;
  while (std::count(rising.begin(), rising.end(), true) > 0) {
    std::vector<double> weights(left.size());
    double step = 1e300;
    for (std::size_t i = 0; i < rates.size(); ++i) {
      if (!rising[i]) continue;
      step = std::min(step, graph.tracks[i].top_rate - rates[i]);
      for (const Share& share : graph.tracks[i].shares) weights[share.resource] += share.weight;
    }
    for (std::size_t r = 0; r < left.size(); ++r) step = weights[r] > 0 ? std::min(step, left[r] / weights[r]) : step;
    for (std::size_t r = 0; r < left.size(); ++r) left[r] -= step * weights[r];
    for (std::size_t i = 0; i < rates.size(); ++i) {
      if (!rising[i]) continue;
      rates[i] += step;
      rising[i] = rates[i] < graph.tracks[i].top_rate - 1e-9;
      for (const Share& share : graph.tracks[i].shares) rising[i] = rising[i] && left[share.resource] > 1e-9;
    }
  }
  return rates;
}

// For activities that all start at once, activity i on track i.
std::vector<double> reference_ends(const ActivityGraph& graph) {
  std::vector<double> ends(graph.activities.size()), remaining;
  remaining.reserve(ends.size());
  for (const Activity& activity : graph.activities) remaining.push_back(activity.amount);
  std::vector<bool> running(ends.size(), true);
  for (double now = 0; std::count(running.begin(), running.end(), true) > 0;) {
    const std::vector<double> rates = fair_rates(graph, running);
    double step = 1e300;
    for (std::size_t i = 0; i < ends.size(); ++i) step = running[i] ? std::min(step, remaining[i] / rates[i]) : step;
    now += step;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (!running[i]) continue;
      ends[i] = now;
      running[i] = (remaining[i] -= rates[i] * step) > 1e-9;
    }
  }
  return ends;
}

}  // namespace

TEST(HowAreResourcesShared, AsAMaxMinReferenceSays) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    std::mt19937 random(seed);
    ActivityGraph graph;
    for (int resource = 0; resource < 5; ++resource) graph.add_resource(10 + random() % 90);
    for (int flow = 0; flow < 8; ++flow) {
      Track track{.top_rate = 1.0 + random() % 40};
      for (auto uses = random() % 4; uses > 0; --uses)
        track.shares.push_back({static_cast<int>(random() % 5), 1.0 + random() % 8});
      graph.add(Activity{graph.add(track), 1.0 + random() % 100});
    }
    const std::vector<Interval> times = replay(graph);
    const std::vector<double> expected = reference_ends(graph);
    for (std::size_t i = 0; i < times.size(); ++i) RC_ASSERT(std::abs(times[i].end.value / expected[i] - 1) < 1e-6);
  }));
}

TEST(WhenDoesAnActivityRun, AfterItsEdgesLagsAndDelay) {
  // A takes 10 / 5 = 2 s. B may start 1 s later, waits 0.5 s, and takes 20 / 5 = 4 s.
  ActivityGraph graph;
  const int track = graph.add(Track{{{graph.add_resource(5)}}, 100});
  graph.edges.push_back({graph.add(Activity{track, 10}), graph.add(Activity{track, 20, seconds(0.5)}), seconds(1)});
  const std::vector<Interval> times = replay(graph);
  EXPECT_NEAR(times[1].start.value, 3, 1e-9);
  EXPECT_NEAR(times[1].end.value, 7.5, 1e-9);
  EXPECT_EQ(replay(graph)[1].end, times[1].end);
}

TEST(WhenDoesAnActivityRun, SlowerWhileAReservationLasts) {
  // For 2 s, 6 of 10 are reserved, so 8 units are done. The other 22 take 2.2 s.
  ActivityGraph graph;
  const int resource = graph.add_resource(10);
  graph.reservations.push_back({{resource, 6}});
  graph.add(Activity{graph.add(Track{{{resource}}, 100}), 30});
  graph.add(Activity{.delay = seconds(2), .reservation = 0});
  EXPECT_NEAR(replay(graph)[0].end.value, 4.2, 1e-9);
}

TEST(WhenDoesAnActivityRun, NeverInACycle) {
  ActivityGraph graph;
  graph.activities.resize(2);
  graph.edges = {{0, 1}, {1, 0}};
  EXPECT_THROW(replay(graph), std::runtime_error);
}

}  // namespace ringcast::test
