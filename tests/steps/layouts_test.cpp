#include "sim/core/text.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

const SystemOptions kOneGpu{.topology = "h100-8", .gpus = "1"};

std::vector<Attention> attention_in(const StepResult& step) {
  std::vector<Attention> found;
  for (const Compute& compute : work_named<Compute>(step, "attention")) {
    for (const Kernel& kernel : compute.kernels) {
      if (const auto* attention = std::get_if<Attention>(&kernel)) found.push_back(*attention);
    }
  }
  return found;
}

std::int64_t gemms_in(const StepResult& step) {
  std::int64_t count = 0;
  for (const WorkTotal& kernel : step.kernels) count += kernel.name.starts_with("gemm") ? kernel.count : 0;
  return count;
}

// Each of two ranks has 16,384 of 32,768 tokens. It attends to its own keys under the mask, which is half of 16,384^2,
// and then to half of the other's, which is as much: together half of the masked 32,768^2. Meanwhile 16,384 x 2 x 8
// heads x 128 x 2 bytes = 64 MiB of keys and values travel, once. Backward they travel again, and their gradients
// follow twice.
TEST(WhatDoesRingAttentionCost, OnTwoRanks) {
  const Json layer{{"layers", 1}, {"vocab", 0}, {"seq", 32768}, {"phase", "prefill"}};
  Json ring = layer;
  ring["cp"] = 2;
  const StepResult one = llama_on(kOneGpu, layer), two = llama_on({.topology = "h100-8", .gpus = "2"}, ring);
  const auto turns = attention_in(two);
  ASSERT_EQ(turns.size(), 2U);
  EXPECT_EQ(std::tuple(turns[0].seq_q, turns[0].seq_kv, turns[0].causal), std::tuple(16384, 16384, true));
  EXPECT_EQ(std::tuple(turns[1].seq_q, turns[1].seq_kv, turns[1].causal), std::tuple(16384, 8192, false));
  EXPECT_EQ(two.calls.at(0).size, mib(64));
  EXPECT_EQ(two.calls.at(0).count, 1);
  EXPECT_EQ(two.rank_groups[0].exposed, Duration{});
  EXPECT_NEAR(two.time / two.sustained_factor / (one.time / one.sustained_factor), 0.5, 0.03);

  ring["phase"] = "train";
  const StepResult trained = llama_on({.topology = "h100-8", .gpus = "2"}, ring);
  EXPECT_EQ(calls_of(trained, Collective::sendrecv), 4);
  EXPECT_EQ(calls_of(trained, Collective::all_reduce), 1);  // both hold the same weights

  // At 1 GB/s the 64 MiB take 67 ms, and the second turn waits for them.
  ring["phase"] = "prefill";
  const StepResult slow = llama_on({.topology = "mi300x-8", .gpus = "2", .set = {"xgmi.bandwidth=1GB/s"}}, ring);
  EXPECT_GT(slow.rank_groups[0].exposed.us(), 55'000);
}

// Five of six layers see 1,024 positions of 4 KiB, and the sixth all 8,192.
TEST(WhatDoesASlidingWindowSave, AttentionAndCache) {
  const Json sliding{{"layers", 6}, {"seq", 8192}, {"phase", "prefill"}, {"window", 1024}, {"full_attention_every", 6}};
  const StepResult step = llama_on(kOneGpu, sliding);
  EXPECT_EQ(step.transformer->memory[0].kv_cache, mib(5 * 4 + 32));
  EXPECT_EQ(attention_in(step).at(0).window, 1024);
  EXPECT_FALSE(attention_in(step).at(1).window);
  Json masked = sliding;
  masked["framework"] = "transformers";
  EXPECT_FALSE(attention_in(llama_on(kOneGpu, masked)).at(0).causal);
}

// The cache has 512 + 64 values for each position, whatever the heads, and decoding attends to those.
TEST(WhatDoesLatentAttentionSave, TheCache) {
  const StepResult step = llama_on({.topology = "mi355x-8"}, {{"layers", 2},
                                                              {"phase", "decode"},
                                                              {"tp", 8},
                                                              {"kv_lora_rank", 512},
                                                              {"qk_nope_dim", 128},
                                                              {"qk_rope_dim", 64},
                                                              {"v_head_dim", 128}});
  EXPECT_EQ(step.transformer->memory[0].kv_cache, bytes(2 * 2048 * 576 * 2));
  const Attention kernel = attention_in(step).at(0);
  EXPECT_EQ(std::tuple(kernel.heads, kernel.kv_heads, kernel.head_dim, *kernel.head_dim_v), std::tuple(4, 1, 576, 512));
}

// Rank 16 on 4096 x 6144 and on 4096 x 4096 is 16 x 18,432 = 294,912 parameters a layer. Only they have gradients.
TEST(WhatDoesLoraSave, TheWeightsGradientsAndTheirState) {
  const StepResult step = llama_on({.topology = "h100-8"}, {{"lora", 16}});
  EXPECT_EQ(step.transformer->memory[0].gradients, bytes(2.0 * 32 * 294912));
  EXPECT_EQ(step.transformer->parameters, 8030261248.0);
  EXPECT_EQ(step.calls.at(0).size, bytes(2.0 * 32 * 294912));
  EXPECT_NEAR(step.time / llama_on({.topology = "h100-8"}, Json::object()).time, 0.62, 0.1);
}

// A layer has seven GEMMs forward and 14 backward. Every second is 3 more; all but the last, 6.
TEST(WhatIsRecomputed, EverySecondGemmOrSomeLayers) {
  const auto step = [](Json changes) {
    changes.update({{"framework", "torchtitan"}, {"layers", 4}, {"vocab", 0}});
    return llama_on(kOneGpu, changes);
  };
  const StepResult none = step(Json::object()), per_op = step({{"recompute", "per-op"}}),
                   full = step({{"recompute", "full"}});
  EXPECT_EQ(gemms_in(none), 4 * 21);
  EXPECT_EQ(gemms_in(per_op), 4 * 24);
  EXPECT_EQ(gemms_in(full), 4 * 27);
  EXPECT_EQ(gemms_in(step({{"recompute", "full"}, {"recompute_layers", 3}})), 3 * 27 + 21);
}

// Within a node a layer's 416 MiB are scattered; between the two nodes each rank's eighth is summed.
TEST(WhichCollectivesDoesALayoutMake, HybridSharding) {
  const StepResult step = llama_on({.topology = "h100-8", .nodes = "2"},
                                   {{"layers", 1}, {"vocab", 0}, {"sharding", "fsdp"}, {"shard_ranks", 8}});
  for (const CallTotal& call : step.calls) {
    const bool between = call.collective == Collective::all_reduce;
    EXPECT_EQ(call.ranks, between ? 2 : 8);
    EXPECT_NEAR(call.size / mib(1), between ? 52 : 416, 0.1);
  }
  EXPECT_EQ(step.calls.size(), 3U);
}

TEST(HowAreLayersDealt, WithTheEmbeddingAndTheLossUnderMegatron) {
  const auto dealt = [](const Json& changes) { return transformer_of(llama(changes), 4).chunk_layers; };
  EXPECT_EQ(dealt({{"pp", 4}, {"layers", 30}}), (std::vector{8, 8, 7, 7}));
  EXPECT_EQ(dealt({{"pp", 4}, {"layers", 30}, {"framework", "megatron"}}), (std::vector{7, 8, 8, 7}));
  EXPECT_EQ(dealt({{"pp", 4}, {"layers", 2}, {"framework", "megatron"}}), (std::vector{0, 1, 1, 0}));
  EXPECT_EQ(dealt({{"pp", 4}, {"framework", "megatron"}}), (std::vector{8, 8, 8, 8}));
  EXPECT_THAT(error_of([&] { dealt({{"pp", 4}, {"chunk_layers", {16, 16}}}); }), HasSubstr("32 layers in 2 chunks"));
  // The loss costs more than two layers, so the last stage is better off with fewer.
  const auto time = [](const Json& layers) {
    return llama_on({.topology = "h100-8", .gpus = "2"}, {{"pp", 2}, {"chunk_layers", layers}, {"global_batch", 32}})
        .time;
  };
  EXPECT_LT(time({17, 15}), time({16, 16}));
}

TEST(WhatDoesRunShowOfAStep, ALayoutThatCannotFitIsNotTimedInASweep) {
  const Json scenario{{"version", 1},
                      {"system", {{"topology", "h100-8"}}},
                      {"workload", {{"transformer", llama({{"master_weights", true}})}}},
                      {"sweep", {{"workload.transformer.tp", {1, 8}}}}};
  const Json results =
      Json::parse(run_ringcast({"run", scratch_file("fit.json", scenario.dump()), "--format", "json"}).out)["results"];
  EXPECT_TRUE(results[0]["time_us"].is_null());
  EXPECT_GT(results[0]["memory_GiB"], 80);
  EXPECT_GT(results[1]["time_us"], 0);
}

}  // namespace
}  // namespace ringcast::test
