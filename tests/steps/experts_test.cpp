#include "sim/core/text.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

// One layer of eight experts, two for each token.
Json mixture(const Json& changes) {
  Json model = llama({{"layers", 1}, {"vocab", 0}, {"seq", 4096}, {"experts", 8}, {"top_k", 2}, {"phase", "prefill"}});
  model.update(changes);
  return model;
}

std::vector<std::int64_t> rows_in(const StepResult& step) {
  return std::get<Gemm>(work_named<Compute>(step, "experts").at(0).kernels.at(0)).rows;
}

// Eight GPUs route 4,096 tokens each to two experts: 65,536 picks, or 8,192 an expert. One that is three times as
// popular gets 24,576, which leaves 40,960 / 7 to each other. So every GPU sends its GPU 3,072 tokens of 8 KiB, or 24
// MiB, over one xGMI link, in place of 8 MiB. Its GEMMs have three times the rows, and everyone waits for them.
TEST(WhatDoesAPopularExpertCost, ItsShareOfTheDispatchAndOfTheGemms) {
  const SystemOptions node{.topology = "mi300x-8"};
  const StepResult even = transformer_on(node, mixture({{"ep", 8}}));
  const StepResult popular = transformer_on(node, mixture({{"ep", 8}, {"imbalance", 3}}));
  EXPECT_EQ(rows_in(even), std::vector<std::int64_t>{8192});
  EXPECT_EQ(rows_in(popular), std::vector<std::int64_t>{24576});
  EXPECT_DOUBLE_EQ(work_named<Communication>(even, "expert dispatch").at(0).size / mib(1), 64);
  const auto there = work_named<Communication>(popular, "expert dispatch").at(0).uneven;
  EXPECT_DOUBLE_EQ(there[5][0] / mib(1), 24);
  EXPECT_DOUBLE_EQ(there[5][1] / mib(1), 40.0 / 7);
  EXPECT_DOUBLE_EQ(work_named<Communication>(popular, "expert combine").at(0).uneven[0][5] / mib(1), 24);

  // A link of 64 GB/s needs 393 us for 24 MiB, and achieves about three quarters of its rate.
  EXPECT_THAT(time_of(popular, "expert dispatch").alone.us(), testing::AllOf(testing::Gt(393), testing::Lt(650)));
  EXPECT_NEAR(time_of(popular, "experts").alone / time_of(even, "experts").alone, 3, 0.3);
  Duration more;
  for (const char* part : {"expert dispatch", "experts", "expert combine"})
    more += time_of(popular, part).alone - time_of(even, part).alone;
  EXPECT_NEAR((popular.time - even.time) / more, 1, 0.05);
}

TEST(WhatDoesAPopularExpertCost, NoMoreThanItsCapacity) {
  const StepResult step =
      transformer_on({.topology = "mi300x-8"}, mixture({{"ep", 4}, {"imbalance", 3}, {"capacity_factor", 1.25}}));
  EXPECT_EQ(rows_in(step), std::vector<std::int64_t>(2, 4 * 8192 / 8 * 5 / 4));
}

// A token misses one node's 8 of 16 experts with both picks in 8/16 x 7/15 of cases, so 23/30 of the tokens cross. It
// misses one GPU's expert in 14/16. Each GPU passes on what it has from both nodes.
TEST(WhatDoesAFusedDispatchSend, EachTokenOnceToANodeAndInFp8) {
  const StepResult step =
      transformer_on({.topology = "mi300x-8", .nodes = "2"},
                     mixture({{"experts", 16}, {"ep", 16}, {"dispatch", "fused"}, {"dtype", "fp8"}}));
  const auto size = [&](const char* name) { return work_named<Communication>(step, name).at(0).size / mib(1); };
  EXPECT_NEAR(size("expert dispatch between nodes"), 2 * 16 * 23.0 / 30, 1e-9);
  EXPECT_NEAR(size("expert dispatch"), 8 * 2 * 16 * 2.0 / 16, 1e-9);
  EXPECT_NEAR(size("expert combine"), 2 * size("expert dispatch"), 1e-9);
  EXPECT_EQ(time_of(step, "expert dispatch").arrival, time_of(step, "expert dispatch between nodes").arrival);
}

TEST(WhatDoesAFusedDispatchSend, BesideAnotherMicroBatchIfThereIsOne) {
  const auto step = [](bool overlap, int batch) {
    return transformer_on({.topology = "h100-8", .nodes = "2"}, mixture({{"phase", "train"},
                                                                         {"layers", 4},
                                                                         {"experts", 16},
                                                                         {"ep", 16},
                                                                         {"dispatch", "fused"},
                                                                         {"dispatch_overlap", overlap},
                                                                         {"global_batch", batch}}));
  };
  EXPECT_LT(step(true, 256).rank_groups[0].exposed / step(false, 256).rank_groups[0].exposed, 0.25);
  EXPECT_EQ(calls_of(step(true, 256), Collective::alltoall), calls_of(step(false, 256), Collective::alltoall));
  EXPECT_EQ(step(true, 16).time, step(false, 16).time);
  EXPECT_THAT(join(step(true, 16).warnings, ""), HasSubstr("needs a second micro-batch"));
}

// Four tokens pick 2 of 64 experts each, and so reach 64 x (1 - (31/32)^4) = 7.6 of them.
TEST(WhichExpertsDoesDecodingRead, OnlyThoseThatATokenPicks) {
  const StepResult step = transformer_on({.topology = "mi300x-8", .gpus = "1"},
                                         mixture({{"phase", "decode"}, {"experts", 64}, {"micro_batch", 4}}));
  EXPECT_EQ(rows_in(step), std::vector<std::int64_t>(8, 1));
}

TEST(WhichCollectivesDoExpertsMake, NoDispatchWithinATensorGroupThatHoldsAllTokens) {
  const StepResult step = transformer_on({.topology = "mi300x-8"}, mixture({{"tp", 8}}));
  EXPECT_EQ(step.transformer->layout.ep, 8);
  EXPECT_EQ(calls_of(step, Collective::alltoall), 0);
  EXPECT_EQ(calls_of(step, Collective::all_reduce), 2);
}

// A stage has 16 GPUs. With ep 8 each holds one expert of 3 x 4096 x 14336 x 2 bytes = 336 MiB, as does one other GPU.
TEST(WhichCollectivesDoExpertsMake, WithFsdpAndAPipeline) {
  const StepResult step = transformer_on(
      {.topology = "mi300x-8", .nodes = "4"},
      mixture({{"phase", "train"}, {"layers", 2}, {"pp", 2}, {"ep", 8}, {"sharding", "fsdp"}, {"global_batch", 64}}));
  const Communication gather = work_named<Communication>(step, "expert weights all-gather").at(0);
  EXPECT_EQ(gather.size, mib(336));
  EXPECT_EQ(step.step->groupings[gather.grouping][0], (std::vector{0, 8}));
  EXPECT_EQ(
      step.step->groupings[work_named<Communication>(step, "expert layer weights all-gather").at(0).grouping][0].size(),
      16U);
}

TEST(WhichLayoutsAreRefused, OfExperts) {
  const auto error = [](const Json& changes) { return error_of([&] { transformer_of(mixture(changes), 8); }); };
  EXPECT_THAT(error({{"ep", 8}, {"experts", 12}}), HasSubstr("ep 8 does not divide the 12 experts"));
  EXPECT_THAT(error({{"ep", 8}, {"pp", 2}, {"layers", 2}}), HasSubstr("the 4 GPUs of a pipeline stage"));
  EXPECT_THAT(error({{"ep", 2}, {"experts", 0}}), HasSubstr("needs a model with experts"));
  EXPECT_THAT(error({{"top_k", 9}}), HasSubstr("more than the 8 experts"));
  EXPECT_THAT(error({{"imbalance", 5}}), HasSubstr("imbalance: must be from 1 to 4"));
  EXPECT_THAT(error({{"kv_lora_rank", 512}}), HasSubstr("latent attention needs 'qk_nope_dim'"));
}

}  // namespace
}  // namespace ringcast::test
