#include "sim/device/kernel_cost.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <nlohmann/json.hpp>

#include "sim/core/data_folder.h"
#include "sim/device/kernel_families.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

const KernelModel& shipped_kernels(const std::string& name) {
  static std::map<std::string, KernelModel> models;
  if (!models.contains(name)) models[name] = read_kernel_model(load_model_file(name));
  return models.at(name);
}

KernelCost cost_on(const std::string& name, const Kernel& kernel, const std::string& what_if = "") {
  Gpu gpu = shipped_kernels(name).gpu;
  if (!what_if.empty()) apply(parse_what_if(what_if), gpu);
  return kernel_cost(gpu, shipped_kernels(name), kernel);
}

TEST(WhatLimitsOccupancy, RegistersLdsOrWaves) {
  const Gpu& gpu = shipped_kernels("gfx942").gpu;
  // 216 registers allow 2 waves on each of 4 SIMDs: one group of 8 waves. 3584 groups on 304 units take 12 rounds.
  const Occupancy dense = occupancy_of(gpu, {3584, 512, 216, kib(48)});
  EXPECT_EQ(dense.groups_per_unit, 1);
  EXPECT_EQ(dense.rounds, 12);
  EXPECT_EQ(dense.share, 0.25);
  // 64 KiB holds three groups of 20 KiB.
  EXPECT_EQ(occupancy_of(gpu, {1, 256, 32, kib(20)}).groups_per_unit, 3);
  EXPECT_EQ(occupancy_of(gpu, {1, 256, 32, kib(20)}).limited_by, "LDS");
  // 32 waves hold eight groups of 4.
  EXPECT_EQ(occupancy_of(gpu, {1, 256, 32}).groups_per_unit, 8);
  EXPECT_THAT(error_of([&] { checked_occupancy(gpu, {1, 256, 32, kib(65)}); }), HasSubstr("65 KiB of LDS"));
}

TEST(HowLongIsAGemm, OneRoundOfIdealTilesByHand) {
  // 304 tiles of 128 x 128 x 4096, one a unit: 2 * 128 * 128 * 4096 / 2048 = 65536 cycles at 1207 MHz, plus the launch.
  const GemmParameters ideal{
      .launch_us = 2, .efficiency = 1, .operand_rate = 1e12, .store_rate = 1e12, .group_cycles = 0, .exposure = 0};
  const Gemm gemm{.m = 128 * 19, .n = 128 * 16, .k = 4096};
  EXPECT_NEAR(gemm_time(shipped_kernels("gfx942").gpu, ideal, gemm, {128, 128}).us(), 2 + 65536 / 1207.0, 1e-3);
}

TEST(HowLongIsAGemm, DenseWorkOnMi300xRunsNearItsSustainedClock) {
  const KernelCost cost = cost_on("gfx942", Gemm{.m = 8192, .n = 8192, .k = 8192});
  EXPECT_EQ(cost.limit, KernelLimit::matrix);
  EXPECT_NEAR(cost.clock_hz / 1e6, 1207, 120);
  EXPECT_NEAR(cost.flops / cost.time.value / 1e12, 640, 70);
}

TEST(HowLongIsAGemm, WhatIfsMoveTheResourceThatLimits) {
  const Gemm dense{.dtype = DataType::fp16, .m = 8192, .n = 8192, .k = 8192};
  const Gemm thin{.dtype = DataType::fp16, .m = 8, .n = 8192, .k = 8192};
  for (const std::string model : {"gfx942", "sm90", "sm80"}) {
    EXPECT_NEAR(cost_on(model, dense, "gpu.compute_units=50%").time / cost_on(model, dense).time, 2, 0.2) << model;
    EXPECT_NEAR(cost_on(model, dense, "gpu.hbm_bandwidth=200%").time / cost_on(model, dense).time, 1, 0.05) << model;
    EXPECT_NEAR(cost_on(model, thin, "gpu.hbm_bandwidth=50%").time / cost_on(model, thin).time, 1.8, 0.25) << model;
  }
}

RC_GTEST_PROP(HowLongIsAGemm, NeverBeatsThePeakAndNeverGainsFromLessHardware, ()) {
  const std::string model = *rc::gen::element<std::string>("gfx942", "gfx1030", "sm90", "sm80");
  const auto size = [] { return *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(1, 20000)); };
  const Gemm gemm{DataType::fp16, *rc::gen::arbitrary<bool>(), *rc::gen::arbitrary<bool>(), 1, size(), size(), size()};
  const KernelCost cost = cost_on(model, gemm);
  RC_ASSERT(cost.flops / cost.time.value <= 1.000001 * peak_flop_rate(shipped_kernels(model).gpu, gemm.dtype));
  for (const char* less : {"gpu.hbm_bandwidth=60%", "gpu.clock=60%", "gpu.compute_units=50%"}) {
    RC_ASSERT(cost_on(model, gemm, less).time.value >= 0.999 * cost.time.value);
  }
}

TEST(HowLongIsAStream, ColdCopyByHand) {
  // 2 x 1 GiB at 80% of 512 GB/s, plus 3 us.
  const StreamingParameters p{
      .launch_us = 3, .ramp_us = 0, .read_efficiency = 0.8, .write_efficiency = 0.8, .turnaround = 0};
  const Streaming copy{Streaming::Op::copy, DataType::fp32, 1 << 28};
  const KernelCost cost = streaming_cost(shipped_kernels("gfx1030").gpu, p, copy, CacheState::cold);
  EXPECT_NEAR(cost.time.us(), 3 + 2147483648.0 / 409.6e3, 1e-6);
  EXPECT_EQ(cost.hbm_bytes, gib(2));
}

TEST(HowLongIsAStream, WarmDataComesFromTheLevelThatHoldsIt) {
  const auto limit = [](std::int64_t mebibytes) {
    return cost_on("gfx1030",
                   Streaming{Streaming::Op::copy, DataType::fp32, mebibytes << 17, 1, 1, 1, CacheState::warm})
        .limit;
  };
  EXPECT_EQ(limit(64), KernelLimit::last_level);
  EXPECT_EQ(limit(1024), KernelLimit::memory);
}

TEST(HowLongIsAttention, MaskBackwardAndDecodeKeepTheirProportions) {
  for (const std::string model : {"gfx942", "sm90", "sm80"}) {
    const auto time = [&](bool causal, bool backward) {
      return cost_on(model, Attention{DataType::bf16, 4, 32, 8, 8192, 8192, 128, causal, backward}).time;
    };
    EXPECT_NEAR(time(true, false) / time(false, false), 0.53, 0.05) << model;
    EXPECT_NEAR(time(true, true) / time(true, false), 3, 0.5) << model;
    // Decoding reads 64 x 8 x 8192 x 128 x 2 bytes of keys, and as much of values: 2 GiB.
    const KernelCost decode = cost_on(model, Attention{DataType::bf16, 64, 32, 8, 1, 8192, 128, true});
    EXPECT_EQ(decode.limit, KernelLimit::memory) << model;
    EXPECT_NEAR(gib(2) / decode.time / shipped_kernels(model).gpu.hbm_bandwidth, 0.78, 0.15) << model;
  }
}

TEST(HowDoesClblastLaunch, PaddingRemovesBankConflicts) {
  const ComputeUnit& unit = shipped_kernels("gfx1030").gpu.unit;
  // Down a column of 32 floats a row, every lane is in one bank. With 33 a row, each has its own.
  EXPECT_EQ(lds_passes(unit, bytes(4), 32, 32, 1), 32);
  EXPECT_EQ(lds_passes(unit, bytes(4), 32, 33, 1), 1);
}

TEST(HowDoesClblastLaunch, PadtransposeOnTheRx6800Xt) {
  // TILE 16 and WPT 4 make 64 x 64 tiles of 256 threads: 16 x 32 of them, with 64 * 64 * 4 bytes of LDS.
  const KernelCost cost = cost_on("gfx1030", Clblast{.m = 1000, .n = 2000});
  EXPECT_EQ(cost.occupancy.launch.groups, 512);
  EXPECT_EQ(cost.occupancy.launch.group_size, 256);
  EXPECT_EQ(cost.occupancy.launch.lds, kib(16));
  EXPECT_EQ(cost.trust.basis, Basis::datasheet);
  EXPECT_THAT(cost.trust.reason, HasSubstr("not validated"));
}

TEST(HowDoesClblastLaunch, AGemmCallPreparesOnlyWhatItMust) {
  const auto chain = [](std::int64_t size, bool trans_b, bool reads_c) {
    const Clblast call{Clblast::Routine::gemm, DataType::fp32, size, size, size, false, trans_b, reads_c};
    std::string names;
    for (const auto& step : cost_on("gfx1030", call).step_kernels) names += family_of(step).name + " ";
    return names;
  };
  EXPECT_EQ(chain(447, false, false), "xgemm_direct ");
  EXPECT_EQ(chain(1024, true, true), "xgemm ");
  EXPECT_EQ(chain(1024, false, false), "transpose xgemm ");
  EXPECT_EQ(chain(1000, false, true), "pad padtranspose pad xgemm pad ");
}

TEST(HowFarIsAKernelTrusted, OnlyNearMeasurementsOnUnchangedHardware) {
  const Gemm usual{.dtype = DataType::fp16, .m = 2000, .n = 4096, .k = 4096};
  EXPECT_EQ(cost_on("gfx942", usual).trust.basis, Basis::calibrated);
  EXPECT_TRUE(cost_on("gfx942", usual).trust.band);
  EXPECT_EQ(cost_on("gfx942", usual, "gpu.clock=90%").trust.basis, Basis::extrapolated);
  EXPECT_EQ(cost_on("gfx942", Gemm{DataType::fp16, true, false, 1, 2000, 4096, 4096}).trust.basis, Basis::extrapolated);
  EXPECT_EQ(cost_on("gfx942", Gemm{.dtype = DataType::fp16, .m = 2000, .n = 4096, .k = 2}).trust.basis,
            Basis::extrapolated);
  EXPECT_EQ(cost_on("gfx908", usual).trust.basis, Basis::datasheet);
}

TEST(IsEveryModelComplete, EachPricesEachFamily) {
  const KernelFields fields{{"dtype", "fp32"},    {"m", "1024"},    {"n", "1024"},      {"k", "1024"},
                            {"heads", "8"},       {"seq", "512"},   {"head_dim", "64"}, {"rows", "100 0 300"},
                            {"tokens", "64"},     {"experts", "8"}, {"top_k", "2"},     {"hidden", "512"},
                            {"expert_ffn", "256"}};
  for (const auto& model : shipped_names("models")) {
    for (const auto& family : kernel_families()) {
      if (family.name == "named") continue;
      const KernelCost cost = cost_on(model, make_kernel(family, fields));
      EXPECT_TRUE(cost.time > cost.launch && cost.time < seconds(0.1)) << model << " " << family.name;
      EXPECT_GT(cost.compute_units, 0) << model << " " << family.name;
    }
  }
}

TEST(IsABadKernelRefused, WithItsCause) {
  const auto read = [](const std::string& text) {
    return error_of([&] { cost_on("gfx1030", read_kernel(JsonView(parse_json(text, "s.json"), "s.json"))); });
  };
  EXPECT_THAT(read(R"({"family": "gemm", "dtype": "fp8", "m": 1, "n": 1, "k": 1})"), HasSubstr("gfx1030 has no fp8"));
  EXPECT_THAT(read(R"({"family": "gemm", "dtype": "fp16", "m": 0, "n": 1, "k": 1})"), HasSubstr("s.json: m "));
  EXPECT_THAT(read(R"({"family": "gemm", "dtype": "fp16", "m": 1e12, "n": 1e12, "k": 1})"), HasSubstr("overflow"));
  EXPECT_THAT(read(R"({"family": "copy", "dtype": "fp16", "m": 1, "k": 1})"), HasSubstr("unknown key 'k'"));
  EXPECT_THAT(read(R"({"family": "padtranspose", "dtype": "fp32", "m": 9, "n": 9, "tile": 64})"),
              HasSubstr("4096 threads"));
  EXPECT_THAT(error_of([] { cost_on("sm90", Gemm{}, "gpu.clok=5%"); }), HasSubstr("did you mean 'clock'"));
}

}  // namespace
}  // namespace ringcast::test
