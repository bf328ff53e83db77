#include <ringcast/calibrate.h>
#include <ringcast/diagnose.h>
#include <ringcast/predict.h>
#include <ringcast/scenario.h>
#include <ringcast/tune.h>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/predict/collectives.h"
#include "sim/predict/kernel.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

TEST(DoesTheLibraryAgreeWithTheProgram, OnACollective) {
  const auto estimates = estimate_collective(
      {.topology = "mi300x-8", .nodes = 2, .gpus = "4", .env = {{"NCCL_PROTO", "LL"}}, .set = {"nic.bandwidth=50%"}},
      {.kind = "all_reduce", .bytes = {1 << 20}});
  const System system(
      {.topology = "mi300x-8", .nodes = "2", .gpus = "4", .env = {"NCCL_PROTO=LL"}, .set = {"nic.bandwidth=50%"}});
  EXPECT_EQ(estimates.at(0).time_us,
            predict_collective(system, {Collective::all_reduce, {mib(1)}}).results[0].time.us());
  EXPECT_EQ(estimates[0].ranks, 8);
  EXPECT_EQ(estimates[0].protocol, "ll");
}

TEST(DoesTheLibraryAgreeWithTheProgram, OnAKernelAndAScenario) {
  EXPECT_EQ(estimate_kernel("gfx942", "gemm", {{"dtype", "bf16"}, {"m", "64"}, {"n", "128"}, {"k", "256"}}).time_us,
            predict_kernels("gfx942", {}, {{Gemm{.m = 64, .n = 128, .k = 256}}}).results[0].cost.time.us());
  const std::string file = source_path("scenarios/degraded-links.json");
  EXPECT_EQ(run_scenario_file(file), run_ringcast({"run", file, "--format", "json"}).out);
}

TEST(DoesTheLibraryAgreeWithTheProgram, OnAScenariosText) {
  const ScenarioRecords records = run_scenario_text(R"({"version": 1, "system": {"topology": "mi300x-8.xml"},
    "workload": {"collective": {"kind": "reduce", "sizes": 4096}}, "sweep": {"system.gpus": [8, 9]}})",
                                                    source_path("topologies"));
  EXPECT_NEAR(std::get<double>(records.results.at(0).at("time_us")),
              estimate_collective({"mi300x-8"}, {"reduce", {4096}})[0].time_us, 1e-9);
  EXPECT_THAT(records.failures, testing::ElementsAre(HasSubstr("gpus=9")));
}

TEST(DoesTheLibraryAgreeWithTheProgram, OnADiagnosis) {
  const std::string logs = source_path("examples/delivery");
  const Findings findings = diagnose_logs({.topology = "mi300x-8", .hosts = "node[01-16]"}, {{logs}});
  EXPECT_FALSE(findings.passed);
  EXPECT_EQ(findings.hosts.at(4).verdict, "slow");
  EXPECT_EQ(findings.hosts.at(11).verdict, "missing");
  EXPECT_EQ(
      findings.json,
      run_ringcast({"diagnose", logs, "--topology", "mi300x-8", "--hosts", "node[01-16]", "--format", "json"}).out);
}

TEST(DoesTheLibraryAgreeWithTheProgram, OnACalibration) {
  const std::string log = source_path("examples/acceptance/all_reduce.log"), model = scratch_path("ours.json");
  const FittedModel fitted = calibrate_model({"mi300x-8"}, {{log}, model});
  EXPECT_LT(fitted.fits.at(0).in_sample, fitted.fits[0].before);
  EXPECT_EQ(fitted.json,
            run_ringcast({"calibrate", log, "--topology", "mi300x-8", "-o", model, "--format", "json"}).out);
}

TEST(DoesTheLibraryAgreeWithTheProgram, OnATuning) {
  SystemSpec system{.topology = "mi300x-8", .nodes = 4};
  const TuningAdvice advice = tune_settings(system, {{"all_reduce"}, {1 << 18}});
  system.tuner = scratch_file("advised.csv", advice.tuner_csv);
  EXPECT_TRUE(advice.results.at(0).changed);
  EXPECT_NEAR(estimate_collective(system, {"all_reduce", {1 << 18}})[0].time_us, advice.results[0].advised.time_us,
              1e-6);
}

TEST(DoesTheLibraryKeepToItself, ByThrowingOnlyItsOwnError) {
  EXPECT_THROW(diagnose_logs({}, {{"none.log"}}), Error);
  EXPECT_THROW(calibrate_model({}, {}), Error);
  EXPECT_THROW(tune_settings({}, {}), Error);
  EXPECT_THROW(estimate_collective({.topology = "none"}, {.kind = "reduce", .bytes = {8}}), Error);
  EXPECT_THROW(estimate_kernel("gfx942", "copy", {{"dtype", "fp32"}, {"m", "8"}, {"rows", "8"}}), Error);
  EXPECT_THROW(run_scenario_file("none.json"), Error);
}

// A standard header has neither a folder nor an extension.
TEST(DoesTheLibraryKeepToItself, ByIncludingOnlyTheStandardLibrary) {
  for (const auto& header : std::filesystem::directory_iterator(source_path("include/ringcast"))) {
    for (const std::string& line : split(read_text(header.path()), "\n")) {
      if (!line.starts_with("#include") || line == "#include \"base.h\"" || line == "#include \"predict.h\"") continue;
      EXPECT_EQ(line.find_first_of("./\""), std::string::npos) << header.path() << ": " << line;
    }
  }
}

}  // namespace
}  // namespace ringcast::test
