// `ringcast validate`, on runs recorded on an H100 and on small files written here.
#include <nlohmann/json.hpp>
#include <set>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/measurements.h"
#include "sim/measure/validation_file.h"
#include "tests/support/support.h"
#include "validate/plan.h"

namespace ringcast::test {
namespace {

const std::string kRecorded = "tests/data/validation/";
const std::string kColumns = "kernel,dtype,m,n,k,collective,nodes,gpus,devices,bytes,time_us,status\n";

std::string recording(const std::string& rows, const std::string& notes = "# arch: gfx942\n") {
  return scratch_file("run.csv", "# version: 1\n" + notes + kColumns + rows);
}

std::string validation_scenario(const std::string& members) {
  return scratch_file("sweep.json", R"({"version": 1, )" + members + "}");
}

struct Compared {
  int status = 0;
  Json json;
};

Compared compared(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"validate", "--format", "json"});
  const Outcome outcome = run_ringcast(arguments);
  EXPECT_LT(outcome.status, 2) << outcome.err;
  return {outcome.status, Json::parse(outcome.out)};
}

double predicted_us(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--format", "json"});
  return Json::parse(run_ringcast(arguments).out)["results"][0]["time_us"];
}

double mean_error_of(const Json& report, const std::vector<std::string>& kinds) {
  std::vector<double> errors;
  for (const Json& result : report["results"]) {
    if (std::count(kinds.begin(), kinds.end(), result["kind"].get<std::string>()) > 0)
      errors.push_back(result["error_percent"]);
  }
  double sum = 0;
  for (const double error : errors) sum += std::abs(error);
  return sum / errors.size();
}

TEST(DoesARealRunCompare, CalibratingOnOneSweepPredictsAnother) {
  const std::string model = scratch_path("h100.json");
  compared({"--measured", kRecorded + "h100-full.csv", "--calibrated", model});
  const Json report = compared({"--measured", kRecorded + "h100-unseen.csv", "--model", model}).json;
  EXPECT_EQ(report["results"].size(), 281);
  EXPECT_EQ(report["machine"]["gpu"], "NVIDIA H100 80GB HBM3");
  EXPECT_LT(mean_error_of(report, {"gemm"}), 5.5);  // docs/accuracy.md has today's figures
  EXPECT_LT(mean_error_of(report, {"copy", "elementwise", "reduction"}), 5);
  EXPECT_LT(mean_error_of(report, {"padtranspose"}), 10);
}

TEST(DoesARealRunCompare, TheHeldOutSweepSharesNoPointWithTheFittedOne) {
  std::set<std::string> fitted;
  for (const auto& row : read_validation_file(source_path(kRecorded + "h100-full.csv")).rows) {
    fitted.insert(plan_row(row.point));
  }
  ASSERT_GT(fitted.size(), 800);
  for (const auto& row : read_validation_file(source_path(kRecorded + "h100-unseen.csv")).rows) {
    EXPECT_FALSE(fitted.contains(plan_row(row.point))) << to_string(row.point);
  }
}

// One H100 ran this scenario, so its kernels have times and everything between GPUs is skipped.
TEST(DoesARealRunCompare, AShippedSweepFindsEachOfItsPoints) {
  const std::string page = scratch_path("page.html");
  const auto [status, report] = compared({"scenarios/validate-sm90-quick.json", "--measured",
                                          kRecorded + "h100-quick.csv", "--tolerance", "60%", "--html", page});
  EXPECT_EQ(status, 0);
  EXPECT_EQ(report["counts"], Json::parse(R"({"within": 53, "off": 0, "faulty": 0, "missing": 0, "skipped": 10})"));
  EXPECT_THAT(read_text(page), HasSubstr("Passed: 53 of 63 points within 60%, 10 skipped."));
}

TEST(DoesARealRunCompare, NotUnderAMisspeltWhatIf) {
  const auto under = [](const std::string& what_if) {
    return run_ringcast(
        {"validate", "--measured", kRecorded + "h100-unseen.csv", "--topology", "h100-8", "--set", what_if});
  };
  EXPECT_THAT(under("gpu.hbm_bandwith=50%").err, HasSubstr("did you mean 'hbm_bandwidth'"));
  EXPECT_NE(under("gpu0.parent=cpu0").status, 2);
}

TEST(DoesARealRunCompare, CollectivesOnASharedGpuNeverPass) {
  const auto [status, report] = compared({"--measured", kRecorded + "h100-two-processes.csv"});
  EXPECT_EQ(status, 1);
  EXPECT_EQ(report["counts"]["skipped"], 36);
}

TEST(WhenDoesValidationPass, EachPointMustBeWithinTheTolerance) {
  // Measured 1.25 times as long as predicted: the error is 1 / 1.25 - 1 = -20%.
  const double time =
      predicted_us({"kernel", "gemm", "--model", "gfx942", "--dtype", "fp16", "-m", "512", "-n", "1024", "-k", "2048"});
  const std::string file = recording(fmt::format("gemm,fp16,512,1024,2048,,,,,,{},ok\n", 1.25 * time));
  const auto [status, report] = compared({"--measured", file, "--tolerance", "19%"});
  EXPECT_EQ(status, 1);
  EXPECT_EQ(report["results"][0]["verdict"], "off");
  EXPECT_NEAR(report["results"][0]["error_percent"].get<double>(), -20, 0.01);
  EXPECT_EQ(compared({"--measured", file, "--tolerance", "21%"}).status, 0);
}

TEST(WhenDoesValidationPass, SkippedIsListedButWrongAndMissingAreMisses) {
  const std::string scenario = validation_scenario(R"("validate": {"tolerance": "1000%"},
      "workload": {"kernel": {"family": "gemm", "dtype": "fp16", "m": 8, "n": 8, "k": 8}},
      "sweep": {"workload.kernel.m": [8, 16]})");
  const auto second_point = [&](const std::string& row) {
    const auto [status, report] = compared({scenario, "--measured", recording("gemm,fp16,8,8,8,,,,,,9,ok\n" + row)});
    return fmt::format("{} {}", report["results"][1]["verdict"].get<std::string>(), status);
  };
  EXPECT_EQ(second_point("gemm,fp16,16,8,8,,,,,,9,ok\n"), "within 0");
  EXPECT_EQ(second_point("gemm,fp16,16,8,8,,,,,,,skipped: not enough GPU memory\n"), "skipped 0");
  EXPECT_EQ(second_point("gemm,fp16,16,8,8,,,,,,9,wrong: 3 of 128 elements differ\n"), "faulty 1");
  EXPECT_EQ(second_point("gemm,fp16,16,8,8,,,,,,,timeout: no result in 120 s\n"), "faulty 1");
  EXPECT_EQ(second_point(""), "missing 1");
}

TEST(WhatIsAPointPredictedOn, TheRecordedLibraryVariablesAndGpus) {
  const std::string file =
      recording(",,,,,all_reduce,1,2,1 5,16777216,100,ok\n",
                "# arch: gfx942\n# library: rccl-2.22.3\n# env: NCCL_PROTO=LL HSA_ENABLE_SDMA=0\n");
  const double time = predicted_us({"predict", "all_reduce", "--topology", "mi300x-8", "--gpus", "1,5", "--sizes",
                                    "16M", "--library", "rccl-2.22.3", "--env", "NCCL_PROTO=LL"});
  const Json report = compared({"--measured", file, "--topology", "mi300x-8"}).json;
  EXPECT_NEAR(report["results"][0]["time_us"].get<double>(), time, 1e-4 * time);

  const CollectiveRun run = read_measurements({file}).collectives.at(0);  // as calibrate reads it
  EXPECT_EQ(run.library, "rccl-2.22.3");
  EXPECT_THAT(run.env, ::testing::ElementsAre("NCCL_PROTO=LL"));
  EXPECT_THAT(run.devices, ::testing::ElementsAre(1, 5));
}

TEST(WhatIsAPointPredictedOn, APeerCopyGoesAtTheRateOfItsLink) {
  // An MI300X's link is rated at 64 GB/s, so 6.4 GB take 0.1 s at the least; at half the rate, twice as long.
  const std::string file = recording("p2p,,,,,,,,0 3,6400000000,130000,ok\n");
  const auto time = [&](const std::string& what_if) -> double {
    return compared({"--measured", file, "--topology", "mi300x-8", "--set", what_if}).json["results"][0]["time_us"];
  };
  const double healthy = time("gpu0-gpu1.bandwidth=50%");
  EXPECT_GT(healthy, 100000);
  EXPECT_LT(healthy, 150000);
  EXPECT_NEAR(time("gpu0-gpu3.bandwidth=50%") / healthy, 2, 0.001);
}

TEST(WhatIsAPointPredictedOn, ABoardWithFewerComputeUnitsScalesTheModel) {
  const std::string row = "gemm,fp16,8192,8192,8192,,,,,,5000,ok\n";
  const double time = predicted_us({"kernel", "gemm", "--model", "gfx942", "--dtype", "fp16", "-m", "8192", "-n",
                                    "8192", "-k", "8192", "--set", "gpu.compute_units=80"});
  const Json report = compared({"--measured", recording(row, "# arch: gfx942\n# compute_units: 80\n")}).json;
  EXPECT_NEAR(report["results"][0]["time_us"].get<double>(), time, 1e-4 * time);
  EXPECT_THAT(report["warnings"][0], HasSubstr("from 304 compute units to this GPU's 80"));
}

TEST(WhatIsRefused, BadFilesAndAnotherGpusModel) {
  const auto refusal = [](const std::string& file, const std::string& model = "gfx942") {
    const Outcome outcome = run_ringcast({"validate", "--measured", file, "--model", model});
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_THAT(refusal(recording("copy,fp32,8,1,,,,,,,2,ok\n"), "sm90"), HasSubstr("is of sm90, and the GPU is gfx942"));
  EXPECT_THAT(refusal(recording("copy,fp32,8,1,,,,,,,,ok\n")), HasSubstr("run.csv:4: is ok, yet has no time_us"));
  EXPECT_THAT(refusal(recording("copy,fp32,8,1,,,,,,,2.\n")), HasSubstr("run.csv:4: has no status"));
  EXPECT_THAT(refusal(recording("", "")), HasSubstr("if it is a plan, run ringcast-measure on it first"));
}

TEST(WhatIsPlanned, TheProgramReadsEveryShippedSweep) {
  const std::string plan = scratch_path("plan.csv");
  for (const std::string sweep :
       {"gfx942-quick", "gfx942-full", "gfx1030-quick", "gfx1030-full", "sm90-quick", "sm90-full"}) {
    const Outcome outcome = run_ringcast({"validate", "scenarios/validate-" + sweep + ".json", "--plan", plan});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
    std::set<std::string> kinds;
    const auto points = measure::parse_plan(read_text(plan), plan);
    for (const auto& point : points) kinds.insert(point.text("kernel") + point.text("collective"));
    EXPECT_EQ(kinds.size(), 5 + 3 + 9) << sweep;  // kernels, p2p and collectives
    EXPECT_THAT(outcome.err, HasSubstr(fmt::format("Wrote {} points", points.size())));
  }
}

TEST(WhatIsPlanned, WhatNoMachineCanRunIsLeftOutAndNamed) {
  const std::string scenario = validation_scenario(R"("system": {"topology": "mi300x-8"},
      "workload": {"collective": {"kind": "reduce", "sizes": ["1M"], "root": 1}},
      "variants": {"slow": {"system": {"set": ["xgmi.bandwidth=50%"]}},
                   "pair": {"system": {"gpus": [2, 5], "env": {"NCCL_PROTO": "LL,Simple"}}},
                   "norm": {"workload": {"kernel": {"family": "norm", "dtype": "bf16", "m": 8, "n": 8}}}})");
  const std::string plan = scratch_path("plan.csv");
  const Outcome outcome = run_ringcast({"validate", scenario, "--plan", plan});
  EXPECT_THAT(
      read_text(plan),
      ::testing::EndsWith(",bytes\n,fp32,,,,,,,,,,,,,,reduce,1,8,,1,0,process-per-gpu,,1048576\n"
                          ",fp32,,,,,,,,,,,,,,reduce,1,2,2 5,1,0,process-per-gpu,\"NCCL_PROTO=LL,Simple\",1048576\n"));
  EXPECT_THAT(outcome.err, HasSubstr("slow is left out: a what-if cannot be run on a real machine"));
  EXPECT_THAT(outcome.err, HasSubstr("norm bf16 m=8 n=8 inputs=1 outputs=1 is left out"));
}

// A shell script in the place of ringcast-measure. `describe` and `run` are its two jobs; in `run`, $3 is the output.
std::string stand_in(const std::string& describe, const std::string& run) {
  const auto path = scratch_file(
      "stand in", fmt::format("#!/bin/sh\nif [ \"$1\" = --describe ]; then {}; exit; fi\n{}\n", describe, run));
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

const std::string kDescribeH100 =
    "printf '# version: 1\\n# arch: sm90\\n'; cp " + kRecorded + "h100-quick.topology.xml \"${2#--topology=}\"";

TEST(DoesOneCommandDoItAll, ItPlansMeasuresComparesAndCorrects) {
  const std::string output = scratch_path("it's here.csv");
  const std::string program = stand_in(kDescribeH100, "echo library log; cp " + kRecorded + "h100-quick.csv \"$3\"");
  const std::vector<std::string> arguments{"scenarios/validate-sm90-quick.json", "--program", program, "-o", output};
  const Json report = compared(arguments).json;
  // The dump shows one GPU where the scenario's topology has eight, so only kernels are planned.
  EXPECT_EQ(measure::parse_plan(read_text(scratch_path("it's here.plan.csv")), "plan").size(), 53);
  EXPECT_EQ(report["counts"]["missing"], 0);
  EXPECT_EQ(report["calibration"]["output"], scratch_path("it's here.model.json").string());
  EXPECT_EQ(
      run_ringcast({"validate", "--measured", output, "--model", report["calibration"]["output"], "--tolerance", "50%"})
          .status,
      0);

  EXPECT_THAT(compared(arguments).json["warnings"][0], HasSubstr("held a finished run"));
  EXPECT_EQ(read_text(scratch_path("it's here.earlier.csv")), read_text(output));
}

TEST(DoesOneCommandDoItAll, ItGoesOnPastAFailureButNotForEver) {
  // Each run records one more point as failed, and stops.
  const std::string program =
      stand_in(kDescribeH100, R"([ -e "$3" ] || head -10 )" + kRecorded + R"(h100-quick.csv >"$3"
echo "$(sed -n "$(($(wc -l <"$3") - 7))p" "$1"),,,,,,,,failed: hipMalloc" >>"$3"; exit 1)");
  const auto [status, report] =
      compared({"scenarios/validate-sm90-quick.json", "--program", program, "-o", scratch_path("failing.csv")});
  EXPECT_EQ(status, 1);
  EXPECT_EQ(report["counts"]["faulty"], 3);
  EXPECT_EQ(report["counts"]["missing"], 50);
}

TEST(DoesOneCommandDoItAll, WithNoGpuItSaysSoAndExitsWith3) {
  const std::string output = scratch_path("none.csv");
  const Outcome outcome = run_ringcast(
      {"validate", "scenarios/validate-gfx942-quick.json", "--program", stand_in("exit 3", ""), "-o", output});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("no usable GPU"));
  EXPECT_FALSE(std::filesystem::exists(output));
}

}  // namespace
}  // namespace ringcast::test
