// Files as each release wrote them. They are never edited: a later format adds a folder, and a migration.
#include <nlohmann/json.hpp>

#include "sim/core/files.h"
#include "sim/core/json.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

Outcome with_version_1(const std::string& command) {
  return run_shell("ringcast " + command, source_path("tests/data/released/v1"));
}

Json results_of(const std::string& command) {
  const Outcome run = with_version_1(command + " --format json");
  EXPECT_LE(run.status, 1) << run.err;
  return Json::parse(run.out).at("results");
}

// The scenario names its own model and topology, so refitting the shipped ones does not move it.
TEST(DoesAStoredFileOpen, AScenarioWithItsModelAndBaseline) {
  const Outcome check = with_version_1("check scenario.json");
  EXPECT_EQ(check.status, 0) << check.out << check.err;
  EXPECT_THAT(check.out, HasSubstr("17 checks passed"));
}

TEST(DoesAStoredFileOpen, AModelWithItsKernelFits) {
  const Json copy = results_of("kernel copy --model model.json --dtype fp32 -m 16777216").at(0);
  EXPECT_EQ(copy["trust"], "calibrated");
}

TEST(DoesAStoredFileOpen, MeasurementsWithEveryRow) {
  EXPECT_EQ(results_of("validate --measured measurements.csv --model model.json").size(), 51);
}

TEST(DoesAStoredFileOpen, NotOneOfALaterVersion) {
  const auto later = scratch_file("later.csv", "# version: 2\ndtype,m,n,k,time_us\nbf16,64,64,64,5\n");
  const Outcome run = run_ringcast({"calibrate", later, "--model", "sm90", "-o", scratch_path("later.json")});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("version"));
}

}  // namespace
}  // namespace ringcast::test
