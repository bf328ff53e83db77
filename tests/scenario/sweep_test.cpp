#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/predict/collectives.h"
#include "sim/predict/kernel.h"
#include "sim/report/text/scenario_report.h"
#include "sim/scenario/workers.h"
#include "tests/scenario/scenario_fixtures.h"

namespace ringcast::test {
namespace {

constexpr const char* kRunSweep = "ringcast run sweep.json --format json";

// Writes sweep.json, of 60 points, and gives its results from one job.
std::string plain_sweep() {
  small_scenario(R"("variants": {"four": {"system": {"gpus": 4}}},
    "sweep": {"system.set.xgmi.bandwidth": {"from": "71%", "to": "100%"}})",
                 "sweep.json");
  std::filesystem::remove_all(scratch_path("sweep.parts"));
  static const std::string results = shell_in_scratch(fmt::format("{} --jobs 1", kRunSweep)).out;
  EXPECT_THAT(results, HasSubstr("busbw_GBps"));
  return results;
}

TEST(DoesAPointGiveWhatPredictGives, ForACollectiveAndAKernel) {
  const ScenarioRun run = run_scenario(read_scenario(small_scenario("")));
  const auto direct = predict_collective(System({.topology = "mi300x-8", .gpus = "2"}), {.sizes = {mib(1), gib(1)}});
  EXPECT_EQ(run.points[0].results.at(1).time->value, direct.results[1].time.value);

  scratch_file("shapes.csv", "m,n,k\n512,1024,2048\n");
  const ScenarioRun kernels = run_scenario(read_scenario(scratch_file("kernel.json", R"({"version": 1,
    "system": {"model": "gfx942", "set": "gpu.compute_units=152"},
    "workload": {"kernel": {"family": "gemm", "dtype": "bf16", "shapes": "shapes.csv"}}})")));
  const auto gemm = predict_kernels("gfx942", {"gpu.compute_units=152"}, {{Gemm{.m = 512, .n = 1024, .k = 2048}}});
  EXPECT_EQ(kernels.points[0].results.at(0).time->value, gemm.results[0].cost.time.value);
}

TEST(AreResultsTheSameBytes, WithMoreJobs) {
  const std::string plain = plain_sweep();
  EXPECT_EQ(shell_in_scratch(fmt::format("{} --jobs 5", kRunSweep)).out, plain);
}

TEST(AreResultsTheSameBytes, FromShardsOnlyOnceAllHaveRun) {
  const std::string plain = plain_sweep();
  const Outcome early = shell_in_scratch(fmt::format("{0} --shard 2/3 && {0} --shard 0/3 && {0} --merge", kRunSweep));
  EXPECT_EQ(early.status, 2);
  EXPECT_THAT(early.err, HasSubstr("lacks 20 of 60 points, the first being point 1"));
  EXPECT_EQ(shell_in_scratch(fmt::format("SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=3 {0} && {0} --merge", kRunSweep)).out,
            plain);

  small_scenario(R"("sweep": {"system.nodes": [1, 2]})", "sweep.json");
  EXPECT_THAT(shell_in_scratch(fmt::format("{} --merge", kRunSweep)).err,
              HasSubstr("3 parts came from another scenario"));
}

TEST(AreResultsTheSameBytes, InASlurmBatchScriptWhichIsNoShard) {
  const std::string plain = plain_sweep();
  EXPECT_EQ(shell_in_scratch(fmt::format("SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=4 {}", kRunSweep)).out, plain);
}

TEST(AreResultsTheSameBytes, UnderOpenMpi) {
  if (shell_in_scratch("command -v mpirun.openmpi").status != 0) GTEST_SKIP() << "needs openmpi-bin";
  const std::string plain = plain_sweep();
  const Outcome outcome = shell_in_scratch(
      fmt::format("mpirun.openmpi --allow-run-as-root --oversubscribe -n 3 {0} && {0} --merge", kRunSweep));
  EXPECT_EQ(outcome.out, plain) << outcome.err;
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch_path("sweep.parts")), {}), 3);
}

TEST(AreResultsTheSameBytes, AfterAKillThatLosesNoPoint) {
  const std::string plain = plain_sweep();
  const auto folder = scratch_path("sweep.parts");
  const Scenario scenario = read_scenario(scratch_path("sweep.json"));
  std::size_t resumed = 0;
  RunOptions options{.jobs = 2, .parts = folder};
  options.progress = [](std::size_t done, std::size_t, std::size_t) {
    if (done == 30) raise(SIGKILL);
  };
  EXPECT_EXIT(run_scenario(scenario, options), ::testing::KilledBySignal(SIGKILL), "");

  // As if the kill had also cut a line short.
  const auto part = std::filesystem::directory_iterator(folder)->path();
  write_file(part, read_text(part) + R"({"point":59,"descr)");
  options.progress = [&](std::size_t, std::size_t found, std::size_t) { resumed = found; };
  EXPECT_EQ(scenario_report(run_scenario(scenario, options), {Format::json}), plain);
  EXPECT_EQ(resumed, 30U);
  run_scenario(scenario, options);
  EXPECT_EQ(resumed, 60U);
}

TEST(AreResultsTheSameBytes, FromTheCacheAfterTheyCouldNotBeWritten) {
  const std::string plain = plain_sweep();
  EXPECT_EQ(shell_in_scratch(fmt::format("{} -o missing/out.json", kRunSweep)).status, 2);
  const Outcome again = shell_in_scratch(kRunSweep);
  EXPECT_THAT(again.err, HasSubstr("resuming with 60 of 60 points done"));
  EXPECT_EQ(again.out, plain);
  EXPECT_TRUE(std::filesystem::is_empty(scratch_path("cache/ringcast")));
}

TEST(IsAStoredPointReused, NotOnceAFileThatItNamesHasChanged) {
  const std::string xml = read_text(source_path("topologies/mi300x-8.xml"));
  scratch_file("mine.xml", xml);
  const Scenario scenario = read_scenario(small_scenario(R"("variants": {"v": {"system": {"topology": "mine.xml"}}})"));
  const std::string before = fingerprint_of(scenario);
  EXPECT_EQ(fingerprint_of(scenario), before);
  scratch_file("mine.xml", xml + "\n");
  EXPECT_NE(fingerprint_of(scenario), before);
}

TEST(DoesASweepSurvive, APointWithBadInput) {
  const Outcome outcome =
      run_ringcast({"run", small_scenario(R"("sweep": {"system.gpus": [2, 9, 4]})"), "--format", "csv"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("(gpus=9): gpus, as a count, must be a whole number from 1 to 8"));
  EXPECT_EQ(split_lines(outcome.out).size(), 1U + 2 * 2 + 1);
}

TEST(DoesASweepSurvive, AHelperThatDies) {
  const std::string file = small_scenario(R"("sweep": {"workload.collective.detail": ["stream", "chunk"]})");
  const Outcome outcome = shell_in_scratch("RINGCAST_ENGINE=/bin/false ringcast run --format csv " + file);
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.err, HasSubstr("(detail=chunk): the replay failed"));
  EXPECT_EQ(split_lines(outcome.out).size(), 1U + 2 + 1);
}

TEST(IsASweepResumed, NotAfterAChangeToAFileThatItsConfFileNames) {
  scratch_file("job.conf", "NCCL_TUNER_CONFIG_FILE=" + scratch_path("rules.csv").string() + "\n");
  scratch_file("tuned.json", R"({"version": 1, "system": {"topology": "h100-8", "env_file": "job.conf"},
    "workload": {"collective": {"kind": "all_reduce", "sizes": ["1G"]}}})");
  for (const int channels : {4, 16}) {
    scratch_file("rules.csv", fmt::format("allreduce,0,4294967296,ring,simple,{},-1,-1\n", channels));
    const Json report = Json::parse(shell_in_scratch("ringcast run tuned.json --parts tuned --format json").out);
    EXPECT_EQ(report["results"][0]["channels"], channels);
  }
}

TEST(WhatDoesBackgroundLoadCost, AlsoForAStepThatDoesNotFit) {
  scratch_file("loaded.json", R"({"version": 1,
    "system": {"topology": "mi300x-8", "nodes": 2, "network": "rail,background=30%"},
    "workload": {"transformer": {"layers": 80, "hidden": 8192, "ffn": 28672, "heads": 64, "seq": 512}}})");
  const Json result = Json::parse(shell_in_scratch("ringcast run loaded.json --format json").out)["results"][0];
  EXPECT_EQ(result["alone_us"], result["time_us"]);  // two nodes share their leaves, which carry no such load
}

}  // namespace
}  // namespace ringcast::test
