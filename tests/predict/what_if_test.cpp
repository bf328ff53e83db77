// Which way an answer moves when the hardware changes.
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

using enum Collective;

SystemOptions with(SystemOptions options, const std::string& what_if) {
  options.set.push_back(what_if);
  return options;
}

SystemOptions any_cluster() {
  const auto seed = *rc::gen::arbitrary<unsigned>();
  const std::string topology =
      seed % 4 == 0 ? *rc::gen::element<std::string>("mi300x-8", "h100-8", "gh200-4") : random_machine_file(seed);
  return {.topology = topology, .nodes = std::to_string(*rc::gen::inRange(1, 5))};
}

Collective any_collective() {
  return static_cast<Collective>(*rc::gen::inRange<std::size_t>(0, kCollectiveNames.size()));
}

Bytes any_size() { return kib(1 << *rc::gen::resize(100, rc::gen::inRange(0, 23))); }

// A random machine may lack the part, or be cut in two without it. Such a case is drawn again.
CollectiveResult predict_or_discard(const SystemOptions& options, Collective collective, Bytes size) {
  try {
    return predict_one(System(options), collective, size);
  } catch (const InputError& error) {
    RC_DISCARD(error.what());
  }
}

TEST(DoesAFaultAddChannels, NotOnAnyMachine) {
  EXPECT_TRUE(rc::check([] {
    const SystemOptions sound = any_cluster();
    const SystemOptions faulty = with(
        sound, *rc::gen::element<std::string>("node0/nic0.state=down", "node1/nic1.state=down", "node1/nic3.state=down",
                                              "node0/gpu0-gpu1.state=down", "node1/gpu1-gpu2.state=down",
                                              "node0/nic0.bandwidth=50%", "node0/gpu1.pcie_width=4"));
    predict_or_discard(faulty, all_reduce, gib(1));
    const ChannelCounts before = System(sound).communicator().channels, after = System(faulty).communicator().channels;
    RC_ASSERT(after.collective <= before.collective);
    RC_ASSERT(after.p2p <= before.p2p);
  }));
}

TEST(DoesADeadNicHelp, NotOnAnyShippedMachine) {
  for (const char* topology : {"h100-8", "a100-8", "mi300x-8", "mi355x-8", "gh200-4"}) {
    const SystemOptions options{.topology = topology, .nodes = "8", .env = {"NCCL_ALGO=Ring", "NCCL_PROTO=Simple"}};
    const System sound(options), faulty(with(options, "node1/nic3.state=down"));
    for (const Collective collective : {all_reduce, all_gather, reduce_scatter}) {
      for (const Bytes size : {mib(256), gib(8)}) {
        EXPECT_GE(predict_one(faulty, collective, size).time / predict_one(sound, collective, size).time, 0.99)
            << topology << " " << name_of(collective) << " " << to_string(size);
      }
    }
  }
}

TEST(IsSlowerHardwareEverFaster, NotWhereTheLibraryCannotSeeIt) {
  EXPECT_TRUE(rc::check([] {
    const SystemOptions options = any_cluster();
    const Collective collective = any_collective();
    const Bytes size = any_size();
    const auto part =
        *rc::gen::element<std::string>("xgmi.bandwidth", "nvlink.bandwidth", "gpu0-gpu1.bandwidth",
                                       "node1/nic0.bandwidth", "gpu.hbm_bandwidth", "gpu1.clock", "cpu.bandwidth");
    const int percent = *rc::gen::element(10, 50, 90);
    const CollectiveResult slow =
        predict_or_discard(with(options, fmt::format("{}={}%", part, percent)), collective, size);
    const CollectiveResult usual = predict_one(System(options), collective, size);
    RC_ASSERT(slow.choice.runs_as(usual.choice));
    // Only the hops of a pipeline can keep out of each other's way, and then the answer says so.
    const bool is_pipeline = collective == broadcast || collective == reduce ||
                             (collective == all_reduce && usual.choice.algorithm != Algorithm::ring);
    const bool is_named = is_pipeline && slow.flip && slow.flip->unseen;
    RC_ASSERT(slow.time / usual.time > 0.99 || is_named);
  }));
}

// Two hops through host memory stall on their slots, so it matters after how many steps a chain of waits reaches them.
TEST(IsSlowerHardwareEverFaster, NotOnARingThatStalls) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    const SystemOptions options{.topology = random_machine_file(seed), .env = {"NCCL_ALGO=Ring", "NCCL_PROTO=Simple"}};
    const Duration usual = predict_one(System(options), all_reduce, kib(256)).time;
    EXPECT_GT(predict_one(System(with(options, "gpu1.clock=50%")), all_reduce, kib(256)).time / usual, 0.999) << seed;
  }
}

TEST(IsSlowerHardwareEverFaster, OnlyByAChoiceThatTheAnswerNames) {
  EXPECT_TRUE(rc::check([] {
    const SystemOptions options = any_cluster();
    const Collective collective = any_collective();
    const Bytes size = any_size();
    const auto part = *rc::gen::element<std::string>("nic.bandwidth", "pcie.bandwidth");
    const int percent = *rc::gen::element(10, 50, 90);
    const CollectiveResult slow =
        predict_or_discard(with(options, fmt::format("{}={}%", part, percent)), collective, size);
    const Duration usual = predict_one(System(options), collective, size).time;
    RC_ASSERT((slow.flip ? slow.flip->held_time.value() : slow.time) / usual > 0.99);
  }));
}

// With half the NICs, NCCL takes half the channels, and a proxy thread serves fewer in turn.
TEST(DoesAnAnswerNameAFlip, ByAWhatIf) {
  const SystemOptions options{.topology = "h100-8", .nodes = "4"};
  const CollectiveResult usual = predict_one(System(options), all_reduce, kib(256));
  const CollectiveResult fewer = predict_one(System(with(options, "nic.count=4")), all_reduce, kib(256));
  ASSERT_LT(fewer.time / usual.time, 0.95);
  const Flip flip = fewer.flip.value();
  EXPECT_EQ(flip.other_time, usual.time);
  EXPECT_EQ(flip.other_choice.value().channels, 2 * fewer.choice.channels);
  EXPECT_GE(flip.held_time.value() / usual.time, 0.999);
  EXPECT_FALSE(predict_one(System(with(options, "nic.count=4")), all_reduce, gib(1)).flip);
}

TEST(DoesAnAnswerNameAFlip, ByTheLastWhatIfWhereTheyPointBothWays) {
  const SystemOptions faster{.topology = "h100-8", .nodes = "4", .set = {"nic.bandwidth=800Gb/s"}};
  const Flip flip = predict_one(System(with(faster, "nic.count=4")), all_reduce, kib(256)).flip.value();
  EXPECT_EQ(flip.without, "nic.count=4");
  EXPECT_EQ(flip.other_time, predict_one(System(faster), all_reduce, kib(256)).time);
}

TEST(DoesAnAnswerNameAFlip, WhereANewLinkCostsChannels) {
  const SystemOptions moved{.topology = "gigaio-16", .set = {"gpu1.parent=7b:00.0", "gpu5.parent=51:00.0"}};
  const CollectiveResult before = predict_one(System(moved), all_reduce, mib(64));
  EXPECT_FALSE(before.flip);
  const CollectiveResult after = predict_one(System(with(moved, "9f:00.0-c9:00.0.links=1")), all_reduce, mib(64));
  ASSERT_LT(after.choice.channels, before.choice.channels);
  EXPECT_EQ(after.flip.value().other_time, before.time);
  EXPECT_LT(after.flip.value().held_time.value(), before.time);
}

TEST(DoesAnAnswerNameAFlip, WhereASlowerHopKeepsOutOfAnothersWay) {
  const SystemOptions options{.topology = random_machine_file(188), .nodes = "3", .set = {"node1/nic0.bandwidth=50%"}};
  const CollectiveResult result = predict_one(System(options), broadcast, mib(4));
  EXPECT_TRUE(result.flip.value().unseen);
  EXPECT_TRUE(result.choice.runs_as(result.flip.value().other_choice.value()));
}

// A tuner's rule puts the larger size on one channel.
TEST(DoesAnAnswerNameAFlip, ByASizeInEveryFormat) {
  const auto tuner = scratch_file("cliff.csv", "allreduce,2147483648,-1,ring,simple,1,-1,-1\n").string();
  const auto in = [&](const char* format) {
    return run_ringcast({"predict", "all_reduce", "--topology", "mi300x-8", "--sizes", "1G,2G", "--tuner", tuner,
                         "--format", format})
        .out;
  };
  EXPECT_THAT(in("text"),
              HasSubstr("as the library changes from (ring, simple, 56 channels) to (ring, simple, 1 channel)"));
  EXPECT_THAT(in("csv"), HasSubstr("held_time_us"));
  const Json results = Json::parse(in("json"))["results"];
  EXPECT_FALSE(results[0].contains("flip"));
  EXPECT_NEAR(results[1]["flip"]["held_time_us"].get<double>(),
              predict_one(System({.topology = "mi300x-8"}), all_reduce, gib(2)).time.us(), 1e-3);
}

TEST(WhatDoesADeadLinkDo, MemoryCannotBeOne) {
  for (const char* what_if : {"host_memory.state=down", "cpu0-cpu0.state=down"})
    EXPECT_THAT(error_of([&] { System(with({"mi300x-8"}, what_if)).description(); }),
                HasSubstr("memory cannot be down"));
}

TEST(WhatDoesADeadLinkDo, AGpuAloneInItsHiveStillGetsChannels) {
  const System system({.topology = "mi300x-8",
                       .nodes = "2",
                       .gpus = "0,1,2",
                       .env = {"NCCL_ALGO=hierarchical"},
                       .set = {"gpu0-gpu1.state=down", "gpu0-gpu2.state=down"}});
  EXPECT_LT(predict_one(system, all_gather, gib(1)).time, seconds(1));
}

}  // namespace
}  // namespace ringcast::test
