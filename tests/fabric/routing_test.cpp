// Flows between switches, each timed by hand.
#include <rapidcheck.h>

#include <set>

#include "sim/collective/algorithms/choice.h"
#include "sim/predict/collective_plan.h"
#include "sim/predict/network_advice.h"
#include "tests/fabric/fabric_support.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

using enum Collective;
using ::testing::ElementsAre;

// Each of two leaves has two hosts and a cable to each of two spines. In this order two flows cross each way.
const std::string kTwoSpines = "fat-tree,nodes_per_leaf=2,spines=2", kInTurns = "node0,node2,node1,node3";

TEST(WhatDoTwoFlowsOnOneUplinkTake, TwiceAsLongInThreeHashingsOfFour) {
  // A pair of flows picks the same spine half the time, and there is a pair each way. So 3/4 of the hashings take 2 s
  // and the others 1 s: 1.75 s on average.
  const std::string ecmp = kTwoSpines + ",routing=ecmp";
  std::map<long, int> times;
  for (int seed = 0; seed < 200; ++seed)
    ++times[std::lround(1000 * send_seconds(small_hosts(fmt::format("{},hashings=1,seed={}", ecmp, seed), kInTurns)))];
  EXPECT_EQ(times.size(), 2U);
  EXPECT_NEAR(times[2000], 150, 20);
  EXPECT_NEAR(times[1000], 50, 20);
  const CollectiveResult mean =
      predict_one(*ideal_system(small_hosts(ecmp + ",hashings=4096", kInTurns)), sendrecv, bytes(50e9));
  EXPECT_NEAR(mean.time.value, 1.75, 0.02);
  EXPECT_LT(mean.time.value * mean.trust.low(), 1.001);
  EXPECT_GT(mean.time.value * mean.trust.high(), 2);
  EXPECT_EQ(mean.links[0].over_even, 2);
  EXPECT_NEAR(send_seconds(small_hosts(kTwoSpines, kInTurns)), 1, 1e-3);
  EXPECT_NEAR(send_seconds(small_hosts(ecmp, "node[0-3]")), 1, 1e-3);
}

TEST(WhatDoTwoFlowsOnOneUplinkTake, LessWithMoreQueuePairs) {
  // Four half flows each way: the fuller spine has 2, 3 or 4 with chances 6, 8 and 2 in 16. The worse of the two ways
  // has them with chances 36, 160 and 60 in 256, so it takes (36 x 1 + 160 x 1.5 + 60 x 2) / 256 = 1.547 s.
  SystemOptions options = small_hosts(kTwoSpines + ",routing=ecmp,hashings=4096", kInTurns);
  options.env.emplace_back("NCCL_IB_QPS_PER_CONNECTION=2");
  EXPECT_NEAR(send_seconds(options), 1.547, 0.02);
}

TEST(WhatDoesASpineGoingDownCost, ItsShareOfTheUplinks) {
  // Four flows cross each way over four spines of 50 GB/s. Three spines take 4/3 s, and three and a half 8/7 s.
  const std::string network = "fat-tree,nodes_per_leaf=4,spines=4",
                    hosts = "node0,node4,node1,node5,node2,node6,node3,node7";
  for (const auto& [what_if, seconds] :
       std::vector<std::pair<std::string, double>>{{"spine1.state=down", 4.0 / 3},
                                                   {"spine[0-2].state=down", 4},
                                                   {"spine1.bandwidth=50%", 8.0 / 7},
                                                   {"leaf1:6.state=down", 4.0 / 3},
                                                   {"spine3:1.bandwidth=200Gb/s", 8.0 / 7},
                                                   {"leaf0-spine2.state=down", 4.0 / 3},
                                                   {"leaf0.bandwidth=100GB/s", 2},
                                                   {"node5/uplink.bandwidth=50%", 2},
                                                   {"spine.bandwidth=25%", 4}})
    EXPECT_NEAR(send_seconds(small_hosts(network, hosts, {what_if})), seconds, 1e-3) << what_if;
  // Only the two spines that both leaves still reach are of use.
  EXPECT_NEAR(send_seconds(small_hosts(network, hosts, {"leaf0-spine0.state=down", "leaf1-spine1.state=down"})), 2,
              1e-3);
  EXPECT_NEAR(send_seconds(small_hosts(network + ",routing=ecmp", hosts, {"spine[1-3].state=down"})), 4, 1e-3);
  EXPECT_NEAR(send_seconds(small_hosts(network + ",background=75%", hosts)), 4, 1e-3);
}

TEST(WhatDoesASpineGoingDownCost, InOnePodItsWholePlane) {
  // Two pods of one leaf, with four planes. Flows between them can use only the three planes that both still have.
  const std::string network = "fat-tree,tiers=3,nodes_per_leaf=4,nodes_per_pod=4,spines=4",
                    hosts = "node0,node4,node1,node5,node2,node6,node3,node7";
  for (const char* what_if : {"spine5.state=down", "core2.state=down"})
    EXPECT_NEAR(send_seconds(small_hosts(network, hosts, {what_if})), 4.0 / 3, 1e-3) << what_if;
}

TEST(WhatDoesALeafGoingDownCost, ItsRailOrItsHosts) {
  // Two nodes send 2 x 15/16 x 64 GB to each other, over four NICs of 50 GB/s where four rails are down: 600 ms.
  SystemOptions options{.topology = "h100-8",
                        .nodes = "2",
                        .network = "rail",
                        .env = {"NCCL_ALGO=Ring", "NCCL_PROTO=Simple"},
                        .set = {"leaf[1,3,5,7].state=down"}};
  EXPECT_NEAR(ideal_us(options, all_reduce, 64e9), 600'000, 6000);
  EXPECT_THAT(error_of([] { send_seconds(small_hosts(kTwoSpines, kInTurns, {"leaf1.state=down"})); }),
              HasSubstr("leaves node[2-3] with no path"));
  EXPECT_THAT(error_of([] { send_seconds(small_hosts(kTwoSpines, kInTurns, {"spine.state=down"})); }),
              HasSubstr("node0 has no path to node2: no working switches join leaf0 and leaf1"));
  EXPECT_THAT(error_of([] { send_seconds(small_hosts(kTwoSpines, kInTurns, {"spine7.state=down"})); }),
              HasSubstr("whose switches are leaf[0-1],spine[0-1]"));
}

TEST(WhatDoesARingOfSwitchesTake, BothWaysRoundShareAFlow) {
  // Four leaves in a ring, with a cable of 25 GB/s between neighbours. Opposite hosts have two ways, and neighbours
  // one.
  std::vector<MadeCable> cables;
  for (int leaf = 0; leaf < 4; ++leaf) {
    cables.push_back({{fmt::format("h{} mlx5_0", leaf)}, on_switch(fmt::format("l{}", leaf), 1)});
    cables.push_back({on_switch(fmt::format("l{}", leaf), 2), on_switch(fmt::format("l{}", (leaf + 1) % 4), 3), 2});
  }
  const std::string file = scratch_file("ring.txt", ib_text(cables, IbTool::records));
  EXPECT_NEAR(send_seconds(small_hosts(file, "h0,h2")), 1, 1e-3);
  EXPECT_NEAR(send_seconds(small_hosts(file, "h0,h1")), 2, 1e-3);
  EXPECT_NEAR(send_seconds(small_hosts(file + ",routing=ecmp", "h0,h2")), 2, 1e-3);
}

// Faults on cables, which make the fabric irregular.
SystemOptions random_fabric() {
  SystemOptions options{
      .topology = mesh_file(2, 2),
      .nodes = std::to_string(*rc::gen::inRange(3, 14)),
      .network = *rc::gen::element<std::string>("fat-tree", "rail") +
                 ",hosts=16,nodes_per_leaf=4,spines=2,oversubscription=2" +
                 *rc::gen::element<std::string>("", ",tiers=3,nodes_per_pod=8,core_oversubscription=2"),
      .placement = fmt::format("random:{}", *rc::gen::inRange(0, 1000))};
  for (int fault = *rc::gen::inRange(0, 4); fault > 0; --fault)
    options.set.push_back(fmt::format("spine{}:{}.bandwidth=30%", *rc::gen::inRange(0, 2), *rc::gen::inRange(1, 5)));
  return options;
}

TEST(DoesSymmetryChangeAnAllToAll, NotOnAnyFabric) {
  EXPECT_TRUE(rc::check([] {
    const System system(random_fabric());
    const Communicator communicator = system.communicator();
    const HopCosts costs(communicator, system.hardware());
    const int ranks = communicator.size();
    Call call{alltoall, mib(16) * ranks};
    const auto loads_of = [&] {
      LinkLoads loads(costs.hardware);
      std::map<int, double> all;
      for (const FoldedPhase& phase :
           plan_collective(costs, call, choose_as_library(communicator, {alltoall, call.size}), loads).phases) {
        for (const Stream& stream : phase.streams) {
          for (const Load& load : stream.loads) all[load.link] += load.bytes;
        }
      }
      return all;
    };
    std::map<int, double> folded = loads_of();
    call.uneven.assign(ranks, std::vector(ranks, mib(16)));
    for (const auto& [link, carried] : loads_of()) RC_ASSERT(std::abs(folded[link] / carried - 1) < 1e-9);
  }));
}

TEST(IsCountingLoadsEnoughForEcmp, SimgridAgreesOnEveryChunk) {
  for (const Collective collective : {sendrecv, all_reduce, alltoall, broadcast}) {
    for (int seed = 0; seed < 3; ++seed) {
      const auto system = ideal_system(
          {.topology = mesh_file(1, 1),
           .nodes = "8",
           .network = fmt::format("fat-tree,nodes_per_leaf=4,oversubscription=2,routing=ecmp,hashings=1,seed={}", seed),
           .env = {"NCCL_ALGO=Ring", "NCCL_PROTO=Simple", "NCCL_IB_QPS_PER_CONNECTION=2"},
           .set = {"nic.bandwidth=8Gb/s"},
           .placement = "random:1"});
      const CollectiveResult by_chunk = predict_one(*system, collective, mib(256), Detail::chunk);
      EXPECT_EQ(by_chunk.engine, Engine::simgrid);
      EXPECT_NEAR(predict_one(*system, collective, mib(256)).time / by_chunk.time, 1, 0.05)
          << name_of(collective) << " " << seed;
    }
  }
}

TEST(DoesAStepObeyEcmp, ItsCallsTakeTheirMean) {
  SystemOptions options =
      small_hosts(kTwoSpines + ",oversubscription=1,routing=ecmp,hashings=512", kInTurns, {"nic.bandwidth=8Gb/s"});
  const CollectiveResult alone = predict_one(System(options), sendrecv, gib(1));
  const StepResult step = ops_on(options, R"([{"collective": {"kind": "sendrecv", "size": "1G"}}])");
  EXPECT_NEAR(step.time / alone.time, 1, 1e-3);
  EXPECT_GT(alone.hashings.above, 0.1);
  EXPECT_NEAR(step.trust.high(), alone.trust.high(), 0.01);  // with the spread of the hashings
}

TEST(WhatWouldAJobGain, ByOrderQueuePairsOrAdaptiveRouting) {
  const auto system = ideal_system(small_hosts(kTwoSpines + ",routing=ecmp", kInTurns));
  const CollectiveResult result = predict_one(*system, sendrecv, bytes(50e9));
  ASSERT_EQ(result.advice.size(), 3U);
  EXPECT_NEAR(result.advice[0].time.value, 1, 1e-3);
  // Of eight quarter flows the fuller spine has 4 to 8 with chances 70, 112, 56, 16 and 2 in 256. The worse of two ways
  // then has 5.59 on average.
  EXPECT_EQ(result.advice[1].queue_pairs, 4);
  EXPECT_NEAR(result.advice[1].time.value, 5.59 / 4, 0.04);
  EXPECT_NEAR(result.advice[2].time.value, 1, 1e-3);
  EXPECT_THAT(hosts_by_leaf(*system), ElementsAre("node0", "node1", "node2", "node3"));
  EXPECT_TRUE(predict_one(System(small_hosts(kTwoSpines, "node[0-3]")), sendrecv, gib(1)).advice.empty());
}

}  // namespace
}  // namespace ringcast::test
