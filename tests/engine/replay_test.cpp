#include "sim/engine/replay.h"

#include <rapidcheck.h>

#include <map>
#include <random>

#include "tests/support/support.h"

namespace ringcast::test {
namespace {

using Activity = ActivityGraph::Activity;

// Max-min fairness by progressive filling: all rates rise together, and a flow stops rising when something is full.
std::vector<double> fair_rates(const ActivityGraph& graph, std::vector<bool> rising) {
  std::vector<double> rates(rising.size()), left = graph.capacities;
  while (std::count(rising.begin(), rising.end(), true) > 0) {
    std::vector<double> weights(left.size());
    double step = 1e300;
    for (std::size_t i = 0; i < rates.size(); ++i) {
      if (!rising[i]) continue;
      step = std::min(step, graph.tracks[i].top_rate - rates[i]);
      for (const Share& share : graph.routes[i]) weights[share.resource] += share.weight;
    }
    for (std::size_t r = 0; r < left.size(); ++r) step = weights[r] > 0 ? std::min(step, left[r] / weights[r]) : step;
    for (std::size_t r = 0; r < left.size(); ++r) left[r] -= step * weights[r];
    for (std::size_t i = 0; i < rates.size(); ++i) {
      if (!rising[i]) continue;
      rates[i] += step;
      rising[i] = rates[i] < graph.tracks[i].top_rate - 1e-9;
      for (const Share& share : graph.routes[i]) rising[i] = rising[i] && left[share.resource] > 1e-9;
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
      std::vector<Share> shares;
      for (auto uses = random() % 4; uses > 0; --uses)
        shares.push_back({static_cast<int>(random() % 5), 1.0 + random() % 8});
      graph.add(Activity{graph.add_track(shares, 1.0 + random() % 40), 1.0 + random() % 100});
    }
    const std::vector<Interval> times = replay(graph).times;
    const std::vector<double> expected = reference_ends(graph);
    for (std::size_t i = 0; i < times.size(); ++i) RC_ASSERT(std::abs(times[i].end.value / expected[i] - 1) < 1e-6);
  }));
}

TEST(HowAreResourcesShared, AtAnyScaleOfTime) {
  // Three flows of 1, 2 and 3 on a link of 1 end at 3, 5 and 6. A fourth, a million times smaller, follows.
  for (const double unit : {1e-9, 1.1, 777.7, 3.3e6}) {
    ActivityGraph graph;
    const int link = graph.add_resource(1 / unit);
    for (const double amount : {1.0, 2.0, 3.0, 1e-6}) graph.add(Activity{graph.add_track({{link}}, 1 / unit), amount});
    graph.edges.push_back({2, 3, seconds(unit / 3)});
    const Replay shared = replay(graph);
    EXPECT_EQ(shared.engine, Engine::simgrid);
    EXPECT_NEAR(shared.times[1].end.value / unit, 5, 1e-8);
    EXPECT_NEAR(shared.end().value / unit, 6 + 1.0 / 3 + 1e-6, 1e-8);
  }
}

// Random graphs with edges, delays and reservations, of which some compete for their resources and some do not.
TEST(WhenIsSimGridSkipped, OnlyWhereItGivesTheSameTimes) {
  std::map<Engine, int> used;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    ActivityGraph graph;
    for (int resource = 0; resource < 4; ++resource) graph.add_resource(20 + random() % 60);
    const int reservation = graph.add_reservation({{0, 15}});
    for (int id = 0; id < 6; ++id) {
      const int track = graph.add_track({{static_cast<int>(random() % 4), 1.0 + random() % 3}}, 1.0 + random() % 30);
      const auto held = random() % 4 == 0 ? std::optional(reservation) : std::nullopt;
      graph.add(Activity{track, 1.0 * (random() % 50), seconds(random() % 3), held, held});
      if (id > 0 && random() % 3 > 0)
        graph.edges.push_back({static_cast<int>(random() % id), id, seconds(random() % 2)});
    }
    const Replay chosen = replay(graph), shared = replay(graph, Engine::simgrid);
    ++used[chosen.engine];
    for (int id = 0; id < 6; ++id) EXPECT_NEAR(chosen.times[id].end.value, shared.times[id].end.value, 1e-6) << seed;
  }
  EXPECT_GT(used[Engine::sum], 40);
  EXPECT_GT(used[Engine::simgrid], 40);
}

TEST(WhenDoesAnActivityRun, AfterItsEdgesLagsAndDelay) {
  // A takes 10 / 5 = 2 s. B may start 1 s later, waits 0.5 s, and takes 20 / 5 = 4 s.
  ActivityGraph graph;
  const int track = graph.add_track({{graph.add_resource(5)}}, 100);
  graph.edges.push_back({graph.add(Activity{track, 10}), graph.add(Activity{track, 20, seconds(0.5)}), seconds(1)});
  EXPECT_EQ(replay(graph).engine, Engine::sum);
  for (const Engine engine : {Engine::sum, Engine::simgrid}) {
    const std::vector<Interval> times = replay(graph, engine).times;
    EXPECT_NEAR(times[1].start.value, 3, 1e-9);
    EXPECT_NEAR(times[1].end.value, 7.5, 1e-9);
    EXPECT_EQ(replay(graph, engine).end(), times[1].end);
  }
}

TEST(WhenDoesAnActivityRun, SlowerWhileAReservationLasts) {
  // For 2 s, 6 of 10 are reserved, so 8 units are done. The other 22 take 2.2 s.
  ActivityGraph graph;
  const int resource = graph.add_resource(10);
  const int reservation = graph.add_reservation({{resource, 6}});
  graph.add(Activity{graph.add_track({{resource}}, 100), 30});
  graph.edges.push_back({graph.add(Activity{.delay = seconds(1), .reserves = reservation}),
                         graph.add(Activity{.delay = seconds(1), .releases = reservation})});
  EXPECT_NEAR(replay(graph).end().value, 4.2, 1e-9);
}

TEST(WhenDoesAnActivityRun, NeverInACycle) {
  ActivityGraph graph;
  graph.activities.resize(2);
  graph.edges = {{0, 1}, {1, 0}};
  EXPECT_THROW(replay(graph), std::logic_error);
}

}  // namespace ringcast::test
