// Files as each release wrote them. They are never edited: a later format adds a folder, and a migration.
#include <nlohmann/json.hpp>

#include "sim/core/files.h"
#include "sim/core/json.h"
#include "sim/core/text.h"
#include "tests/support/machines.h"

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

// Each was calibrated on the runs beside it.
TEST(DoesAStoredFileOpen, ASitesModelThatStillPredictsItsOwnRuns) {
  for (const auto& [site, topology] : {std::pair<std::string, std::string>("mesh", "sites/mesh.xml"),
                                       {"pcie", "sites/pcie.xml"},
                                       {"nvswitch", "node.xml"}}) {
    const auto in_release = [](const std::string& file) {
      return source_path("tests/data/released/v1/" + file).string();
    };
    int compared = 0;
    for (const std::string& line : split(read_text(in_release("sites/" + site + ".csv")), "\n")) {
      const std::vector<std::string> cells = split(line, ",");
      if (cells.size() != 5 || to_integer(cells[3]).value_or(0) < 4 << 20) continue;
      const System system({.topology = in_release(topology),
                           .nodes = cells[1],
                           .gpus = cells[2],
                           .model = in_release("sites/" + site + ".json")});
      const Duration time = predict_one(system, parse_collective(cells[0]), bytes(std::stod(cells[3]))).time;
      EXPECT_NEAR(time.us() / std::stod(cells[4]), 1, 0.05) << site << ": " << line;
      ++compared;
    }
    EXPECT_GE(compared, 8) << site;
  }
}

TEST(DoesAStoredFileOpen, AModelThatFittedRingsWherePatWouldRunNow) {
  Json model = Json::parse(read_text(source_path("tests/data/released/v1/sites/nvswitch.json")));
  const auto algorithm = [&] {
    const System system({.topology = "h100-8",
                         .nodes = "64",
                         .gpus = "1",
                         .model = scratch_file("pat.json", model.dump()),
                         .library = "nccl-2.29"});
    return predict_one(system, Collective::all_gather, mib(4)).choice.algorithm;
  };
  EXPECT_EQ(algorithm(), Algorithm::pat);
  model["collectives"]["calibration"]["series"][0].update({{"collective", "all_gather"}, {"nodes", 4}, {"gpus", 1}});
  EXPECT_EQ(algorithm(), Algorithm::ring);
}

TEST(DoesAStoredFileOpen, NotOneOfALaterVersion) {
  const auto later = scratch_file("later.csv", "# version: 2\ndtype,m,n,k,time_us\nbf16,64,64,64,5\n");
  const Outcome run = run_ringcast({"calibrate", later, "--model", "sm90", "-o", scratch_path("later.json")});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("version"));
}

}  // namespace
}  // namespace ringcast::test
