#include "sim/calibrate/calibrate.h"
#include "sim/core/text.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

// What a site with slower xGMI and NICs than the shipped model's would measure.
std::unique_ptr<System> slow_site(const std::string& nodes) {
  auto system = std::make_unique<System>(SystemOptions{.topology = "mi300x-8", .nodes = nodes});
  system->costs[0].fabric_efficiency = 0.6;
  system->costs[0].nic_efficiency = 0.5;
  return system;
}

Calibration calibrate_on(const std::string& text) {
  return calibrate({.files = {scratch_file("site.csv", text).string()},
                    .topology = "mi300x-8",
                    .output = scratch_path("site.json").string()});
}

CollectiveCosts costs_of(const std::string& model) { return System({.topology = "mi300x-8", .model = model}).costs[0]; }

}  // namespace

TEST(DoesCalibrationFindTheSite, DespiteASpikeAndForMoreNodes) {
  std::string csv = "collective,nodes,gpus,bytes,time_us\n";
  for (const char* nodes : {"1", "2"}) {
    const CollectiveRequest request{.sizes = parse_sizes({.smallest = "32M", .largest = "8G"})};
    for (const CollectiveResult& result : predict_collective(*slow_site(nodes), request).results) {
      csv += fmt::format("all_reduce,{},8,{:.0f},{}\n", nodes, result.size.value,
                         result.time.us() * (result.size == gib(2) ? 5 : 1));
    }
  }
  const Calibration calibration = calibrate_on(csv);
  EXPECT_GT(calibration.fits.at(0).before->median, 0.1);
  EXPECT_LT(calibration.fits.at(0).in_sample.median, 0.01);

  const CollectiveCosts fitted = costs_of(calibration.output);
  EXPECT_NEAR(fitted.fabric_efficiency, 0.6, 0.01);
  EXPECT_NEAR(fitted.nic_efficiency, 0.5, 0.01);
  // No size was small enough for LL.
  EXPECT_EQ(fitted.fabric_latency.ll, costs_of("gfx942").fabric_latency.ll);
  EXPECT_THAT(calibration.notes.back(), HasSubstr("fabric_latency.ll,"));

  const System eight({.topology = "mi300x-8", .nodes = "8", .model = calibration.output});
  EXPECT_NEAR(predict_one(eight, Collective::all_gather, gib(8)).time /
                  predict_one(*slow_site("8"), Collective::all_gather, gib(8)).time,
              1, 0.02);
}

TEST(DoesCalibrationFindTheSite, OnAScaleUpDomain) {
  SystemOptions rack{.topology = "h100-8", .nodes = "2", .scale_up = "2"};
  std::string csv = "collective,nodes,gpus,bytes,time_us\n";
  for (const Bytes size : {mib(256), gib(1), gib(4)})
    csv += fmt::format("all_reduce,2,8,{:.0f},{}\n", size.value,
                       1.1 * predict_one(System(rack), Collective::all_reduce, size).time.us());
  EXPECT_EQ(predict_one(System(rack), Collective::all_reduce, gib(1)).trust.band, std::nullopt);
  const std::string model = scratch_path("rack.json");
  const Outcome run = run_ringcast(
      {"calibrate", scratch_file("rack.csv", csv), "--topology", "h100-8", "--scale-up", "2", "-o", model});
  ASSERT_EQ(run.status, 0) << run.err;
  rack.model = model;
  EXPECT_EQ(predict_one(System(rack), Collective::all_reduce, gib(1)).trust.basis, Basis::calibrated);
}

TEST(DoesCalibrationFindTheSite, FromLinkRates) {
  // 32 GB/s of a 64 GB/s link.
  const Calibration calibration =
      calibrate_on("Unidirectional\nSRC+EXE\\DST GPU 00 GPU 01\nGPU 00 -> 1700 32.0\nGPU 01 -> 32.0 1700\n");
  EXPECT_NEAR(costs_of(calibration.output).fabric_efficiency, 0.5, 0.005);
}

TEST(DoesCalibrationFindTheSite, NotOnAnotherMachine) {
  EXPECT_THAT(error_of([] { calibrate_on("collective,nodes,gpus,bytes,time_us\nall_reduce,1,16,1024,20\n"); }),
              HasSubstr("site.csv:2: 16 ranks on 1 node do not fit mi300x-8"));
}

TEST(DoesCalibrationFindTheSite, NotFromTimesInMilliseconds) {
  EXPECT_THAT(error_of([] { calibrate_on("collective,nodes,gpus,bytes,time_us\nall_reduce,1,8,1G,6\n"); }),
              HasSubstr("the fit failed"));
}

}  // namespace ringcast::test
