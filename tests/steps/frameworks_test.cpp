#include <numeric>

#include "sim/calibrate/steps/step_fit.h"
#include "sim/core/csv.h"
#include "sim/core/facts.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/measurements.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

std::int64_t kernels_in(const StepResult& step) {
  std::int64_t count = 0;
  for (const WorkTotal& kernel : step.kernels) count += kernel.count;
  return count;
}

TEST(WhatDoesAFrameworkBring, AtMostFiveFittedTerms) {
  for (const std::string& name : fact_names("frameworks")) {
    const auto terms = load_fact("frameworks", name).root()["terms"].members();
    EXPECT_LE(std::ranges::count_if(
                  terms, [](const auto& term) { return term.second["source"].text().starts_with("fitted"); }),
              5)
        << name;
    EXPECT_GT(load_framework(name).measured.count, 0) << name;
  }
}

// With kernels of a few microseconds the step takes as long as the host needs to launch them, in listed and repeated
// layers.
TEST(WhatDoesTheHostCost, ItSetsTheTimeOfShortKernelsUnlessTheyAreAGraph) {
  const Json tiny{{"framework", "transformers"},
                  {"hidden", 256},
                  {"ffn", 512},
                  {"heads", 8},
                  {"seq", 16},
                  {"vocab", 0},
                  {"global_batch", 4}};
  const StepTerms terms = load_framework("transformers").terms;
  const StepResult eager = llama_on({.topology = "h100-8", .gpus = "1"}, tiny);
  EXPECT_NEAR(eager.time.us() / (kernels_in(eager) * terms.host_us_per_kernel + terms.host_us_per_step), 1, 0.01);
  EXPECT_THAT(eager.trust.reason, HasSubstr("the host sets the pace"));
  EXPECT_LT(llama_on({.topology = "h100-8", .gpus = "1", .launch = "graph"}, tiny).time / eager.time, 0.2);

  Json lean = tiny;
  lean.erase("framework");
  const StepResult ideal = llama_on({.topology = "h100-8", .gpus = "1"}, lean);
  EXPECT_EQ(ideal.rank_groups[0].idle, Duration{});
  EXPECT_GT(ideal.time.us() * ideal.trust.high(), 30.0 * kernels_in(ideal));
}

// 1.07 for the long run, and 1 + 0.055 sqrt(2 ln 8) = 1.1122 for the slowest of eight.
TEST(WhoWaitsForAStraggler, OnlyRanksThatCommunicateAndOnEveryVendor) {
  for (const char* topology : {"h100-8", "mi300x-8"}) {
    const auto factor = [&](Json changes) {
      changes["layers"] = 1;
      return llama_on({.topology = topology}, changes).sustained_factor;
    };
    EXPECT_NEAR(factor({{"phase", "prefill"}}), 1.07, 1e-9);
    EXPECT_NEAR(factor({{"phase", "prefill"}, {"tp", 8}}), 1.07 * 1.1122, 1e-4);
    EXPECT_NEAR(factor({{"phase", "train"}}), 1.07 * 1.1122, 1e-4);
  }
}

TEST(DoStepsMatchAnH100, OfHuggingFaceModelsThatNothingWasFittedOn) {
  const auto path = source_path("tests/data/validation/h100-transformers.csv");
  const CsvTable table(read_text(path), path, {"config"});
  const std::vector<MeasuredStep> steps = read_measurements({path}).steps;
  std::vector<double> time_errors;
  double memory_errors = 0, inside = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Warnings warnings;
    const StepSample sample = sample_of(steps[i], {.topology = "h100-8", .gpus = "1"}, path.parent_path(), warnings);
    const StepResult step = predict_transformer(*sample.system, sample.model);
    const double error = step.time / sample.time - 1;
    const double memory = step.transformer->memory[0].total() / gib(table.number(table.rows()[i], "memory_GiB")) - 1;
    fmt::print("{:<26} {:<9} time {:+.1f}%, memory {:+.1f}%, band {:.0f}%\n", table.text(table.rows()[i], "config"),
               table.text(table.rows()[i], "phase"), 100 * error, 100 * memory, 100 * *step.trust.band);
    // Generating waits for the host, and this machine's was much faster than the fitted ones.
    if (!step.transformer->generation) time_errors.push_back(std::abs(error));
    memory_errors += std::abs(memory);
    inside += sample.time >= step.time * step.trust.low() && sample.time <= step.time * step.trust.high() ? 1 : 0;
  }
  const auto count = static_cast<double>(steps.size());
  const double mean = std::reduce(time_errors.begin(), time_errors.end()) / static_cast<double>(time_errors.size());
  fmt::print("mean errors: time {:.1f}%, memory {:.1f}%; {} of {} inside\n", 100 * mean, 100 * memory_errors / count,
             inside, count);
  EXPECT_LT(mean, 0.045);
  EXPECT_LT(memory_errors / count, 0.05);
  EXPECT_GE(inside / count, 0.8);
}

TEST(HowFarIsAStepTrusted, AsFarAsItIsLikeTheMeasuredOnes) {
  const SystemOptions node{.topology = "h100-8"};
  const auto trust = [&](const SystemOptions& options, Json changes) {
    changes.update({{"layers", 4}, {"micro_batch", 4}, {"sharding", "fsdp"}});
    return llama_on(options, changes).trust;
  };
  const Trust measured = trust(node, Json::object());
  EXPECT_EQ(measured.basis, Basis::calibrated);
  const auto expect_wider = [&](const Trust& other, const char* reason) {
    EXPECT_GT(other.band, measured.band) << reason;
    EXPECT_NE(other.basis, Basis::calibrated) << reason;
    EXPECT_THAT(other.reason, HasSubstr(reason));
  };
  expect_wider(trust(node, {{"dtype", "fp8"}}), "with fp8");
  expect_wider(trust(node, {{"experts", 8}, {"top_k", 2}}), "with experts");
  const std::string config = scratch_file("llama.json", R"({"model_type": "llama", "hidden_size": 4096})");
  expect_wider(trust(node, {{"config", config}}), "no 'framework' is named");
  expect_wider(trust(node, {{"ffn", 14333}}), "no multiple of 8");
  expect_wider(trust({.topology = "h100-8", .model = "h200"}, Json::object()), "another product");
  expect_wider(trust({.topology = "mi300x-8"}, Json::object()), "on these GPUs");
  expect_wider(trust({.topology = "h100-8", .set = {"gpu.clock=80%"}}, Json::object()), "what-if");
  expect_wider(trust({.topology = "h100-8", .nodes = "128"}, Json::object()), "reach only 512 GPUs");
}

TEST(HowFarIsAStepTrusted, AListOfOperationsAsFarAsItsParts) {
  const auto band = [](const char* ops) { return *ops_on({.topology = "h100-8"}, ops).trust.band; };
  EXPECT_NEAR(band(R"([{"time": "1ms"}])"), 0.03, 0.001);
  EXPECT_GT(band(R"([{"collective": {"kind": "all_reduce", "size": "1M"}}])"), 0.1);
}

Json served(const Json& changes) {
  Json model{{"framework", "vllm"}, {"phase", "generate"}, {"seq", 1000}, {"output_len", 200}, {"global_batch", 16}};
  model.update(changes);
  return model;
}

TEST(HowLongDoesAGenerationTake, APrefillAndThenOneTokenAtATime) {
  const SystemOptions gpu{.topology = "mi300x-8", .gpus = "1"};
  const StepResult whole = llama_on(gpu, served(Json::object()));
  const auto [first, each, count] = *whole.transformer->generation;
  EXPECT_EQ(first, llama_on(gpu, served({{"phase", "prefill"}, {"micro_batch", 16}})).time);
  EXPECT_EQ(each, llama_on(gpu, served({{"phase", "decode"}, {"seq", 1100}})).time);
  EXPECT_NEAR(whole.time / (first + each * 199), 1, 1e-12);
  EXPECT_NEAR(whole.transformer->tokens_per_second * whole.time.value, 16 * 200, 1e-6);
  Duration path;
  for (const WorkTotal& work : whole.critical_path) path += work.time;
  EXPECT_NEAR(path / whole.time, 1, 1e-6);
}

// 257 prompts of 128 tokens are three batches of 86, and 31 sequences are parts of 4 on eight stages, as 32 are.
TEST(HowLongDoesAGenerationTake, AboutAsLongWithABatchThatDividesBadly) {
  const auto times = [](Json changes, int batch) {
    changes.update({{"seq", 128}, {"global_batch", batch}});
    return *llama_on({.topology = "mi300x-8"}, served(changes)).transformer->generation;
  };
  EXPECT_NEAR(times({{"tp", 8}}, 257).first_token / times({{"tp", 8}}, 256).first_token, 1, 0.1);
  EXPECT_EQ(times({{"pp", 8}}, 31).per_token, times({{"pp", 8}}, 32).per_token);
  const StepResult decoded =
      llama_on({.topology = "mi300x-8"}, served({{"phase", "decode"}, {"pp", 8}, {"seq", 228}, {"global_batch", 32}}));
  EXPECT_EQ(decoded.time, times({{"pp", 8}}, 32).per_token);
}

// Each of eight GPUs has an eighth of every expert, so even one token's work is shared.
TEST(HowLongDoesAGenerationTake, LessWithExpertsSplitOverTheTensorGroup) {
  const auto step = [](int ep) {
    return llama_on({.topology = "mi300x-8"},
                    served({{"experts", 8}, {"top_k", 2}, {"tp", 8}, {"ep", ep}, {"global_batch", 1}}));
  };
  EXPECT_EQ(step(1).transformer->memory[0].weights, step(8).transformer->memory[0].weights);
  EXPECT_LT(step(1).time / step(8).time, 0.8);
}

TEST(HowFarIsAStepTrusted, NotFarWhereTheHostSetsItsPace) {
  const StepResult step = llama_on(
      {.topology = "h100-8"}, {{"framework", "megatron"}, {"tp", 8}, {"sequence_parallel", true}, {"global_batch", 4}});
  EXPECT_THAT(step.trust.reason, HasSubstr("the host sets the pace"));
  EXPECT_GT(step.trust.band, 0.3);
}

// Nine tenths of 192 GiB, less 15 GiB of weights, is 157.8 GiB. A sequence of 1,200 positions takes 150 MiB, or 75 in
// FP8. So 1,077 would fit, but for about 2 GiB that a prefill of 16 prompts needs.
TEST(HowManySequencesFit, AsManyAsTheirCachesLeaveRoomFor) {
  const SystemOptions gpu{.topology = "mi300x-8", .gpus = "1"};
  const std::int64_t most = *llama_on(gpu, served(Json::object())).transformer->largest_batch;
  EXPECT_NEAR(most, 1066, 8);
  EXPECT_NEAR(*llama_on(gpu, served({{"kv_dtype", "fp8"}})).transformer->largest_batch, 2.0 * most, 1);
  EXPECT_TRUE(llama_on(gpu, served({{"global_batch", most}})).transformer->fits());
  EXPECT_FALSE(llama_on(gpu, served({{"global_batch", most + 16}})).transformer->fits());
}

TEST(WhichKeysGetAWarning, ThoseThatDoNothingOrHarm) {
  const auto warnings = [](const Json& changes) {
    return join(llama_on({.topology = "h100-8", .gpus = "1"}, changes).warnings, "\n");
  };
  EXPECT_THAT(warnings({{"phase", "decode"}, {"micro_batch", 1}, {"global_batch", 8}}), HasSubstr("in 8 turns"));
  EXPECT_THAT(warnings({{"output_len", 8}}), HasSubstr("'output_len' is ignored"));
  EXPECT_THAT(warnings({{"framework", "megatron"}, {"compile", true}}), HasSubstr("'compile' is ignored"));
  EXPECT_THAT(error_of([&] { warnings({{"phase", "generate"}}); }), HasSubstr("needs 'output_len'"));
  EXPECT_THAT(error_of([&] { warnings({{"framework", "megatorn"}}); }), HasSubstr("did you mean 'megatron'"));
}

TEST(HowLongIsATokenInAPipeline, NoLongerForASmallerBatch) {
  Duration smaller;
  for (int batch = 1; batch <= 9; ++batch) {
    const Duration time = llama_on({.topology = "mi300x-8", .gpus = "4"},
                                   {{"framework", "vllm"}, {"phase", "decode"}, {"pp", 4}, {"global_batch", batch}})
                              .time;
    EXPECT_GE(time, smaller * 0.98) << batch;  // fewer, larger parts queue a little less
    smaller = time;
  }
}

// Two tables of 128256 x 4096 keep two bytes each, and the other 6.98 billion weights have one.
TEST(HowMuchMemoryDoesAServerNeed, ItsTablesStayWideInFp8) {
  const StepResult step =
      llama_on({.topology = "mi300x-8", .gpus = "1"}, {{"framework", "vllm"}, {"phase", "decode"}, {"dtype", "fp8"}});
  EXPECT_NEAR(step.transformer->memory.at(0).weights.value, 8030261248.0 + 2 * 128256.0 * 4096, 1e6);
}

}  // namespace
}  // namespace ringcast::test
