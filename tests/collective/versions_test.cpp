// The rules by which one version of a library differs from the next. Each expected value is from its source.
#include "sim/collective/algorithms/choice.h"
#include "sim/core/text.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

std::string choice_on(const SystemOptions& options, Collective collective, Bytes size, DataType type = DataType::fp32) {
  const System system(options);
  const Choice choice = choose_as_library(
      system.communicator(), {.collective = collective, .size = size, .type = type, .launch = system.launch});
  return fmt::format("{} {} {}", name_of(choice.algorithm), name_of(choice.protocol), choice.channels);
}

std::string warnings_of(const SystemOptions& options) {
  return join(predict_collective(System(options), {.sizes = {gib(1)}}).warnings, "\n");
}

int channels_for_a_peer(const SystemOptions& options) { return System(options).communicator().channels.per_peer; }

using testing::StartsWith;

}  // namespace

TEST(WhichRulesApply, APatchOrARocmOnlyWhereItChangesThem) {
  Warnings warnings;
  const auto resolved = [&](const char* name) { return parse_library_version(name, warnings).name(); };
  EXPECT_EQ(resolved("nccl-2.29.2"), "nccl-2.29");
  EXPECT_EQ(resolved("NCCL 2.29.9+cuda13"), "nccl-2.29.7");
  EXPECT_EQ(resolved("nccl-2.28.3"), "nccl-2.28");
  EXPECT_EQ(resolved("rccl-2.28.3-rocm7.11"), "rccl-2.28");
  EXPECT_EQ(resolved("rccl-2.28.3-rocm7.12"), "rccl-2.28-rocm7.12");
  EXPECT_EQ(resolved("rccl-2.30.4-rocm7.14"), "rccl-2.30");
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST(WhatDoesRcclPick, DirectKernelsOnOneNodeOfEightFrom230) {
  using enum Collective;
  SystemOptions options{.topology = "mi300x-8", .library = "rccl-2.30"};
  EXPECT_THAT(choice_on(options, all_reduce, kib(256)), StartsWith("one_shot"));
  EXPECT_THAT(choice_on(options, all_reduce, mib(8)), StartsWith("all_pairs simple"));
  EXPECT_THAT(choice_on(options, reduce_scatter, mib(8)), StartsWith("direct simple"));
  EXPECT_THAT(choice_on(options, all_reduce, mib(16)), StartsWith("ring"));
  EXPECT_THAT(choice_on(options, all_reduce, mib(1), DataType::int32), StartsWith("ring"));
  EXPECT_THAT(choice_on({.topology = "mi355x-8", .library = "rccl-2.30"}, all_reduce, mib(64)),
              StartsWith("all_pairs"));
  for (const char* variable : {"RCCL_DDA_ENABLE=0", "RCCL_DDA_THRESHOLD=0x1000", "NCCL_ALGO=Ring"}) {
    options.env = {variable};
    EXPECT_THAT(choice_on(options, all_reduce, mib(1)), StartsWith("ring")) << variable;
  }
  EXPECT_THAT(
      choice_on({.topology = "mi300x-8", .launch = "single-process", .library = "rccl-2.30"}, all_reduce, mib(1)),
      StartsWith("ring"));
}

TEST(WhatDoesRcclPick, ChannelsByTheTableOfGfx950) {
  using enum Collective;
  // On 32 ranks, 4 MiB is 128 KiB each.
  SystemOptions options{.topology = "mi355x-8", .nodes = "4", .library = "rccl-2.27"};
  EXPECT_EQ(choice_on(options, reduce_scatter, mib(4)), "ring ll128 32");
  EXPECT_EQ(choice_on(options, reduce_scatter, mib(32)), "ring ll128 56");
  options.env = {"RCCL_CHANNEL_TUNING_ENABLE=0"};
  EXPECT_EQ(choice_on(options, reduce_scatter, mib(4)), "ring ll128 4");
  EXPECT_EQ(choice_on({.topology = "mi355x-8", .nodes = "4", .library = "rccl-2.30"}, all_reduce, gib(8)),
            "ring simple 48");
}

TEST(WhatDoesRcclPick, DirectAndHierarchicalFormsOfSmallGathers) {
  using enum Collective;
  const auto on = [](const char* nodes, const char* library) {
    return SystemOptions{.topology = "mi355x-8", .nodes = nodes, .library = library};
  };
  EXPECT_THAT(choice_on(on("4", "rccl-2.28-rocm7.12"), reduce_scatter, mib(4)), StartsWith("direct"));
  EXPECT_THAT(choice_on(on("4", "rccl-2.28-rocm7.12"), reduce_scatter, mib(8)), StartsWith("ring"));
  EXPECT_THAT(choice_on(on("4", "rccl-2.28"), reduce_scatter, mib(4)), StartsWith("ring"));
  // Two nodes have no PXN.
  EXPECT_THAT(choice_on(on("2", "rccl-2.30"), reduce_scatter, mib(1)), StartsWith("ring"));
  EXPECT_THAT(choice_on(on("8", "rccl-2.28-rocm7.13"), all_gather, mib(64)), StartsWith("hierarchical"));
  EXPECT_THAT(choice_on(on("8", "rccl-2.30"), all_gather, mib(64)), StartsWith("ring"));
  EXPECT_THAT(choice_on(on("64", "rccl-2.28"), all_gather, mib(64)), StartsWith("direct"));
}

TEST(WhatDoesRcclPick, NeverWhatItRulesOutOnOneNode) {
  const auto with = [](std::vector<std::string> env) {
    return SystemOptions{.topology = "mi300x-8", .env = std::move(env)};
  };
  const auto picked = [](const SystemOptions& options) { return choice_on(options, Collective::all_reduce, gib(1)); };
  EXPECT_EQ(picked(with({"NCCL_ALGO=Tree"})), "tree ll 56");
  EXPECT_EQ(picked(with({"NCCL_ALGO=Tree", "NCCL_PROTO=Simple"})), "ring simple 56");
  EXPECT_EQ(picked(with({"NCCL_PROTO=LL128"})), "ring simple 56");
  EXPECT_THAT(warnings_of(with({"NCCL_PROTO=LL128"})), HasSubstr("RCCL_LL128_FORCE_ENABLE=1"));
  EXPECT_EQ(picked(with({"NCCL_PROTO=LL128", "RCCL_LL128_FORCE_ENABLE=1"})), "ring ll128 56");
  EXPECT_EQ(picked({.topology = "mi300x-8", .tuner = scratch_file("tree.csv", "allreduce,0,-1,tree,simple,8,-1,-1\n")}),
            "ring simple 56");
}

TEST(WhatDoesNcclPick, NvlsByTheCountOfGpusAndTheirKind) {
  using enum Collective;
  EXPECT_EQ(choice_on({.topology = "h100-8", .gpus = "4"}, all_reduce, gib(8)), "ring simple 24");
  EXPECT_EQ(choice_on({.topology = "h100-8", .gpus = "2", .env = {"NCCL_ALGO=NVLS"}}, all_reduce, gib(1)),
            "nvls simple 16");
  const SystemOptions forced{.topology = "h100-8", .env = {"NCCL_ALGO=NVLS"}};
  EXPECT_EQ(choice_on(forced, all_gather, gib(1), DataType::int8), "nvls simple 16");
  EXPECT_EQ(choice_on(forced, reduce_scatter, gib(1)), "nvls simple 16");
  EXPECT_EQ(choice_on({.topology = "h100-8"}, all_gather, gib(1)), "ring simple 24");
}

TEST(WhatDoesNcclPick, NoLongRingInFp8) {
  SystemOptions options{.topology = "a100-8", .nodes = "4", .library = "nccl-2.24"};
  EXPECT_THAT(choice_on(options, Collective::all_reduce, gib(8), DataType::fp8), StartsWith("tree"));
  options.library = "nccl-2.23";
  EXPECT_THAT(choice_on(options, Collective::all_reduce, gib(8), DataType::fp8), StartsWith("ring"));
}

TEST(HowManyChannelsDoesAPeerGet, EnoughForItsNicUntilThereAreTooManyPeers) {
  // 48 GB/s over 14 is four. Ten ranks make two turns of eight, and four channels hold only two for each.
  EXPECT_EQ(channels_for_a_peer({.topology = "h100-8", .nodes = "2", .gpus = "1", .library = "nccl-2.29"}), 4);
  EXPECT_EQ(channels_for_a_peer({.topology = "h100-8", .nodes = "10", .gpus = "1", .library = "nccl-2.29"}), 2);
  EXPECT_EQ(channels_for_a_peer({.topology = "h100-8", .nodes = "10", .library = "nccl-2.29"}), 1);
  EXPECT_EQ(channels_for_a_peer({.topology = "h100-8", .nodes = "2", .gpus = "1", .library = "nccl-2.27"}), 2);
  EXPECT_EQ(channels_for_a_peer({.topology = "h100-8", .nodes = "10", .env = {"NCCL_NCHANNELS_PER_NET_PEER=4"}}), 4);
}

// RCCL doubles the count. With 16 channels for each peer, 64 serve four at once, so seven take two turns; with 32,
// four.
TEST(HowManyChannelsDoesAPeerGet, SoManyThatPeersTakeTurns) {
  const auto time = [](const char* count) {
    return ideal_us({.topology = "mi300x-8", .env = {fmt::format("NCCL_NCHANNELS_PER_PEER={}", count)}},
                    Collective::alltoall, 512e6);
  };
  EXPECT_NEAR(time("4"), 5 + 24 + 1001, 0.2);
  EXPECT_NEAR(time("8"), 5 + 24 + 2 * 1001, 0.2);
  EXPECT_NEAR(time("16"), 5 + 24 + 4 * 1001, 0.2);
}

TEST(AreVariablesObeyed, FromAConfFileBelowTheEnvironment) {
  const std::string file = scratch_file(
      "rccl.conf", "# ours\r\nNCCL_MAX_NCHANNELS=8\r\n\r\nNCCL_MAX_NCHANNELS=4\r\nexport NCCL_PROTO=LL\r\n");
  SystemOptions options{.topology = "mi300x-8", .env_file = file};
  EXPECT_EQ(choice_on(options, Collective::all_reduce, gib(1)), "ring simple 8");
  EXPECT_THAT(warnings_of(options), HasSubstr("rccl.conf:5: the library ignores this line"));
  options.env = {"NCCL_MAX_NCHANNELS=16"};
  EXPECT_EQ(choice_on(options, Collective::all_reduce, gib(1)), "ring simple 16");
  options.env_file = scratch_file("quoted.conf", "NCCL_ALGO=\"Ring\"\n");
  EXPECT_THAT(error_of([&] { warnings_of(options); }), HasSubstr("quoted.conf:1: the library takes quotes"));
}

TEST(AreVariablesObeyed, AsMeantWhereTheLibraryWouldMisreadThem) {
  EXPECT_THAT(warnings_of({.topology = "h100-8", .env = {"NCCL_BUFFSIZE=8M"}}), HasSubstr("write 8388608"));
  EXPECT_THAT(warnings_of({.topology = "h100-8", .env = {"NCCL_P2P_LEVEL=sys"}}), HasSubstr("write SYS"));
  EXPECT_THAT(warnings_of({.topology = "h100-8", .env = {"NCCL_COLLNET_ENABLE=1"}}),
              HasSubstr("CollNet is not modelled"));
}

// A ring with LL gives each of 512 threads 8 bytes for each of 8 ranks, so 128 KiB fill 4 channels; at half that, 8.
TEST(AreVariablesObeyed, ThreadThresholds) {
  const auto choice = [](const std::string& thresholds) {
    return choice_on(
        {.topology = "h100-8", .env = {"NCCL_ALGO=Ring", "NCCL_PROTO=LL", "NCCL_THREAD_THRESHOLDS=" + thresholds}},
        Collective::all_reduce, kib(128));
  };
  EXPECT_EQ(choice("1 1 1 -2"), "ring ll 4");
  EXPECT_EQ(choice("-2 -2 -2 32"), "ring ll 8");
  EXPECT_EQ(choice("0+0+0+32"), "ring ll 8");
}

TEST(AreVariablesObeyed, TunerRulesForRegisteredBuffersOnlyInAGraph) {
  SystemOptions options{
      .topology = "h100-8",
      .tuner = scratch_file("registered.csv",
                            "allreduce,0,-1,ring,simple,4,-1,-1,-1,1\nallreduce,0,-1,ring,simple,8,-1,-1,-1,0\n")};
  EXPECT_EQ(choice_on(options, Collective::all_reduce, gib(1)), "ring simple 8");
  EXPECT_THAT(warnings_of(options), testing::Not(HasSubstr("answers one channel")));
  options.launch = "graph";
  EXPECT_EQ(choice_on(options, Collective::all_reduce, gib(1)), "ring simple 4");
}

}  // namespace ringcast::test
