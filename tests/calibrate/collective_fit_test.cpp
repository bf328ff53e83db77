#include "sim/calibrate/calibrate.h"
#include "sim/calibrate/collectives/offset_fit.h"
#include "sim/core/files.h"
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

constexpr const char* kHeader = "collective,nodes,gpus,bytes,time_us\n";

// All-reduces of 1 KiB to 4 GiB, each `factor(size)` times as long as on the system.
std::string sweep_of(
    const System& system, const std::function<double(Bytes)>& factor = [](Bytes) { return 1; }) {
  std::string rows;
  for (const CollectiveResult& result :
       predict_collective(system, {.sizes = parse_sizes({.smallest = "1K", .largest = "4G"})}).results)
    rows += fmt::format("all_reduce,{},8,{:.0f},{}\n", system.cluster.nodes(), result.size.value,
                        result.time.us() * factor(result.size));
  return rows;
}

CollectiveResult on_nodes(const char* nodes, const std::string& model, Bytes size) {
  return predict_one(System({.topology = "mi300x-8", .nodes = nodes, .model = model}), Collective::all_reduce, size);
}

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
  // No run was an all-to-all.
  EXPECT_EQ(fitted.p2p_start, costs_of("gfx942").p2p_start);
  EXPECT_THAT(join(calibration.notes, "\n"), ::testing::ContainsRegex("Left alone.* p2p_start,"));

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
  EXPECT_TRUE(predict_one(System(rack), Collective::all_reduce, gib(1)).trust.rough);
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

TEST(DoesCalibrationFindTheSite, TheSameFromAThousandRepeats) {
  const std::string once = sweep_of(*slow_site("2"));
  const std::string model = read_text(calibrate_on(kHeader + once).output);
  std::vector<std::string> files;
  files.reserve(1000);
  for (int repeat = 0; repeat < 1000; ++repeat)
    files.push_back(scratch_file(fmt::format("repeat{}.csv", repeat), kHeader + once));
  const Calibration repeated =
      calibrate({.files = files, .topology = "mi300x-8", .output = scratch_path("repeated.json")});
  EXPECT_EQ(repeated.fits.size(), 1);
  const auto without_sources = [](const std::string& text) { return text.substr(0, text.find("\"sources\"")); };
  EXPECT_EQ(without_sources(read_text(repeated.output)), without_sources(model));
}

TEST(DoesCalibrationFindTheSite, FromTheCopiesOfAPcieBox) {
  // Of the 32 GB/s of a slot, a copy gets 0.8 under a switch, 0.8 x 0.75 through the root, and 0.8 x 0.5 from memory.
  std::string csv =
      "kernel,devices,bytes,time_us,status\np2p,0 1,4096,9,ok\nto_host,0 0,268435456,,skipped: no memory\n";
  for (int gpu = 0; gpu < 4; ++gpu) {
    const auto row = [&](const char* kernel, int other, double share) {
      return fmt::format("{},{} {},1000000000,{},ok\n", kernel, gpu, other, 1e6 / 32 / share);
    };
    csv += row("p2p", gpu ^ 1, 0.8) + row("p2p", gpu + 4, 0.6) + row("to_host", 0, 0.8) + row("from_host", 0, 0.4);
  }
  const Calibration calibration =
      calibrate({.files = {scratch_file("copies.csv", csv)}, .topology = "v620-8", .output = scratch_path("box.json")});
  const CollectiveCosts costs = System({.topology = "v620-8", .model = calibration.output}).costs[0];
  EXPECT_NEAR(costs.pcie_efficiency, 0.8, 0.01);
  EXPECT_NEAR(costs.root_efficiency, 0.75, 0.01);
  EXPECT_NEAR(costs.host_read_efficiency, 0.5, 0.01);
}

TEST(DoesCalibrationFindTheSite, FromARealH100sHostCopies) {
  // It wrote 1 GiB to host memory in 20,417 us, which is 52.6 of its slot's 64 GB/s, and read it in 20,958 us.
  const std::string topology = source_path("tests/data/validation/h100-quick.topology.xml");
  const Calibration calibration = calibrate({.files = {source_path("tests/data/validation/h100-host.csv")},
                                             .topology = topology,
                                             .output = scratch_path("h100.json")});
  const System system({.topology = topology, .model = calibration.output});
  EXPECT_NEAR(predict_copy(system, {.from = 0, .numa = 0}, gib(1)).time.us(), 20417, 200);
  EXPECT_NEAR(predict_copy(system, {.to = 0, .numa = 0}, gib(1)).time.us(), 20958, 400);
}

TEST(WhatDoesCalibrationDoToABand, NarrowsItAndNamesWhatWouldNarrowItMore) {
  const Calibration one_node = calibrate_on(kHeader + sweep_of(System({.topology = "mi300x-8"})));
  EXPECT_LT(on_nodes("1", one_node.output, gib(1)).trust.band, *on_nodes("1", "", gib(1)).trust.band * 0.6);
  EXPECT_LT(on_nodes("1", one_node.output, kib(4)).trust.band, *on_nodes("1", "", kib(4)).trust.band * 0.8);
  // The network is what it knows least of.
  EXPECT_THAT(one_node.notes.back(), ::testing::ContainsRegex("To narrow the bands most, measure .* on [28] nodes"));
  EXPECT_GT(on_nodes("2", one_node.output, gib(8)).trust.band, 2 * *on_nodes("1", one_node.output, gib(8)).trust.band);
}

TEST(WhatDoesCalibrationDoWithOutliers, BendsNothingAndWidensItsBand) {
  const auto slow_in_the_middle = [](Bytes size) { return size >= kib(256) && size <= mib(2) ? 3 : 1; };
  const Calibration calibration =
      calibrate_on(kHeader + sweep_of(System({.topology = "mi300x-8", .nodes = "2"}), slow_in_the_middle));
  EXPECT_THAT(calibration.warnings, ::testing::Contains(HasSubstr("from 256 KiB to 2 MiB it takes up to 3.0 times")));
  for (const Bytes size : {kib(4), mib(1), mib(64), gib(4)})
    EXPECT_NEAR(on_nodes("64", calibration.output, size).time / on_nodes("64", "", size).time, 1, 0.02);
  EXPECT_GE(on_nodes("2", calibration.output, mib(1)).trust.high(), 3);
  EXPECT_LT(on_nodes("2", calibration.output, gib(1)).trust.high(), 1.1);
}

TEST(HowDoSitesShareAPart, ByTheSpreadsOfTheirOffsets) {
  // Two sites' links run at exp(-0.1) and exp(-0.2) of the prior. With a spread of 0.1 for the part and for each site,
  // the least of p^2 + (-0.1 - p)^2 + (-0.2 - p)^2 is at p = -0.1, and its variance is 0.01 / 3.
  std::vector<std::unique_ptr<SampledSystem>> sites;
  std::vector<FittedSystem> systems;
  for (int site = 1; site <= 2; ++site) {
    SampledSystem& samples =
        *sites.emplace_back(std::make_unique<SampledSystem>(SystemOptions{.topology = "mi300x-8"}));
    const Bandwidth rate = gb_per_s(64 * samples.node().costs.fabric_efficiency * std::exp(-0.1 * site));
    samples.add_copies(std::vector<LinkRate>(6, {.from = 0, .to = 1, .rate = rate}));
    systems.push_back({&samples, samples.node().costs, {{&cost_parameter("fabric_efficiency"), {0, site}}}});
  }
  const FittedOffsets fit = fit_offsets({{0.1}, {0.1}, {0.1}}, systems);
  EXPECT_NEAR(fit.values[0], -0.1, 0.002);
  EXPECT_NEAR(fit.values[2], -0.1, 0.002);
  EXPECT_NEAR(fit.covariance(0, 0), 0.01 / 3, 1e-4);
}

}  // namespace ringcast::test
