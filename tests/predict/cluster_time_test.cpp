// Clusters whose nodes, domains or rank order are not the plain ones, each timed by hand.
#include "sim/collective/algorithms/algorithms.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

using enum Collective;

SystemOptions on_rings(SystemOptions options) {
  options.env.insert(options.env.end(), {"NCCL_ALGO=Ring", "NCCL_PROTO=Simple"});
  return options;
}

TEST(WhatDoesAMixedClusterTake, AsLongAsItsNarrowestHostsNeed) {
  // Two MI300X hosts with eight 50 GB/s NICs, and two MI325X hosts with four. Every ring passes through every host, so
  // each of those four NICs sends a quarter of 2 x 31/32 x 64 GB: 620 ms.
  const SystemOptions mixed{.topology = "mi300x-8", .node_types = {"2-3=" + mesh_file(8, 4) + ",model=mi325x"}};
  const auto system = ideal_system(on_rings(mixed));
  const CollectiveResult result = predict_one(*system, all_reduce, bytes(64e9));
  EXPECT_NEAR(result.time.us(), 620'000, 620);
  EXPECT_THAT(to_string(result.limit), HasSubstr("node2/nic"));
  EXPECT_EQ(system->gpu(15).hbm_bandwidth, gb_per_s(5324.8));
  EXPECT_EQ(system->gpu(16).hbm_bandwidth, gb_per_s(6000));
  // With 1 GB from each rank to each, two ranks send to 24 others through one of those NICs: 960 ms.
  EXPECT_NEAR(ideal_us(mixed, alltoall, 32e9), 960'000, 960);
}

TEST(WhatDoesAMixedClusterTake, TheSameAsAPlainOneIfItsHostsAreTheSame) {
  for (const Collective collective : {all_reduce, broadcast, alltoall}) {
    const System plain({.topology = "h100-8", .nodes = "4"});
    const System twice({.topology = "h100-8", .node_types = {"1,3=h100-8"}});
    EXPECT_NEAR(predict_one(twice, collective, mib(64)).time / predict_one(plain, collective, mib(64)).time, 1, 1e-9);
  }
}

TEST(WhoseRulesPlanAMixedCluster, ThoseOfTheOldestGpuThatTakesPart) {
  const auto time = [](const SystemOptions& options) {
    return predict_one(System(options), all_reduce, gib(1)).time.value;
  };
  for (const auto& [newer, older] :
       {std::pair<std::string, std::string>("h100-8", "a100-8"), {"mi355x-8", "mi300x-8"}}) {
    EXPECT_EQ(time({.topology = newer, .node_types = {"1=" + older}, .ranks = "8-15"}), time({.topology = older}));
    EXPECT_EQ(time({.topology = older, .node_types = {"1=" + newer}, .ranks = "8-15"}), time({.topology = newer}));
    EXPECT_NEAR(time({.topology = newer, .node_types = {"1=" + older}}) /
                    time({.topology = older, .node_types = {"1=" + newer}}),
                1, 0.01);
  }
  const System mixed({.topology = "h100-8", .node_types = {"1=a100-8"}});
  EXPECT_EQ(mixed.model.name, "sm80");
  EXPECT_FALSE(runs(Algorithm::nvls_tree, mixed.communicator(), all_reduce));
  EXPECT_TRUE(runs(Algorithm::nvls, mixed.communicator({0, 1, 2, 3, 4, 5, 6, 7}), all_reduce));
}

TEST(HowIsANodeTypeTyped, WithAnyBlanksAndCase) {
  for (const char* text : {"1,3=a,b.xml,model=mi325x", " 1,3 = a,b.xml , Model = mi325x "})
    EXPECT_EQ(parse_node_type(text).text(), "1,3=a,b.xml,model=mi325x");
  EXPECT_EQ(parse_node_type("1,3=x=y.xml").topology, "x=y.xml");
  for (const char* text : {"", "a.xml", "=a.xml", "1=", "1=,model=sm90"})
    EXPECT_THAT(error_of([&] { parse_node_type(text); }), HasSubstr("is not a node type")) << text;
}

TEST(WhatDoesAScaleUpDomainTake, WhatItsLinksAllowWithoutTheNetwork) {
  // 32 GPUs on one switch, with 450 GB/s each: 2 x 31/32 x 72 GB take 310 ms, whatever the NICs do.
  SystemOptions options = on_rings({.topology = "h100-8", .nodes = "4", .scale_up = "4", .set = {"nic.bandwidth=1%"}});
  EXPECT_NEAR(ideal_us(options, all_reduce, 72e9), 310'000, 1000);
  // Between two domains of 16 GPUs, each rank sends 1 GB to 16 others through its NIC, at 50 GB/s: 320 ms.
  EXPECT_NEAR(ideal_us({.topology = "h100-8", .nodes = "4", .scale_up = "2"}, alltoall, 32e9), 320'000, 320);
}

TEST(DoesRankOrderCount, ByHowOftenARingLeavesALeaf) {
  // Two nodes on each leaf, whose uplink has 200 GB/s. In order, a ring of 2 x 31/32 x 64 GB goes up from each leaf
  // once: 620 ms. With the leaves' nodes in turns it goes up twice.
  SystemOptions options =
      on_rings({.topology = "mi300x-8", .nodes = "4", .network = "fat-tree,oversubscription=4,nodes_per_leaf=2"});
  for (const char* in_order : {"0-31", "8-15,0-7,24-31,16-23", "8-31,0-7"}) {
    options.ranks = in_order;
    EXPECT_NEAR(ideal_us(options, all_reduce, 64e9), 620'000, 620) << in_order;
  }
  for (const char* in_turns : {"0-7,16-23,8-15,24-31", "24-31,0-7,16-23,8-15"}) {
    options.ranks = in_turns;
    EXPECT_NEAR(ideal_us(options, all_reduce, 64e9), 1'240'000, 1240) << in_turns;
  }
}

TEST(WhatDoFewerNicsCarry, EachItsFullRate) {
  // Two nodes send 2 x 15/16 x 64 GB to each other, over NICs of 25 GB/s on the A100 and 50 GB/s on the others.
  for (const auto& [topology, rate] : {std::pair("a100-8", 25e9), {"h100-8", 50e9}, {"mi300x-8", 50e9}}) {
    for (const int nics : {1, 2, 4}) {
      const SystemOptions options{.topology = topology, .nodes = "2", .set = {fmt::format("nic.count={}", nics)}};
      EXPECT_NEAR(ideal_us(on_rings(options), all_reduce, 64e9) / (120e9 / rate / nics * 1e6), 1, 0.01)
          << topology << " with " << nics;
    }
  }
}

TEST(WhatDoesPatTake, ARoundForEachHalvingOfTheDistance) {
  // Eight ranks send 1, 2 and 4 blocks of 100 kB at 50 GB/s, 2 us a block, and each round waits 10 us for its hop.
  SystemOptions options{.topology = "h100-8", .nodes = "8", .gpus = "1", .env = {"NCCL_ALGO=PAT"}};
  EXPECT_NEAR(ideal_us(options, all_gather, 800e3), 5 + 7 * 2 + 3 * 10, 0.01);
  EXPECT_NEAR(ideal_us(options, reduce_scatter, 800e3), 5 + 7 * 2 + 3 * 10, 0.01);
  options.nodes = "9";
  EXPECT_NEAR(ideal_us(options, all_gather, 900e3), 5 + 8 * 2 + 4 * 10, 0.01);
}

}  // namespace
}  // namespace ringcast::test
