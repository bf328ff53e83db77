#include <rapidcheck.h>

#include "sim/core/csv.h"
#include "sim/core/files.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

// A layer has 4096 x (6144 + 4096 + 3 x 14336) + 2 x 4096 = 218,112,000, the two tables 2 x 128256 x 4096, and the last
// norm 4096: the 8,030,261,248 that the model is published with.
TEST(HowLargeIsATransformer, Parameters) { EXPECT_EQ(parameter_count(transformer_of(llama(), 1)), 8030261248.0); }

TEST(HowLargeIsATransformer, StateIsSixteenBytesAParameterUntilItIsSharded) {
  const auto state = [](const Json& changes) {
    const MemoryUse use = memory_of(transformer_of(llama(changes), 8))[0];
    return (use.total() - use.activations).value / 8030261248.0;
  };
  EXPECT_DOUBLE_EQ(state({{"master_weights", true}}), 16);
  EXPECT_DOUBLE_EQ(state({{"master_weights", false}}), 8);
  EXPECT_DOUBLE_EQ(state({{"sharding", "optimizer"}}), 4 + 12.0 / 8);
  EXPECT_NEAR(state({{"sharding", "fsdp"}}), 2 + 3 * 2 * 218112000 / 8030261248.0, 1e-9);  // and three whole layers
}

// Korthikanti and others give s b h (34 + 5 a s / h) / t bytes a layer with sequence parallelism.
TEST(HowLargeIsATransformer, ActivationsFollowThePublishedFormula) {
  const Json gpt = llama({{"mlp", "gelu"},
                          {"ffn", 16384},
                          {"kv_heads", 32},
                          {"vocab", 0},
                          {"attention", "unfused"},
                          {"tp", 8},
                          {"sequence_parallel", true}});
  EXPECT_DOUBLE_EQ(memory_of(transformer_of(gpt, 8))[0].activations.value,
                   32 * 2048.0 * 4096 * (34 + 5 * 32 * 2048.0 / 4096) / 8);
}

// Keys and values: 2 x 32 layers x 8 heads x 128 x 2 bytes = 128 KiB a position.
TEST(HowLargeIsATransformer, TheCacheOfADecodeStep) {
  EXPECT_EQ(memory_of(transformer_of(llama({{"phase", "decode"}, {"micro_batch", 4}}), 1))[0].kv_cache.value,
            gib(1).value);
}

// With p stages, m micro-batches and v chunks on a stage, each stage idles for (p - 1) / (m v) of its work.
TEST(WhatIsAPipelinesBubble, OfOneForwardOneBackward) {
  for (const int interleave : {1, 2, 4}) {
    const StepResult step = llama_on({.topology = "h100-8", .gpus = "4"},
                                     {{"vocab", 0}, {"pp", 4}, {"interleave", interleave}, {"global_batch", 8}});
    const TimeUse& first = step.rank_groups[0];
    Duration optimiser = time_of(step, "optimiser").alone;
    EXPECT_NEAR(first.idle / (first.compute + first.exposed - optimiser), 3.0 / (8 * interleave), 0.01) << interleave;
  }
}

TEST(WhichCollectivesDoesALayoutMake, TensorAndSequenceParallel) {
  const SystemOptions node{.topology = "h100-8"};
  const Json tensor{{"vocab", 0}, {"tp", 8}, {"global_batch", 3}};
  EXPECT_EQ(calls_of(llama_on(node, tensor), Collective::all_reduce), 3 * 32 * 4);
  Json recomputed = tensor, sequence = tensor;
  recomputed["recompute"] = "full";
  sequence["sequence_parallel"] = true;
  EXPECT_EQ(calls_of(llama_on(node, recomputed), Collective::all_reduce), 3 * 32 * 6);
  EXPECT_EQ(calls_of(llama_on(node, sequence), Collective::all_gather), 3 * 32 * 6);
  EXPECT_EQ(calls_of(llama_on(node, sequence), Collective::reduce_scatter), 3 * 32 * 4);
}

TEST(WhichCollectivesDoesALayoutMake, FsdpGathersTwiceAndPrefetchHidesIt) {
  Json fsdp{{"vocab", 0}, {"sharding", "fsdp"}, {"micro_batch", 4}, {"global_batch", 64}};
  const StepResult ahead = llama_on({.topology = "h100-8"}, fsdp);
  EXPECT_EQ(calls_of(ahead, Collective::all_gather), 2 * 32 * 2);
  EXPECT_EQ(calls_of(ahead, Collective::reduce_scatter), 2 * 32);
  fsdp["prefetch"] = 0;
  EXPECT_GT(llama_on({.topology = "h100-8"}, fsdp).rank_groups[0].exposed.value,
            10 * ahead.rank_groups[0].exposed.value);
}

// A layer's gradients are 416 MiB, so a bucket of 800 MiB takes two, and one of 1 TiB waits for them all.
TEST(WhichCollectivesDoesALayoutMake, GradientBuckets) {
  EXPECT_EQ(calls_of(llama_on({.topology = "h100-8"}, {{"vocab", 0}, {"bucket", "800M"}}), Collective::all_reduce), 16);
  const StepResult at_the_end = llama_on({.topology = "h100-8"}, {{"vocab", 0}, {"bucket", "1T"}});
  EXPECT_NEAR(at_the_end.rank_groups[0].exposed / at_the_end.calls.at(0).alone, 1, 1e-6);
}

TEST(HowLongDoesATransformerTake, RepeatedLayersCostWhatListedOnesDo) {
  const auto time = [](int batch) {
    return llama_on({.topology = "h100-8"}, {{"phase", "prefill"}, {"tp", 8}, {"global_batch", batch}}).time;
  };
  EXPECT_NEAR(time(5) / time(1), 5, 1e-6);
}

TEST(HowLongDoesATransformerTake, DecodingReadsEveryWeightOnce) {
  const StepResult step = llama_on({.topology = "mi300x-8", .gpus = "1"}, {{"phase", "decode"}, {"vocab", 0}});
  const Duration reading = bytes(2 * 32 * 218112000.0) / gb_per_s(5324.8);
  EXPECT_GT(step.time / reading, 1);
  EXPECT_LT(step.time / reading, 3);
}

TEST(HowLongDoesATransformerTake, AsLongAsOnItsSlowestGpu) {
  const auto time = [](const char* what_if) {
    return llama_on({.topology = "mi300x-8", .set = {what_if}}, {{"layers", 4}, {"phase", "prefill"}}).time;
  };
  EXPECT_NEAR(time("gpu5.clock=70%") / time("gpu.clock=70%"), 1, 1e-9);
}

TEST(HowLongDoesATransformerTake, EveryLayoutEndsAndStaysBelowThePeak) {
  const System system({.topology = "mi300x-8", .nodes = "2"});
  EXPECT_TRUE(rc::check([&] {
    Json layout{
        {"layers", 9},
        {"phase", *rc::gen::element("train", "train", "prefill", "decode")},
        {"tp", *rc::gen::element(1, 2, 4)},
        {"pp", *rc::gen::element(1, 2, 4)},
        {"interleave", *rc::gen::element(1, 2)},
        {"global_batch", 32},
        {"attention", *rc::gen::element("flash", "unfused")},
        {"sharding", *rc::gen::element("none", "optimizer", "fsdp")},
        {"recompute", *rc::gen::element("none", "selective", "per-op", "full")},
        {"framework", *rc::gen::element("pytorch", "transformers", "megatron", "torchtitan", "maxtext", "vllm")},
        {"lora", *rc::gen::element(0, 0, 8)},
        {"window", *rc::gen::element(0, 256)},
        {"sequence_parallel", *rc::gen::arbitrary<bool>()}};
    if (*rc::gen::arbitrary<bool>()) {
      layout.update({{"experts", 16},
                     {"top_k", 2},
                     {"expert_ffn", 1024},
                     {"dense_layers", 1},
                     {"ep", *rc::gen::element(1, 2, 4)},
                     {"shared_ffn", *rc::gen::element(0, 1024)},
                     {"imbalance", *rc::gen::element(1, 3)},
                     {"dispatch", *rc::gen::element("alltoall", "fused")},
                     {"dispatch_overlap", *rc::gen::arbitrary<bool>()}});
    }
    if (layout["phase"] != "decode" && layout["attention"] == "flash" && layout["tp"] != 4)
      layout["cp"] = *rc::gen::element(1, 2);
    const StepResult step = predict_transformer(system, transformer_of(llama(layout), 16));
    RC_ASSERT(step.trust.band > 0);
    RC_ASSERT(step.transformer->flop_utilisation > 0 && step.transformer->flop_utilisation < 1);
    Duration path;
    for (const WorkTotal& work : step.critical_path) path += work.time;
    RC_ASSERT(std::abs(path / step.time - 1) < 1e-6);
  }));
}

TEST(DoStepsMatchAnH100, ThatNothingWasFittedOn) {
  const auto path = source_path("tests/data/validation/h100-steps.csv");
  const CsvTable table(read_text(path), path, {"phase", "time_us"});
  const System system({.topology = "h100-8", .gpus = "1"});
  double mean = 0;
  for (const CsvRow& row : table.rows()) {
    Json shape;
    for (const char* key : {"phase", "mlp", "recompute"}) shape[key] = table.text(row, key);
    for (const char* key :
         {"layers", "hidden", "ffn", "heads", "kv_heads", "vocab", "seq", "micro_batch", "global_batch"})
      shape[key] = table.integer(row, key);
    const StepResult step = predict_transformer(system, transformer_of(shape, 1));
    const MemoryUse& memory = step.transformer->memory[0];
    const Bytes held = memory.total() - (shape["phase"] == "prefill" ? memory.kv_cache : Bytes{});
    const double error = step.time.us() / table.number(row, "time_us") - 1;
    const double memory_error = held / gib(table.number(row, "memory_GiB")) - 1;
    fmt::print("{:<8} time {:+.1f}%, memory {:+.1f}%\n", table.text(row, "phase"), 100 * error, 100 * memory_error);
    EXPECT_LT(std::abs(error), 0.1) << shape;
    EXPECT_LT(std::abs(memory_error), 0.15) << shape;
    mean += std::abs(error) / table.rows().size();
  }
  EXPECT_LT(mean, 0.025);
}

TEST(WhichLayoutsAreRefused, ThoseThatDoNotDivide) {
  const auto error = [](const Json& changes) { return error_of([&] { transformer_of(llama(changes), 8); }); };
  EXPECT_THAT(error({{"tp", 2}, {"pp", 3}}), HasSubstr("tp 2 x pp 3 does not divide the 8 GPUs"));
  EXPECT_THAT(error({{"global_batch", 12}}), HasSubstr("does not divide global_batch 12"));
  EXPECT_THAT(error({{"pp", 4}, {"interleave", 2}, {"global_batch", 6}}),
              HasSubstr("pp 4 to divide the 3 micro-batches"));
  EXPECT_THAT(error({{"pp", 8}, {"layers", 4}}), HasSubstr("more than the 4 layers"));
}

TEST(WhatDoesRunShowOfAStep, ASweepMarksWhatCannotRunAndWritesAPageAndATimeline) {
  const Json scenario{{"version", 1},
                      {"title", "<b>layouts</b>"},
                      {"system", {{"topology", "h100-8"}}},
                      {"workload", {{"transformer", llama({{"master_weights", true}})}}},
                      {"sweep", {{"workload.transformer.tp", {1, 3, 8}}}}};
  const auto page = scratch_path("step.html"), timeline = scratch_path("step.trace.json");
  const Outcome run =
      run_ringcast({"run", scratch_file("layouts.json", scenario.dump()), "--html", page, "--timeline", timeline});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("GiB on a GPU with 80.0"), HasSubstr("tp 3 x pp 1 does not divide")));
  EXPECT_THAT(read_text(page), testing::AllOf(HasSubstr("exposed communication"), HasSubstr("Critical path"),
                                              Not(HasSubstr("<b>layouts"))));
  EXPECT_THAT(Json::parse(read_text(timeline)).dump(),
              testing::AllOf(HasSubstr("critical path"), HasSubstr("tensor all-reduce")));
}

TEST(HowLongDoesATransformerTake, DecodingBatchesEverySequenceAndGainsFromNarrowerWeights) {
  const auto decoded = [](const char* type) {
    return llama_on({.topology = "mi300x-8", .gpus = "1"}, {{"phase", "decode"}, {"global_batch", 8}, {"dtype", type}});
  };
  EXPECT_EQ(decoded("bf16").transformer->layout.micro_batches, 1);
  EXPECT_EQ(transformer_of(llama({{"phase", "decode"}, {"global_batch", 64}, {"pp", 2}}), 2).micro_batch, 32);
  EXPECT_LT(decoded("fp8").time, decoded("bf16").time);
}

// Twice the nodes take twice the batch in a little more time.
TEST(WhatDoesRunShowOfAStep, StepsOfUnequalBatchesRankByTheirRate) {
  const Json scenario{{"version", 1},
                      {"system", {{"topology", "h100-8"}}},
                      {"workload", {{"transformer", llama({{"layers", 4}})}}},
                      {"sweep", {{"system.nodes", {1, 2}}}}};
  const Json run =
      Json::parse(run_ringcast({"run", scratch_file("rate.json", scenario.dump()), "--format", "json"}).out);
  EXPECT_EQ(run["ranked_by"], "tokens_per_s");
  EXPECT_EQ(run["ranking"][0]["nodes"], 2);
  EXPECT_GT(run["results"][1]["time_us"], run["results"][0]["time_us"]);
  EXPECT_LT(run["results"][1]["vs_base_percent"], 0);
}

TEST(WhatDoesRunShowOfAStep, OneThatDoesNotFitFailsACheckOfItsTime) {
  const auto status = [](const Json& expected) {
    const Json scenario{{"version", 1},
                        {"system", {{"topology", "h100-8"}, {"gpus", 1}}},
                        {"workload", {{"transformer", llama({{"master_weights", true}})}}},
                        {"expect", {expected}}};
    return run_ringcast({"check", scratch_file("fits.json", scenario.dump())}).status;
  };
  EXPECT_EQ(status({{"time_us", {{"max", "100s"}}}}), 1);
  EXPECT_EQ(status({{"feasible", false}, {"memory_GiB", {{"min", "80G"}}}}), 0);
}

}  // namespace
}  // namespace ringcast::test
