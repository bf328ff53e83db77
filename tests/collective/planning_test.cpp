#include <map>

#include "sim/collective/algorithms/choice.h"
#include "sim/collective/algorithms/parts.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

std::string pick(const SystemOptions& options, Collective collective, Bytes size) {
  const System system(options);
  const Choice choice =
      choose_as_library(system.communicator(), {.collective = collective, .size = size, .launch = system.launch});
  return fmt::format("{} {} {}", name_of(choice.algorithm), name_of(choice.protocol), choice.channels);
}

std::string pick(const SystemOptions& options, Bytes size) { return pick(options, Collective::all_reduce, size); }

Bandwidth ring_bandwidth(const SystemOptions& options) { return System(options).communicator().planned; }

}  // namespace

TEST(HowMuchDoTheRingsCarry, EveryLinkOfAMeshOnce) {
  // N GPUs have N - 1 links of 48 GB/s each; two nodes add a NIC that PCIe holds to 48.
  for (int gpus = 2; gpus <= 8; ++gpus) {
    EXPECT_NEAR(ring_bandwidth({.topology = "mi300x-8", .gpus = std::to_string(gpus)}).gb_per_s(), 48 * (gpus - 1),
                1e-6)
        << gpus;
  }
  EXPECT_EQ(ring_bandwidth({.topology = "mi300x-8", .nodes = "2"}), gb_per_s(8 * 48));
  EXPECT_EQ(ring_bandwidth({.topology = "mi300x-8", .set = {"gpu0-gpu1.state=down"}}), gb_per_s(6 * 48));
  EXPECT_EQ(ring_bandwidth({.topology = "mi300x-8", .nodes = "2", .set = {"nic.count=4"}}), gb_per_s(4 * 48));
}

TEST(HowMuchDoTheRingsCarry, TwoUplinksBetweenHives) {
  EXPECT_EQ(ring_bandwidth({.topology = "gigaio-16"}), gb_per_s(2 * 24));
}

TEST(HowMuchDoTheRingsCarry, WhatAGraphDumpSays) {
  const auto dump = scratch_file("graph.xml",
                                 "<graphs version='1'><graph id='0' speedintra='24'><channel><gpu dev='0'/><gpu "
                                 "dev='0x2'/><gpu dev='1'/></channel></graph></graphs>")
                        .string();
  const System system({.topology = "mi300x-8", .gpus = "3", .graph = dump});
  EXPECT_EQ(system.communicator().types[0]->rings.rings.at(0).order, (std::vector{0, 2, 1}));
  EXPECT_EQ(system.communicator().planned, gb_per_s(24));
  EXPECT_THAT(error_of([&] { ring_bandwidth({.topology = "mi300x-8", .graph = dump}); }),
              HasSubstr("graph.xml:1: this channel must visit each of the 8 GPUs"));
}

TEST(WhatShapeAreTheTrees, EachNodeForwardsInAtMostOne) {
  for (const int nodes : {2, 6, 16, 70}) {
    std::map<int, int> trees_with_children;
    for (const int which : {0, 1}) {
      std::map<int, int> children;
      for (const auto& [child, parent] : binary_tree(nodes, which)) EXPECT_LE(++children[parent], 2);
      EXPECT_EQ(binary_tree(nodes, which).size(), nodes - 1U);
      for (const auto& [parent, count] : children) EXPECT_EQ(++trees_with_children[parent], 1) << nodes;
    }
  }
}

// The expected picks are RCCL 2.28's own, computed by its planning code.
TEST(WhatDoesRcclPick, OnMi300x) {
  const SystemOptions one{.topology = "mi300x-8", .library = "rccl-2.28"};
  EXPECT_EQ(pick(one, kib(256)), "ring ll 16");
  EXPECT_EQ(pick(one, kib(512)), "ring simple 32");
  EXPECT_EQ(pick(one, gib(1)), "ring simple 56");
  EXPECT_EQ(pick(one, Collective::all_gather, mib(4)), "direct simple 64");
  EXPECT_EQ(pick(one, Collective::reduce_scatter, mib(2)), "ring ll 56");
  const SystemOptions four{.topology = "mi300x-8", .nodes = "4", .library = "rccl-2.28"};
  EXPECT_EQ(pick(four, kib(512)), "tree ll 64");
  EXPECT_EQ(pick(four, mib(16)), "tree ll128 64");
  EXPECT_EQ(pick(four, mib(512)), "tree simple 64");
  EXPECT_EQ(pick(four, gib(1)), "ring simple 64");
}

TEST(WhatDoesRcclPick, MscclWhereTheVersionAndLaunchAllow) {
  EXPECT_EQ(pick({.topology = "mi300x-8", .library = "rccl-2.22"}, kib(1)), "all_pairs ll 64");
  EXPECT_EQ(pick({.topology = "mi300x-8", .library = "rccl-2.22"}, bytes(512)), "ring ll 1");
  EXPECT_EQ(pick({.topology = "mi300x-8", .library = "rccl-2.22"}, mib(16)), "all_pairs simple 64");
  EXPECT_EQ(pick({.topology = "mi300x-8", .launch = "graph", .library = "rccl-2.22"}, mib(1)), "all_pairs ll 64");
  EXPECT_EQ(pick({.topology = "mi300x-8", .library = "rccl-2.22", .env = {"RCCL_MSCCL_ENABLE=0"}}, mib(16)),
            "ring simple 56");
}

TEST(WhatDoesNcclPick, NvlsUnlessItIsOff) {
  EXPECT_EQ(pick({.topology = "h100-8"}, gib(1)), "nvls simple 16");
  EXPECT_EQ(pick({.topology = "h100-8", .env = {"NCCL_NVLS_ENABLE=0"}}, gib(1)), "ring simple 24");
  EXPECT_EQ(pick({.topology = "h100-8", .nodes = "2"}, gib(1)), "nvls_tree simple 16");
}

TEST(WhatDoesNcclPick, NvlsOnlyForTypesThatTheSwitchAdds) {
  const System system({.topology = "h100-8"});
  using enum DataType;
  for (const DataType type : {fp64, fp32, fp16, bf16, int32, int64, fp8, int8}) {
    const Call call{.collective = Collective::all_reduce, .size = gib(1), .type = type};
    EXPECT_EQ(choose_as_library(system.communicator(), call).algorithm,
              size_of(type) == bytes(1) ? Algorithm::ring : Algorithm::nvls);
  }
}

// On 64 nodes, NCCL estimates 8 + 6 x 4 + 64 x 2.8 = 211 us for PAT, and over 800 us for a ring with Simple.
TEST(WhatDoesNcclPick, PatFromTheVersionThatHasItWithOneGpuANode) {
  const auto algorithm = [](const char* library, const char* gpus) {
    return pick({.topology = "h100-8", .nodes = "64", .gpus = gpus, .library = library}, Collective::all_gather, mib(4))
        .substr(0, 4);
  };
  EXPECT_EQ(algorithm("nccl-2.23", "1"), "pat ");
  EXPECT_EQ(algorithm("nccl-2.22", "1"), "ring");
  EXPECT_EQ(algorithm("nccl-2.23", "2"), "ring");
}

TEST(AreVariablesObeyed, ListsScopesAndChannels) {
  const auto with = [](std::vector<std::string> env) {
    return SystemOptions{.topology = "mi300x-8", .nodes = "2", .env = std::move(env)};
  };
  EXPECT_EQ(pick(with({"NCCL_ALGO=^Ring", "NCCL_PROTO=simple"}), gib(1)), "tree simple 64");
  EXPECT_EQ(pick(with({"NCCL_PROTO=Simple;allreduce:LL", "NCCL_ALGO=Ring", "NCCL_MAX_NCHANNELS=8"}), gib(1)),
            "ring ll 8");
  EXPECT_EQ(pick(with({"NCCL_ALGO=Tree"}), Collective::all_gather, gib(8)), "ring simple 64");
  EXPECT_EQ(pick(with({"RCCL_OVERRIDE_PROTO=LL128"}), gib(8)), "ring ll128 64");
  EXPECT_EQ(pick({.topology = "mi300x-8", .env = {"NCCL_MIN_NCHANNELS=112"}}, gib(1)), "ring simple 112");
  EXPECT_THAT(System(with({"NCCL_IB_TC=41"})).warnings.at(0), HasSubstr("NCCL_IB_TC is not modelled"));
  EXPECT_THAT(error_of([&] { pick(with({"NCCL_ALGO=Rign"}), gib(1)); }), HasSubstr("did you mean 'ring'"));
  EXPECT_THAT(error_of([&] { pick(with({"NCCL_ALGO=NVLS"}), gib(1)); }), HasSubstr("allow nothing"));
}

TEST(AreVariablesObeyed, TheLimitsOnChannels) {
  const auto on_h100 = [](const std::vector<std::string>& env, Bytes size = gib(1)) {
    return pick({.topology = "h100-8", .env = env}, size);
  };
  const std::string ring = "NCCL_ALGO=Ring", simple = "NCCL_PROTO=Simple";
  EXPECT_EQ(on_h100({ring, simple, "NCCL_MIN_NCHANNELS=16", "NCCL_MAX_NCHANNELS=4"}), "ring simple 16");
  EXPECT_EQ(on_h100({ring, simple, "NCCL_MIN_NCHANNELS=0"}), "ring simple 24");
  EXPECT_EQ(on_h100({ring, simple, "NCCL_MAX_CTAS=0", "NCCL_MAX_NRINGS=9999"}), "ring simple 24");
  EXPECT_EQ(on_h100({ring, simple, "NCCL_MAX_NRINGS=6"}), "ring simple 6");
  EXPECT_EQ(on_h100({ring, simple, "NCCL_MAX_NCHANNELS=4", "NCCL_MAX_NRINGS=6"}), "ring simple 4");
  EXPECT_EQ(on_h100({ring, simple, "NCCL_MIN_CTAS=32", "NCCL_MAX_CTAS=8"}), "ring simple 8");
  EXPECT_EQ(on_h100({"NCCL_ALGO=NVLS", "NCCL_MAX_NCHANNELS=4"}), "nvls simple 16");
  EXPECT_EQ(on_h100({"NCCL_ALGO=NVLS", "NCCL_NVLS_NCHANNELS=24"}), "nvls simple 24");
  EXPECT_EQ(on_h100({"NCCL_ALGO=NVLS", "NCCL_NVLS_NCHANNELS=24", "NCCL_MAX_CTAS=8"}), "nvls simple 8");
  // 128 KiB gives 512 threads 64 bytes each on four channels. Only RCCL keeps its minimum then.
  const std::vector<std::string> least{ring, simple, "NCCL_MIN_NCHANNELS=16"};
  EXPECT_EQ(on_h100(least, kib(128)), "ring simple 4");
  EXPECT_EQ(pick({.topology = "mi300x-8", .env = least}, kib(128)), "ring simple 16");
  // RCCL adds its own channels back after that limit.
  EXPECT_THAT(System({.topology = "mi300x-8", .env = {"NCCL_MAX_CTAS=8"}}).warnings.at(0),
              HasSubstr("no effect on RCCL"));
}

TEST(AreVariablesObeyed, TheListOfNics) {
  const auto with = [](const std::string& list) {
    return SystemOptions{.topology = "mi300x-8", .nodes = "2", .env = {"NCCL_IB_HCA=" + list}};
  };
  // Each NIC carries a ring of 48 GB/s.
  EXPECT_EQ(ring_bandwidth(with("ib0,ib4:1")), gb_per_s(2 * 48));
  EXPECT_EQ(ring_bandwidth(with("^=ib0,ib4,ib")), gb_per_s(6 * 48));
  EXPECT_EQ(System(with("ib")).library.variables, Variables{});
  for (const char* none : {"=ib", "^ib", "mlx5_0"}) {
    EXPECT_THAT(System(with(none)).warnings.at(0), HasSubstr("allows no port of mi300x-8"));
    EXPECT_EQ(ring_bandwidth(with(none)), gb_per_s(8 * 48));
  }
  const PortFilter by_start{.names = {"mlx5_1"}};
  EXPECT_TRUE(by_start.allows({.name = "mlx5_10"}));
  EXPECT_TRUE(by_start.allows({.name = "mlx5_0+mlx5_1"}));
}

TEST(AreVariablesObeyed, TheFirstTunerRuleThatMatches) {
  const auto tuner =
      scratch_file(
          "tuner.csv",
          "# ours\r\nallreduce,0,-1,tree,ll,4,4,-1\r\n\r\nAllReduce,1048576,1073741824,tree,simple,12,-1,16\r\n")
          .string();
  EXPECT_EQ(pick({.topology = "mi300x-8", .nodes = "2", .tuner = tuner}, gib(1)), "tree simple 12");
  EXPECT_EQ(pick({.topology = "mi300x-8", .nodes = "2", .tuner = tuner}, gib(2)), "ring simple 64");
}

// RCCL rates LL at 1.65 times its usual share for a broadcast within one gfx942 node, and LL128 at that share.
TEST(WhatDoesTheLibraryEstimate, ARuleForOneCollectiveHoldsForIt) {
  const System system({"mi300x-8"});
  std::map<Protocol, Duration> estimates;
  for (const Choice& choice :
       possible_choices(system.communicator(), {.collective = Collective::broadcast, .size = gib(8)})) {
    if (choice.algorithm == Algorithm::ring) estimates[choice.protocol] = choice.library_estimate.value();
  }
  EXPECT_NEAR(estimates.at(Protocol::ll128) / estimates.at(Protocol::ll), 1.65, 0.01);
}

TEST(WhatDoesAnOverrideChange, NoProgramThatLacksItsProtocol) {
  const System system({.topology = "mi300x-8", .env = {"RCCL_OVERRIDE_PROTO=LL128"}});
  EXPECT_EQ(predict_one(system, Collective::all_reduce, mib(1)).choice.algorithm, Algorithm::all_pairs);
  EXPECT_EQ(predict_one(system, Collective::all_reduce, gib(1)).choice.protocol, Protocol::ll128);
}

}  // namespace ringcast::test
