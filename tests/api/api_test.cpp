#include <ringcast/predict.h>
#include <ringcast/scenario.h>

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

TEST(DoesTheLibraryKeepToItself, ByThrowingOnlyItsOwnError) {
  EXPECT_THROW(estimate_collective({.topology = "none"}, {.kind = "reduce", .bytes = {8}}), Error);
  EXPECT_THROW(estimate_kernel("gfx942", "copy", {{"dtype", "fp32"}, {"m", "8"}, {"rows", "8"}}), Error);
  EXPECT_THROW(run_scenario_file("none.json"), Error);
}

// A standard header has neither a folder nor an extension.
TEST(DoesTheLibraryKeepToItself, ByIncludingOnlyTheStandardLibrary) {
  for (const auto& header : std::filesystem::directory_iterator(source_path("include/ringcast"))) {
    for (const std::string& line : split(read_text(header.path()), "\n")) {
      if (!line.starts_with("#include") || line == "#include \"base.h\"") continue;
      EXPECT_EQ(line.find_first_of("./\""), std::string::npos) << header.path() << ": " << line;
    }
  }
}

}  // namespace
}  // namespace ringcast::test
