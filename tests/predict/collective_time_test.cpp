#include <rapidcheck.h>

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

using enum Collective;

// Rotations and exchanges fold almost exactly. Where the stages of a pipeline share links, the fold is an estimate.
void expect_details_agree(const SystemOptions& options, Collective collective, Bytes largest) {
  const System system(options);
  for (const Bytes size : {bytes(64), kib(48), mib(1), largest}) {
    const CollectiveResult stream = predict_one(system, collective, size);
    const Algorithm algorithm = stream.choice.algorithm;
    const bool is_chain = algorithm == Algorithm::ring && has_root(collective);
    const bool estimated = is_chain || algorithm == Algorithm::tree || is_nvls(algorithm);
    EXPECT_NEAR(stream.time / predict_one(system, collective, size, Detail::chunk).time, 1,
                estimated || size < mib(16) ? 0.05 : 0.02)
        << options.topology << " x " << options.nodes << " " << name_of(collective) << " " << name_of(algorithm) << " "
        << to_string(size);
  }
}

}  // namespace

TEST(HowLongDoesItTake, OnAMesh) {
  // 44.8 MB in one pass over seven rings: 14 steps of 0.8 MB on a 64 GB/s link (12.5 us), each with a 1 us hop.
  const SystemOptions mesh{.topology = "mi300x-8"};
  EXPECT_NEAR(ideal_us(mesh, all_reduce, 44.8e6), 5 + 14 * 13.5, 0.01);
  EXPECT_NEAR(ideal_us(mesh, all_gather, 44.8e6), 5 + 7 * 13.5, 0.01);
  EXPECT_NEAR(ideal_us(mesh, reduce_scatter, 44.8e6), 5 + 7 * 13.5, 0.01);
  // Each 64 MB block has a link to itself: 1,000 us.
  EXPECT_NEAR(ideal_us(mesh, gather, 512e6), 5 + 1001, 0.01);
  EXPECT_NEAR(ideal_us(mesh, scatter, 512e6), 5 + 1001, 0.01);
  EXPECT_NEAR(ideal_us(mesh, sendrecv, 64e6), 5 + 1001, 0.01);
  // First the rank's own block is read and written at 5.3 TB/s: 24 us.
  EXPECT_NEAR(ideal_us(mesh, alltoall, 512e6), 5 + 24 + 1001, 0.2);
  // 64 chunks of 512 KiB on each of 8 channels of a link: 65.536 us a chunk. The last needs 6 more hops.
  EXPECT_NEAR(ideal_us(mesh, broadcast, 56 * 64 * 524288.0), 5 + (64 + 6) * 65.536 + 7, 0.01);
  EXPECT_NEAR(ideal_us(mesh, reduce, 56 * 64 * 524288.0), 5 + (64 + 6) * 65.536 + 7, 0.01);
}

TEST(HowLongDoesItTake, ThroughAnNvSwitch) {
  // With NVLS a GPU sends its buffer and the eighth that it heads: 9/8 x 40 GB at 450 GB/s.
  EXPECT_NEAR(ideal_us({.topology = "h100-8"}, all_reduce, 40e9), 100'000, 100);
}

TEST(HowLongDoesItTake, BetweenHives) {
  // A ring sends 2 x 15/16 of 6.4 GB over two 32 GB/s uplinks. The hierarchy sends it once, and twice 7/8 of it over
  // seven 64 GB/s links.
  const CollectiveResult result = predict_one(*ideal_system({.topology = "gigaio-16"}), all_reduce, bytes(6.4e9));
  EXPECT_NEAR(result.time.value, 0.1875, 1e-4);
  EXPECT_THAT(to_string(result.limit), HasSubstr("the 4 uplinks of switch 0000:49:00.0"));
  EXPECT_EQ(result.alternatives[0].choice.algorithm, Algorithm::hierarchical);
  EXPECT_NEAR(result.alternatives[0].time.value, 0.1 + 0.025, 1e-3);
  EXPECT_NEAR(result.bound->time.value, 0.1, 1e-9);
}

TEST(WhatDoesAFaultCost, OneSlowNicAmong128Nodes) {
  // Each NIC sends an eighth of 2 x 1023/1024 x 64 GB: 319.7 ms at 50 GB/s, and twice that at 25.
  SystemOptions options{.topology = "mi300x-8", .nodes = "128", .env = {"NCCL_ALGO=Ring"}};
  EXPECT_NEAR(ideal_us(options, all_reduce, 64e9), 319'688, 320);
  options.set = {"node5/nic0.bandwidth=50%"};
  const CollectiveResult slow = predict_one(*ideal_system(options), all_reduce, bytes(64e9));
  EXPECT_NEAR(slow.time.us(), 639'375, 640);
  EXPECT_EQ(to_string(slow.limit), "node5/nic0 out and node5/nic0 in");
}

TEST(WhatDoesAFaultCost, ASlowLinkMoreThanADeadOne) {
  // The library keeps a ring on a slow link, and plans around a dead one with six rings in place of seven.
  const double healthy = ideal_us({.topology = "mi300x-8"}, all_reduce, 8e9);
  EXPECT_NEAR(ideal_us({.topology = "mi300x-8", .set = {"gpu0-gpu1.bandwidth=50%"}}, all_reduce, 8e9) / healthy, 2,
              0.02);
  EXPECT_NEAR(ideal_us({.topology = "mi300x-8", .set = {"gpu0-gpu1.state=down"}}, all_reduce, 8e9) / healthy, 7.0 / 6,
              0.01);
}

TEST(WhatDoesTheNetworkCost, OversubscriptionToAnAllToAll) {
  // 16 nodes, 1 GB from each rank to each. A NIC sends to 120 ranks at 50 GB/s: 2.4 s. At 2:1, the 32 ranks of a leaf
  // send to 96 others over 800 GB/s: 3.84 s. Rails with PXN never leave their leaves.
  SystemOptions options{.topology = "mi300x-8", .nodes = "16"};
  EXPECT_NEAR(ideal_us(options, alltoall, 128e9), 2.4e6, 100);
  options.network = "fat-tree,oversubscription=2";
  EXPECT_NEAR(ideal_us(options, alltoall, 128e9), 3.84e6, 100);
  options.network = "rail,oversubscription=4";
  EXPECT_NEAR(ideal_us(options, alltoall, 128e9), 2.4e6, 100);
}

TEST(DoStreamAndChunkAgree, OnOneNode) {
  const std::vector<SystemOptions> systems{{.topology = "mi300x-8"},
                                           {.topology = "mi300x-8", .set = {"gpu0-gpu1.bandwidth=50%"}},
                                           {.topology = "gigaio-16"},
                                           {.topology = "rx6800xt-4"},
                                           {.topology = "h100-8"}};
  for (const SystemOptions& options : systems) {
    for (const std::string_view name : kCollectiveNames) expect_details_agree(options, parse_collective(name), mib(32));
  }
  expect_details_agree({.topology = "gigaio-16", .env = {"NCCL_ALGO=hierarchical"}}, all_reduce, mib(32));
  expect_details_agree({.topology = "a100-8", .env = {"NCCL_ALGO=Tree"}}, all_reduce, mib(32));
}

TEST(DoStreamAndChunkAgree, AcrossNodes) {
  const std::string narrow = "fat-tree,oversubscription=2,nodes_per_leaf=2";
  const std::vector<SystemOptions> systems{
      {.topology = "mi300x-8", .nodes = "2"},
      {.topology = "mi300x-8", .nodes = "8", .gpus = "1"},
      {.topology = "a100-8", .nodes = "3", .gpus = "4", .set = {"node1/nic0.bandwidth=50%"}},
      {.topology = "mi300x-8", .nodes = "8", .gpus = "2", .network = narrow}};
  for (SystemOptions options : systems) {
    for (const Collective collective : {all_reduce, all_gather, alltoall})
      expect_details_agree(options, collective, mib(16));
    options.env = {"NCCL_ALGO=Ring"};
    expect_details_agree(options, all_reduce, mib(64));
  }
}

// Every hop crosses the network, and a freed slot takes longer to come back than a chunk takes to arrive.
TEST(HowLongDoesItTake, WhereEachSendWaitsForASlot) {
  const auto system =
      ideal_system({.topology = "mi300x-8", .nodes = "8", .gpus = "1", .env = {"NCCL_ALGO=Ring", "NCCL_PROTO=Simple"}});
  for (CollectiveCosts& costs : system->costs) costs.network_slot_return = microseconds(40);
  // Of 14 sends, the second follows the first one's data, and each later one a slot. The last then has to arrive.
  for (const Detail detail : {Detail::stream, Detail::chunk})
    EXPECT_NEAR(predict_one(*system, all_reduce, bytes(512), detail).time.us(), 5 + 10 + 12 * 40 + 10, 0.1);
}

TEST(DoStreamAndChunkAgree, InRounds) {
  for (const Collective collective : {all_gather, reduce_scatter})
    expect_details_agree({.topology = "h100-8", .nodes = "11", .gpus = "1", .env = {"NCCL_ALGO=PAT"}}, collective,
                         mib(64));
}

TEST(WhichEngineGivesTheTime, ASumForAlikeRingsAndSimGridForUnlikeOnes) {
  EXPECT_EQ(predict_one(System({.topology = "mi300x-8"}), all_reduce, gib(1)).engine, Engine::sum);
  // Messages within a leaf and between leaves share each NIC, and only the latter wait for an uplink.
  EXPECT_EQ(
      predict_one(
          System({.topology = "mi300x-8", .nodes = "4", .network = "fat-tree,oversubscription=4,nodes_per_leaf=2"}),
          alltoall, gib(8))
          .engine,
      Engine::simgrid);
}

TEST(WhichEngineGivesTheTime, EitherGivesTheSameOnAnyMachine) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const System system({.topology = random_machine_file(seed), .nodes = std::to_string(1 + seed % 3)});
    const Communicator communicator = system.communicator();
    Call call{static_cast<Collective>(*rc::gen::inRange<std::size_t>(0, kCollectiveNames.size()))};
    call.size = moved_size(call.collective, kib(4 << *rc::gen::inRange(0, 18)), call.type, communicator.size());
    const HopCosts costs(communicator, system.hardware());
    LinkLoads loads(system.hardware());
    for (const Phase& phase : build_schedule(communicator, call, choose_as_library(communicator, call))) {
      const FoldedPhase folded = fold(costs, phase, loads);
      const PhaseTime usual = replay_phase(costs.hardware, folded);
      const PhaseTime forced = replay_phase(costs.hardware, folded, Engine::simgrid);
      RC_ASSERT(forced.engine == Engine::simgrid);
      RC_ASSERT(std::abs((forced.latency + forced.transfer) / (usual.latency + usual.transfer) - 1) < 0.004);
    }
  }));
}

// Calls share scratch storage, and each has its own scale of time.
TEST(DoesASizeDependOnTheOthers, NotOnAnyMachine) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const System system({.topology = random_machine_file(seed), .nodes = std::to_string(1 + seed % 3)});
    const auto collective = static_cast<Collective>(*rc::gen::inRange<std::size_t>(0, kCollectiveNames.size()));
    for (const CollectiveResult& result :
         predict_collective(system, {.collective = collective, .sizes = {gib(1), bytes(256), gib(1024), gib(16)}})
             .results) {
      RC_ASSERT(result.time.value == predict_one(system, collective, result.size).time.value);
    }
  }));
}

TEST(CanAPredictionBeatItsLinks, NotOnAnyMachine) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const SystemOptions options{.topology = random_machine_file(seed), .nodes = std::to_string(1 + seed % 3)};
    const auto system = seed % 2 == 0 ? ideal_system(options) : std::make_unique<System>(options);
    const auto collective = static_cast<Collective>(*rc::gen::inRange<std::size_t>(0, kCollectiveNames.size()));
    for (const CollectiveResult& result :
         predict_collective(*system, {.collective = collective, .sizes = {kib(3), mib(5), gib(4)}, .explain = true})
             .results) {
      RC_ASSERT(std::abs((result.launch + result.latency + result.transfer) / result.time - 1) < 1e-6);
      RC_ASSERT(result.links.at(0).load <= 1 + 1e-6);
      RC_ASSERT(result.time.value >= result.bound->time.value);
      RC_ASSERT(result.alternatives.at(0).time.value >= result.bound->time.value);
    }
  }));
}

TEST(HowFarCanItBeTrusted, ByWhatWasMeasured) {
  const auto basis = [](const SystemOptions& options) {
    return predict_one(System(options), all_reduce, gib(1)).trust.basis;
  };
  EXPECT_EQ(basis({.topology = "mi300x-8"}), Basis::calibrated);
  EXPECT_EQ(basis({.topology = "mi300x-8", .nodes = "16"}), Basis::extrapolated);
  EXPECT_EQ(basis({.topology = "h100-8", .nodes = "2", .transport = "infiniband"}), Basis::calibrated);
  EXPECT_EQ(basis({.topology = "h100-8", .nodes = "2", .transport = "roce"}), Basis::extrapolated);
  EXPECT_EQ(basis({.topology = "h100-8", .nodes = "2", .ranks = "0-8"}), Basis::extrapolated);
  EXPECT_EQ(basis({.topology = "h100-8", .nodes = "2", .scale_up = "2", .gpus = "4"}), Basis::extrapolated);
  EXPECT_EQ(basis({.topology = "gigaio-16"}), Basis::extrapolated);
  EXPECT_EQ(basis({.topology = "b200-8", .model = "sm103"}), Basis::datasheet);
}

TEST(HowFarCanItBeTrusted, NoLessForAVariableThatCostsNoTime) {
  const auto basis = [](const char* topology, const char* variable) {
    return predict_one(System({.topology = topology, .env = {variable}}), all_reduce, gib(1)).trust.basis;
  };
  for (const char* topology : {"mi300x-8", "h100-8"}) {
    for (const char* harmless :
         {"NCCL_DEBUG=WARN", "NCCL_DEBUG_FILE=log", "NCCL_DEBUG_SUBSYS=INIT,GRAPH", "NCCL_TOPO_DUMP_FILE=a.xml"})
      EXPECT_EQ(basis(topology, harmless), Basis::calibrated) << harmless;
    // The first two write a line at every call.
    for (const char* other : {"NCCL_DEBUG=TRACE", "NCCL_DEBUG_SUBSYS=INIT,COLL", "NCCL_IB_TC=41"})
      EXPECT_EQ(basis(topology, other), Basis::extrapolated) << other;
  }
}

TEST(HowFarCanItBeTrusted, LittleForAnAlgorithmNeverMeasured) {
  const System system({.topology = "h100-8", .nodes = "8", .gpus = "1", .env = {"NCCL_ALGO=PAT"}});
  const Trust trust = predict_one(system, all_gather, gib(1)).trust;
  EXPECT_TRUE(trust.rough);
  EXPECT_GT(trust.band, 0.25);
}

}  // namespace ringcast::test
