// Experts, grouped and misaligned GEMMs, attention's libraries and masks, clocks, and the band of each answer.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "sim/device/kernel_families.h"
#include "sim/predict/kernel.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

KernelCost priced(const std::string& model, const Kernel& kernel, const std::vector<std::string>& set = {}) {
  return predict_kernels(model, set, {{kernel}}).results[0].cost;
}

Kernel described(const std::string& family, const KernelFields& fields) {
  return make_kernel(find_kernel_family(family), fields);
}

Gpu shipped_gpu(const std::string& name) { return read_gpu(load_model_file(name)); }

constexpr Attention kLongAttention{DataType::bf16, 4, 32, 8, 8192, 8192, 128, true};

TEST(HowLongAreExperts, TwoTokensReadOnlyTheExpertsThatTheyReach) {
  // Each of 8 experts is missed by both tokens with a chance of (6/8)^2, so 3.5 are reached: 3.5 * 3 * 4096 * 2048 * 2
  // bytes of weights. The tokens, the inner activations twice and the four results add 80 KiB.
  const ExpertParameters ideal{.launch_us = 10,
                               .operand_rate = 1e9,
                               .step_cycles = 0,
                               .group_cycles = 0,
                               .read_efficiency = 1,
                               .sum_efficiency = 1,
                               .exposure = 0};
  const Gpu gpu = shipped_gpu("gfx942");
  const KernelCost cost =
      experts_cost(gpu, ideal, {.tokens = 2, .experts = 8, .top_k = 2, .hidden = 4096, .expert_ffn = 2048});
  EXPECT_EQ(cost.limit, KernelLimit::memory);
  EXPECT_NEAR(cost.time.us(), 10 + ((mib(168) + kib(80)) / gpu.hbm_bandwidth).us(), 1e-6);
  EXPECT_EQ(cost.flops, 6.0 * 2 * 2 * 4096 * 2048);
}

RC_GTEST_PROP(HowLongAreExperts, NeverBeatThePeakNorGainFromMoreTokens, ()) {
  const auto within = [](std::int64_t most) {
    return *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(1, most + 1));
  };
  Experts layer{DataType::fp8, DataType::fp4, {}, within(20000), within(512), 1, 64 * within(128), 64 * within(64)};
  layer.top_k = within(std::min<std::int64_t>(layer.experts, 10));
  const KernelCost cost = priced("gfx950", layer);
  RC_ASSERT(cost.flops / cost.time.value <= peak_flop_rate(shipped_gpu("gfx950"), DataType::fp8));
  RC_ASSERT(cost.bytes / cost.time <= shipped_gpu("gfx950").hbm_bandwidth);
  layer.tokens *= 2;
  RC_ASSERT(priced("gfx950", layer).time.value >= cost.time.value);
}

TEST(HowLongIsAGroupedGemm, EachGroupIsPaddedToWholeTiles) {
  // 1, 129 and 256 rows take 1 + 2 + 2 tiles of 128, and the empty group none; each has 4 tiles along n.
  const auto gemm = std::get<Gemm>(
      described("grouped_gemm", {{"dtype", "bf16"}, {"rows", "1 0 129 256"}, {"n", "512"}, {"k", "64"}}));
  const KernelCost cost =
      gemm_cost(shipped_gpu("sm90"), {.largest_tile = 128, .smallest_tile = 128, .most_splits = 1}, gemm);
  EXPECT_EQ(cost.occupancy.launch.groups, 20);
  EXPECT_NEAR(cost.flops, 2.0 * 386 * 512 * 64, 1e-3);
  EXPECT_NEAR(cost.bytes.value, 2.0 * (386 * 64 + 3 * 512 * 64 + 386 * 512), 1e-3);
  EXPECT_THAT(error_of([] {
                described("grouped_gemm", {{"dtype", "bf16"}, {"rows", "0 0"}, {"n", "1"}, {"k", "1"}});
              }),
              HasSubstr("at least one group"));
}

TEST(HowLongIsAMisalignedGemm, OddRowsHalveTheRateOfEvenOnesOnNvidia) {
  for (const std::string model : {"sm90", "sm80"}) {
    const auto time = [&](std::int64_t k) { return priced(model, Gemm{.m = 4096, .n = 4096, .k = k}).time; };
    EXPECT_GT(time(4098) / time(4096), 1.6) << model;
    EXPECT_NEAR(time(4097) / time(4098), 1.75, 0.3) << model;
    EXPECT_NEAR(time(4104) / time(4096), 1, 0.1) << model;
  }
  EXPECT_EQ(priced("sm90", Gemm{.m = 4096, .n = 4096, .k = 4097}).trust.basis, Basis::calibrated);
}

TEST(HowLongIsAGemm, OneMoreRowIsNoCliff) {
  for (const auto& [model, type] : {std::pair("gfx1030", DataType::fp32), std::pair("gfx942", DataType::fp8),
                                    std::pair("gfx950", DataType::bf16), std::pair("sm90", DataType::bf16)}) {
    Duration last, longest;
    for (std::int64_t m = 1; m <= 300; ++m) {
      const Duration time = priced(model, Gemm{.dtype = type, .m = m, .n = 6144, .k = 2048}).time;
      EXPECT_TRUE(m == 1 || (time < 1.2 * last && time > 0.88 * longest)) << model << " " << m;
      last = time;
      longest = std::max(longest, time);
    }
  }
}

TEST(HowLongIsAttention, AWindowLeavesABandOfScores) {
  // With a window of 3, six queries see 1 + 2 + 3 + 3 + 3 + 3 keys.
  const KernelFields six{{"dtype", "bf16"}, {"heads", "1"}, {"seq", "6"}, {"head_dim", "64"}, {"window", "3"}};
  EXPECT_EQ(priced("sm90", described("attention", six)).flops, 15 * 4 * 64);
  // A query reads the keys and values of its window, and no others.
  Attention decode{DataType::bf16, 1, 2, 2, 1, 100000, 64, true};
  decode.window = 1000;
  EXPECT_EQ(priced("sm90", decode).bytes, bytes(2 * 2 * 64 * (2 * 1000 + 2)));
  Attention sliding = kLongAttention;
  sliding.window = 1024;
  EXPECT_NEAR(priced("sm90", sliding).time / priced("sm90", kLongAttention).time, 0.31, 0.06);
}

TEST(HowLongIsAttention, LatentValuesAreNarrowerAndShareTheKeysEntry) {
  Attention prefill{DataType::bf16, 1, 16, 16, 1000, 1000, 192};
  prefill.head_dim_v = 128;
  EXPECT_EQ(priced("gfx942", prefill).flops, 2.0 * 16 * 1000 * 1000 * (192 + 128));
  prefill.backward = true;
  EXPECT_NEAR(priced("gfx942", prefill).flops, 2.0 * 16 * 1000 * 1000 * (3 * 192 + 2 * 128), 1);
  Attention decode{DataType::bf16, 1, 16, 1, 1, 1000, 576};
  decode.head_dim_v = 512;
  EXPECT_EQ(priced("gfx950", decode).bytes, bytes(2 * (1000 * 576 + 16 * (576 + 512))));
}

TEST(HowLongIsAttention, EachLibraryHasItsOwnFitAndOthersBorrowAWideBand) {
  const auto with = [](AttentionLibrary library) {
    Attention attention = kLongAttention;
    attention.library = library;
    return priced("sm90", attention);
  };
  EXPECT_GT(with(AttentionLibrary::flash_2).time / with(AttentionLibrary::cudnn).time, 1.5);
  EXPECT_EQ(with(AttentionLibrary::cudnn).time, priced("sm90", kLongAttention).time);
  const Trust borrowed = with(AttentionLibrary::triton).trust;
  EXPECT_EQ(borrowed.basis, Basis::extrapolated);
  EXPECT_THAT(borrowed.reason, HasSubstr("no bf16 triton attention was measured"));
  EXPECT_GT(borrowed.high(), 1.8);
}

TEST(HowLongAreRows, OneRowTakesItsLifeAndManyTakeTurns) {
  // A row of 4000 lives 1000 + 4000 * 0.5 cycles. 132 units take 528 rows in two turns of two.
  const RowParameters p{.launch_us = 1, .row_cycles = 1000, .long_cycles = 0.5, .long_rows = 2, .in_series = 0};
  Gpu gpu = shipped_gpu("sm90");
  gpu.hbm_bandwidth = gb_per_s(1e9);
  const auto time_us = [&](std::int64_t rows) {
    return rows_cost(gpu, p, {}, {Streaming::Op::norm, DataType::bf16, rows, 4000}, CacheState::cold).time.us();
  };
  EXPECT_NEAR(time_us(1), 1 + 3000 / 1980.0, 1e-6);
  EXPECT_NEAR(time_us(528), 1 + 6000 / 1980.0, 1e-6);
}

TEST(AtWhichClock, ABurstIsFasterAndAnUnstatedClockWidensTheBand) {
  const auto at = [](const std::string& model, std::optional<ClockState> clock) {
    return priced(model, Gemm{.m = 4096, .n = 8192, .k = 4096, .clock = clock});
  };
  EXPECT_NEAR(at("sm90", ClockState::sustained).time / at("sm90", ClockState::burst).time, 1.14, 0.07);
  EXPECT_EQ(at("sm90", {}).clock, ClockState::burst);
  EXPECT_EQ(at("gfx942", ClockState::burst).time, at("gfx942", {}).time);
  EXPECT_GT(at("gfx942", ClockState::burst).trust.high(), at("gfx942", {}).trust.high());
}

TEST(HowLongOnAPartition, ItHasItsShareOfTheBandwidth) {
  const Streaming copy{Streaming::Op::copy, DataType::fp64, 1 << 29};
  EXPECT_NEAR(priced("mi300x", copy, {"gpu.partition=cpx"}).time / priced("mi300x", copy).time, 8, 0.1);
  EXPECT_THAT(error_of([&] { priced("sm90", copy, {"gpu.partition=cpx"}); }), HasSubstr("no CPX mode"));
}

TEST(HowFarIsAKernelTrusted, EveryAnswerHasABandThatWidensWithEachDoubt) {
  const Gemm gemm{.dtype = DataType::fp8, .m = 4096, .n = 7168, .k = 2048};
  Gemm tensor = gemm;
  tensor.scaling = Scaling::tensor;
  const Trust fitted = priced("gfx942", gemm).trust, changed = priced("gfx942", gemm, {"gpu.clock=90%"}).trust;
  const Trust borrowed = priced("gfx942", tensor).trust, unmeasured = priced("sm100", gemm).trust;
  EXPECT_LT(fitted.high(), changed.high());
  EXPECT_LT(changed.high(), borrowed.high());
  EXPECT_LT(borrowed.high(), unmeasured.high());
  EXPECT_THAT(borrowed.reason, HasSubstr("no fp8 tensor GEMM was measured, so this uses the fp8 row fit"));
}

TEST(HowFarIsAKernelTrusted, NotWithRowsOrHeadsUnlikeAnyThatWereMeasured) {
  EXPECT_EQ(priced("sm90", Streaming{Streaming::Op::norm, DataType::bf16, 4096, 8192}).trust.basis, Basis::calibrated);
  EXPECT_EQ(priced("sm90", Streaming{Streaming::Op::norm, DataType::bf16, 2, 1 << 24}).trust.basis,
            Basis::extrapolated);
  Attention narrow = kLongAttention;
  narrow.head_dim_v = 32;
  EXPECT_EQ(priced("sm90", narrow).trust.basis, Basis::extrapolated);
  const KernelCost odd = priced("gfx950", Gemm{.m = 4096, .n = 4095, .k = 4096});
  EXPECT_LT(odd.time, 2 * priced("gfx950", Gemm{.m = 4096, .n = 4096, .k = 4096}).time);
  EXPECT_GT(odd.trust.high(), 1.9);
}

TEST(HowLongIsAGemm, AProductRunsAtItsOwnClock) {
  // 1456 MHz against 1207, less what the launch and memory hide.
  const Gemm gemm{.m = 8192, .n = 8192, .k = 8192};
  EXPECT_NEAR(priced("mi300x", gemm).time / priced("mi325x", gemm).time, 1.17, 0.04);
}

TEST(AreShippedFitsSound, EveryKindOfAGpuHasTheSameHardwareTermsWithinTheirBounds) {
  for (const std::string name : {"gfx942", "gfx950", "gfx1030", "sm90"}) {
    const auto& fits = cached_kernel_model(load_model_file(name))->gemm;
    for (const auto& spec : specs_of(GemmParameters{})) {
      if (!spec.of_hardware) continue;
      const double value = fits.begin()->second.parameters.*spec.member;
      EXPECT_LT(value, spec.most) << name << " " << spec.name;
      for (const auto& [kind, fit] : fits) {
        EXPECT_EQ(fit.parameters.*spec.member, value) << name << " " << spec.name;
        EXPECT_EQ(parse_kernel_kind(to_string(kind)), kind);
      }
    }
  }
}

TEST(IsABadKernelRefused, WithAScalingOrTypeThatItCannotHave) {
  const auto error = [](const std::string& family, const KernelFields& fields) {
    return error_of([&] { priced("gfx942", described(family, fields)); });
  };
  EXPECT_THAT(error("gemm", {{"dtype", "bf16"}, {"scaling", "row"}, {"m", "1"}, {"n", "1"}, {"k", "1"}}),
              HasSubstr("bf16 has no scaling"));
  EXPECT_THAT(error("gemm", {{"dtype", "fp4"}, {"m", "1"}, {"n", "1"}, {"k", "1"}}), HasSubstr("gfx942 has no fp4"));
  EXPECT_THAT(error("copy", {{"dtype", "fp4"}, {"m", "1"}}), HasSubstr("not modelled here"));
  EXPECT_THAT(
      error(
          "moe",
          {{"dtype", "bf16"}, {"tokens", "1"}, {"experts", "2"}, {"top_k", "3"}, {"hidden", "1"}, {"expert_ffn", "1"}}),
      HasSubstr("top_k (3)"));
}

}  // namespace
}  // namespace ringcast::test
