#include <nlohmann/json.hpp>

#include "sim/calibrate/calibrate.h"
#include "sim/calibrate/kernels/boosting.h"
#include "sim/calibrate/least_squares.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/predict/kernel.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

// A report of 3040 groups of 4 waves, ten to each of 304 units. A wave's 4000 matrix instructions take 16 cycles each
// on its SIMD, so the kernel needs 640,000 of its cycles for them.
std::string analyze_report(int nanoseconds, int cycles) {
  const auto table = [](const std::string& title, const std::string& rows) {
    return title + "\n│ Metric_ID │ Metric │ Avg │ Unit │\n" + rows;
  };
  return fmt::format(
             "0. Top Stats\n0.1 Top Kernels\n│ │ Kernel_Name │ Count │ Mean(ns) │\n│ 0 │ dense_product │ 3.00 │ {} "
             "│\n│ │ .kd │ │ │\n",
             nanoseconds) +
         "1. System Info\n│ │ Info │\n│ gpu_arch │ gfx942 │\n│ cu_per_gpu │ 304 │\n│ num_xcd │ 1 │\n" +
         table("7.1 Wavefront Launch Stats",
               "│ 1 │ Grid Size │ 778240 │ Work items │\n│ 2 │ Workgroup Size │ 256 │ Work items │\n"
               "│ 3 │ LDS Allocation │ 40000 │ Bytes │\n") +
         table("7.2 Wavefront Runtime Stats", fmt::format("│ 1 │ Kernel Time (Cycles) │ {} │ Cycle │\n", cycles)) +
         table("10.1 Overall Instruction Mix",
               "│ 1 │ VALU │ 100 │ Instr per wave │\n│ 2 │ MFMA │ 4000 │ Instr per wave │\n") +
         table("17.2 L2 - Fabric Transactions", "│ 1 │ Read BW │ 1000 │ Bytes per wave │\n");
}

std::string calibrated_file(const std::vector<std::string>& files, const std::string& model,
                            Calibration* result = nullptr) {
  std::string output = scratch_path("kernel-fit.json").string();
  const Calibration calibration = calibrate({.files = files, .model = model, .output = output});
  if (result) *result = calibration;
  return output;
}

TEST(DoesTheFitterConverge, PastAnOutlierAndWithinBounds) {
  // y = 2x + 5, but for one wild point. The third parameter has no effect, so its prior holds it.
  const auto residuals = [](const std::vector<double>& p) {
    std::vector<double> r;
    for (int x = 1; x <= 20; ++x) r.push_back((p[0] * x + p[1]) / (x == 7 ? 100 : 2 * x + 5) - 1);
    return r;
  };
  const auto fitted = fit_least_squares({{1, 0.1, 10}, {1, 0, 20}, {3, 1, 9, 0.5}}, residuals);
  EXPECT_NEAR(fitted[0], 2, 0.01);
  EXPECT_NEAR(fitted[1], 5, 0.05);
  EXPECT_NEAR(fitted[2], 3, 1e-6);
  EXPECT_NEAR(fit_least_squares({{1, 0.1, 1.5}, {1, 0, 20}}, residuals)[0], 1.5, 1e-9);
}

TEST(IsAProfilePredicted, FromCountsAndNeverFromClocks) {
  const auto predict = [](int nanoseconds, int cycles) {
    return predict_profile({scratch_file("r.txt", analyze_report(nanoseconds, cycles)).string()}, "", {});
  };
  const ProfilePrediction prediction = predict(800000, 1000000);
  const ProfileResult& result = prediction.results.at(0);
  EXPECT_EQ(result.kernel.name, "dense_product");
  EXPECT_EQ(result.occupancy->rounds, 10);
  EXPECT_DOUBLE_EQ(result.clock->hz, 1250e6);
  EXPECT_DOUBLE_EQ(result.clock->matrix_use, 0.64);
  EXPECT_EQ(result.cost->limit, KernelLimit::matrix);
  EXPECT_EQ(result.cost->time, predict(3000000, 5000000).results.at(0).cost->time);
  EXPECT_THAT(prediction.warnings.at(0), HasSubstr("1 die (not 8)"));
}

TEST(DoesCalibrationLearn, AProfiledKernelAndItsClock) {
  const std::string model = calibrated_file({scratch_file("r.txt", analyze_report(800000, 1000000)).string()}, "");
  const auto time_us = [&](double scale, const std::vector<std::string>& set) {
    return predict_kernels(model, set, {{NamedKernel{"dense", scale}}}).results[0].cost.time.us();
  };
  EXPECT_NEAR(time_us(1, {}), 800, 1e-6);
  EXPECT_NEAR(time_us(0.5, {}), 400, 5);
  EXPECT_NEAR(time_us(1, {"gpu.compute_units=152"}), 1600, 15);
  EXPECT_EQ(read_gpu(load_model_file(model)).sustained_clock_hz, 1250e6);
  EXPECT_EQ(load_model_file(model).root()["kernels"]["gemm"].json(),
            whole(load_model_file("gfx942")).root()["kernels"]["gemm"].json());
}

TEST(DoesCalibrationLearn, UnseenShapesOfARealH100) {
  // Every row but the GEMMs, and enough of those to fit their mechanisms quickly.
  const auto data = source_path("tests/data/validation");
  const std::string sweep = read_text(data / "h100-fit.csv");
  std::string rows;
  int gemms = 0;
  for (const auto line : split_lines(sweep)) {
    if (!line.starts_with("gemm,") || (line.starts_with("gemm,bf16") && ++gemms % 3 == 0))
      rows += std::string(line) + "\n";
  }
  const std::string model =
      calibrated_file({scratch_file("sweep.csv", rows).string()}, source_path("models/sm90/gpu.json").string());
  const auto error = [&](const std::vector<std::string>& families) {
    std::vector<double> errors;
    for (const auto& family : families) {
      Warnings warnings;
      const auto shapes =
          read_kernel_shapes((data / "h100-held-out.csv").string(), find_kernel_family(family), {}, warnings);
      for (const auto& [shape, cost] : predict_kernels(model, {}, shapes).results) {
        const auto* gemm = std::get_if<Gemm>(&shape.kernel);
        if (shape.measured && (!gemm || gemm->dtype == DataType::bf16))
          errors.push_back(cost.time / *shape.measured - 1);
      }
    }
    EXPECT_GT(errors.size(), 50U);
    return summarise_errors(errors).mean;
  };
  EXPECT_LT(error({"copy", "elementwise", "reduction"}), 0.05);
  EXPECT_LT(error({"padtranspose"}), 0.10);
  EXPECT_LT(error({"gemm"}), 0.07);
}

TEST(DoesCalibrationLearn, AStepThatNoMechanismExplains) {
  // Times are 20% longer wherever the first feature is above 50. The second has no effect.
  std::vector<CorrectionSample> samples(100);
  for (int i = 0; i < 100; ++i) samples[i] = {{1.0 * i, 1.0 * (i * 37 % 11)}, i > 50 ? std::log(1.2) : 0};
  const std::vector<std::string> names{"a", "b"};
  const Json stored = correction_json(fit_correction(samples, std::vector<std::optional<double>>{4, 0}), names);
  const Correction correction = read_correction(JsonView(stored, "model"), names);
  EXPECT_NEAR(correction_factor(correction, std::vector{20.5, 3.0}), 1, 0.02);
  EXPECT_NEAR(correction_factor(correction, std::vector{1e6, 3.0}), 1.2, 0.02);
  // The step becomes a ramp: half-way at its threshold, and no more than a quarter of it in one unit.
  EXPECT_NEAR(correction_factor(correction, std::vector{50.5, 3.0}), std::sqrt(1.2), 0.03);
  for (int tenths = 400; tenths < 600; ++tenths) {
    const double here = correction_factor(correction, std::vector{tenths / 10.0, 3.0});
    EXPECT_NEAR(correction_factor(correction, std::vector{(tenths + 1) / 10.0, 3.0}) / here, 1, 0.01);
  }
}

// A table of large GEMMs at `tflops`, under the notes and with the cells that are given.
std::string gemm_table(const std::string& notes, const std::string& type, const std::string& scaling, double tflops) {
  std::string text = notes + "dtype,scaling,m,n,k,time_us\n";
  for (const int n : {4096, 6144, 8192, 12288})
    text += fmt::format("{},{},8192,{},8192,{}\n", type, scaling, n, 2.0 * 8192 * 8192 * n / tflops / 1e6);
  return scratch_file(type + scaling + ".csv", text).string();
}

double tflops_on(const std::string& model, const Gemm& gemm) {
  const KernelCost cost = predict_kernels(model, {}, {{gemm}}).results[0].cost;
  return cost.flops / cost.time.value / 1e12;
}

TEST(DoesCalibrationLearn, EachScalingByItselfOnSharedHardwareTerms) {
  const std::string base = source_path("models/gfx942/gpu.json").string();
  const std::string model =
      calibrated_file({gemm_table("", "fp8", "block", 700), gemm_table("", "fp8", "row", 1100)}, base);
  Gemm gemm{.dtype = DataType::fp8, .m = 8192, .n = 8192, .k = 8192};
  EXPECT_NEAR(tflops_on(model, gemm), 700, 25);
  gemm.scaling = Scaling::row;
  EXPECT_NEAR(tflops_on(model, gemm), 1100, 40);
  const Fits<GemmParameters> fits = read_kernel_model(load_model_file(model)).gemm;
  ASSERT_EQ(fits.size(), 2U);
  for (const auto& spec : specs_of(GemmParameters{})) {
    if (!spec.of_hardware) continue;
    EXPECT_EQ(fits.begin()->second.parameters.*spec.member, fits.rbegin()->second.parameters.*spec.member) << spec.name;
  }
}

TEST(DoesCalibrationLearn, AFitThatAnswersInPlaceOfTheShippedOneAtAnyClock) {
  const std::string model = calibrated_file({gemm_table("# clock: sustained\n", "bf16", "", 450)}, "sm90");
  Gemm gemm{.m = 8192, .n = 8192, .k = 8192};
  EXPECT_NEAR(tflops_on(model, gemm), 450, 25);
  gemm.clock = ClockState::burst;
  EXPECT_NEAR(tflops_on(model, gemm), 450 * 1.1, 30);
}

TEST(DoesCalibrationLearn, ThatItsFitFailed) {
  const auto slip = scratch_file("slip.csv", "dtype,m,n,k,time_us\nbf16,8192,8192,8192,1700000\n");
  const std::string model = calibrated_file({slip.string()}, "gfx942");
  const Trust trust = predict_kernels(model, {}, {{Gemm{.m = 8192, .n = 8192, .k = 8192}}}).results[0].cost.trust;
  EXPECT_THAT(trust.reason, HasSubstr("the fit is poor"));
}

TEST(AreWrongRowsLeftOut, AndAGpuWithoutAModelIsNamed) {
  EXPECT_THAT(error_of([] { calibrated_file({gemm_table("# arch: gfx1152\n", "fp16", "", 30)}, ""); }),
              HasSubstr("taken on gfx1152, which has no shipped model"));
}

TEST(AreWrongRowsLeftOut, AndCounted) {
  const auto table =
      scratch_file("blockscale.csv",
                   "gfx,cu_num,M,N,K,us\ngfx942,304,4096,4096,4096,170\n"
                   "gfx942,80,4096,4096,4096,600\ngfx950,256,64,64,64,5\ngfx942,304,8192,8192,8192,10\n");
  Calibration result;
  calibrated_file({table.string()}, "gfx942", &result);
  EXPECT_EQ(result.fits.at(0).rows, 1U);
  EXPECT_FALSE(result.fits.at(0).held_out);
  EXPECT_THAT(result.warnings, testing::UnorderedElementsAre(HasSubstr("1 row faster than the GPU's peak"),
                                                             HasSubstr("gfx942 with 80"), HasSubstr("gfx950")));
}

TEST(DoesAFailedCalibrationDoHarm, TheOldModelStaysWhole) {
  const auto output = scratch_file("kept.json", "old");
  const auto table = scratch_file("fp8.csv", "dtype,m,n,k,time_us\nfp8,64,64,64,9\n");
  const Outcome outcome = run_ringcast({"calibrate", table.string(), "--model", "gfx1030", "-o", output.string()});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("gfx1030 has no fp8"));
  EXPECT_EQ(read_text(output), "old");
}

TEST(DoesTheKernelCommandAnswer, InTheOrderAsked) {
  const auto shapes = scratch_file("shapes.csv", "m,n,k\n8192,4096,4096\n1,4096,4096\n");
  const Outcome outcome = run_ringcast(
      {"kernel", "gemm", "--model", "sm90", "--dtype", "bf16", "--shapes", shapes.string(), "--format", "json"});
  const Json results = Json::parse(outcome.out).at("results");
  EXPECT_EQ(results.at(0).at("limit"), "matrix units");
  EXPECT_NEAR(results.at(0).at("tflops").get<double>(), 780, 40);
  EXPECT_EQ(results.at(1).at("limit"), "memory");
}

const std::string kOneCopy = "kernel,dtype,m,time_us\ncopy,fp32,268435456,600\n";

KernelCost cost_with(const std::string& model, const Kernel& kernel) { return kernel_predictor(model, {})(kernel); }

TEST(WhatDoesACalibrationLeaveAlone, TheDoubtInFitsOfAnotherProduct) {
  const Gemm gemm{.dtype = DataType::bf16, .m = 4096, .n = 4096, .k = 4096};
  const Trust before = cost_with("mi308x", gemm).trust;
  const Trust after = cost_with(calibrated_file({scratch_file("copy.csv", kOneCopy)}, "mi308x"), gemm).trust;
  EXPECT_EQ(after.basis, Basis::extrapolated);
  EXPECT_EQ(after.band, before.band);
}

TEST(WhatDoesACalibrationLeaveAlone, ThePrefillsLibraryIfOnlyDecodingWasTimed) {
  const auto table = scratch_file(
      "decode.csv", "kernel,dtype,batch,heads,seq,seq_kv,head_dim,time_us\nattention,bf16,8,32,1,4096,128,190\n");
  const auto usual = read_kernel_model(load_model_file("sm90")).usual_library;
  ASSERT_TRUE(usual);
  EXPECT_EQ(read_kernel_model(load_model_file(calibrated_file({table}, "sm90"))).usual_library, usual);
}

TEST(WhichModelIsTheBase, TheProductThatTheFileOrTheTopologyNames) {
  const auto base_for = [](const std::string& notes, const std::string& topology) {
    const std::string table = scratch_file("copy.csv", notes + kOneCopy + "copy,fp32,536870912,1400\n");
    return calibrate({.files = {table}, .topology = topology, .output = scratch_path("product.json")}).base;
  };
  EXPECT_EQ(base_for("# arch: gfx942:sramecc+:xnack-\n", ""), "gfx942");
  EXPECT_EQ(base_for("# arch: gfx942\n# compute_units: 228\n", ""), "mi300a");
  EXPECT_EQ(base_for("# arch: sm_90\n", "h200-8"), "h200");
  EXPECT_THAT(error_of([&] { base_for("# arch: x\n", ""); }), HasSubstr("has no shipped model"));
}

TEST(WhatDoesCalibrationWarnOf, OptionsThatChangeNothing) {
  const Calibration result = calibrate({.files = {scratch_file("copy.csv", kOneCopy)},
                                        .model = "gfx942",
                                        .set = {"gpu.compute_unit=80"},
                                        .section = "collectives",
                                        .output = scratch_path("unused.json")});
  EXPECT_THAT(join(result.warnings, "\n"), testing::AllOf(HasSubstr("gpu.compute_unit=80: is ignored"),
                                                          HasSubstr("leaves out all that was fitted")));
}

TEST(IsAListOfShapesRead, UnderATitleAndWithASizeGivenApart) {
  Warnings warnings;
  const auto layers =
      read_kernel_shapes(scratch_file("moe.csv", "Layers\ntokens;experts;top_k;hidden;expert_ffn\n128;8;2;4096;1024\n"),
                         find_kernel_family("moe"), {{"dtype", "bf16"}}, warnings);
  EXPECT_EQ(std::get<Experts>(layers.at(0).kernel).expert_ffn, 1024);
  const auto gemms = read_kernel_shapes(scratch_file("nk.csv", "n,k\n64,32\n"), find_kernel_family("gemm"),
                                        {{"dtype", "bf16"}, {"m", "7"}}, warnings);
  EXPECT_EQ(std::get<Gemm>(gemms.at(0).kernel).m, 7);
}

TEST(IsAListOfShapesRead, NeverWithoutARowThatASpreadsheetFailedOn) {
  const auto read = [](const std::string& row) {
    Warnings warnings;
    return read_kernel_shapes(scratch_file("cells.csv", "m,n,k\n8,8,8\n" + row), find_kernel_family("gemm"),
                              {{"dtype", "bf16"}}, warnings);
  };
  EXPECT_EQ(read("#16,8,8\n").size(), 1U);
  EXPECT_THAT(error_of([&] { read("#DIV/0!,8,8\n"); }), HasSubstr("cells.csv:3: m must be a whole number"));
}

}  // namespace
}  // namespace ringcast::test
