#include <nlohmann/json.hpp>

#include "sim/compare/diagnose/topology_difference.h"
#include "sim/core/files.h"
#include "sim/core/json.h"
#include "sim/core/text.h"
#include "sim/report/html/diagnosis_page.h"
#include "sim/report/text/diagnosis_report.h"
#include "sim/topology/host/topology_xml.h"
#include "tests/compare/diagnose_support.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

const CollectiveRun& sound_node_run() {
  static const CollectiveRun run = simulated_run({"mi300x-8"});
  return run;
}

Health health_of(const CollectiveRun& run, const std::string& tolerance = "") {
  return diagnose_runs({run}, {.system = {"mi300x-8"}, .tolerance = tolerance}).runs[0].judgement.health;
}

std::string diagnosis_as_text(const Diagnosis& diagnosis) { return diagnosis_report(diagnosis, Format::text); }

TEST(IsThisNumberNormal, TheBandDecides) {
  const CollectiveRun run = slowed_run(sound_node_run(), 1.15);
  EXPECT_EQ(health_of(sound_node_run()), Health::healthy);
  EXPECT_EQ(health_of(run, "20%"), Health::healthy);
  EXPECT_EQ(health_of(run, "10%"), Health::slow);
  EXPECT_EQ(health_of(slowed_run(sound_node_run(), 0.6)), Health::faster);
}

TEST(IsThisNumberNormal, ASpikeIsNotedAndTwoSlowNeighboursFail) {
  for (const Bytes size : {kib(64), mib(256)}) {
    const Diagnosis diagnosis = diagnose_runs({slowed_run(sound_node_run(), 3, size, size)});
    EXPECT_FALSE(diagnosis.failed());
    EXPECT_THAT(diagnosis_as_text(diagnosis), HasSubstr("isolated spike at " + to_string(size)));
  }
  EXPECT_EQ(health_of(slowed_run(sound_node_run(), 3, gib(4))), Health::undecided);
  EXPECT_EQ(health_of(slowed_run(sound_node_run(), 1.5, gib(2))), Health::slow);
}

TEST(IsThisNumberNormal, AFewSizesFarApartAreNoSpikes) {
  for (const char* sizes : {"1G", "1K,1G", "1K,1M,1G"}) {
    EXPECT_EQ(health_of(slowed_run(simulated_run({"mi300x-8"}, Collective::all_reduce, {sizes}), 1.5, gib(1))),
              Health::slow);
  }
}

TEST(IsThisNumberNormal, WithNothingToCompareOnlyAWideGapIsSlow) {
  const CollectiveRun run = simulated_run({"gigaio-16"}, Collective::all_reduce, {"1G,2G"});
  const Diagnosis near = diagnose_runs({slowed_run(run, 1.2)}, {{"gigaio-16"}});
  EXPECT_EQ(near.runs[0].judgement.health, Health::undecided);
  EXPECT_FALSE(near.failed());
  EXPECT_THAT(diagnosis_as_text(near), HasSubstr("Nothing comparable was measured"));
  EXPECT_TRUE(diagnose_runs({slowed_run(run, 2.5)}, {{"gigaio-16"}}).failed());
  EXPECT_EQ(diagnose_runs({slowed_run(run, 0.1)}, {{"gigaio-16"}}).runs[0].judgement.health, Health::faster);
}

TEST(IsThisNumberNormal, WhatAChosenProtocolCostsIsPointedOut) {
  CollectiveRun run = simulated_run({.topology = "mi300x-8", .env = {"NCCL_PROTO=LL"}});
  run.env = {"NCCL_PROTO=LL"};
  EXPECT_THAT(diagnosis_as_text(diagnose_runs({run})), HasSubstr("obeys the log's NCCL_PROTO=LL; without that"));
}

TEST(IsThisNumberNormal, SmallSizesAloneFailOnlyWithACauseOrFromThreefold) {
  CollectiveRun run = sound_node_run();
  std::tie(run.launch, run.library) = std::pair(Launch::process_per_gpu, "rccl-2.27");
  EXPECT_EQ(health_of(slowed_run(run, 2.2, {}, kib(256))), Health::undecided);
  EXPECT_EQ(health_of(slowed_run(run, 2.2, {}, kib(256)), "10%"), Health::slow);
  EXPECT_EQ(health_of(slowed_run(run, 4, {}, kib(256))), Health::slow);
}

TEST(IsThisNumberNormal, NotWithNvlsOnOneThreadBlock) {
  const SystemOptions limited{.topology = "h100-8", .env = {"NCCL_MAX_CTAS=1"}};
  EXPECT_TRUE(predict_one(System(limited), Collective::all_reduce, gib(1)).trust.rough);
  const Diagnosis diagnosis = diagnose_runs({simulated_run(limited)}, {{"h100-8"}});
  EXPECT_EQ(diagnosis.runs[0].causes.at(0).suspect.env, limited.env);
}

TEST(IsThisNumberNormal, ALogThatNamesNoLibraryMayComeFromABuildWithoutMsccl) {
  CollectiveRun run = simulated_run({.topology = "mi300x-8", .library = "rccl-2.28"});
  EXPECT_EQ(health_of(run), Health::healthy);
  run.library = "rccl-2.22";
  EXPECT_EQ(health_of(run), Health::slow);
}

TEST(WhyIsItSlow, FiveGpusAtOneLinksRate) {
  // Published for five MI355X: 48.1 GB/s (github.com/mit-orcd/amd-benchmarks), which is 1.6 GiB / 35,713 us.
  const std::string log =
      scratch_file("five.csv",
                   "collective,nodes,gpus,bytes,time_us\nall_reduce,1,5,64M,2268.7\n"
                   "all_reduce,1,5,256M,8934.2\nall_reduce,1,5,1G,35713\nall_reduce,1,5,4G,142732\n");
  const Outcome outcome = run_ringcast({"diagnose", log, "--topology", "mi355x-8"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("far below what its links allow"));
  EXPECT_THAT(outcome.out, HasSubstr("one link's rate"));
}

TEST(WhyIsItSlow, LargeSizesAloneCannotTellALinkFromChannels) {
  const Diagnosis diagnosis = diagnose_runs({simulated_run({.topology = "mi300x-8", .set = {"gpu2-gpu6.bandwidth=70%"}},
                                                           Collective::all_reduce, {"2G,4G,8G"})});
  EXPECT_TRUE(is_first_or_tied(diagnosis.runs[0], CauseKind::slow_link));
  EXPECT_TRUE(is_first_or_tied(diagnosis.runs[0], CauseKind::few_channels));
  EXPECT_TRUE(diagnosis.runs[0].experiment);
  EXPECT_THAT(diagnosis_as_text(diagnosis), HasSubstr("cannot tell"));
}

TEST(WhyIsItSlow, TheLaunchModeIsNoSuspectOnceTheLogStatesIt) {
  CollectiveRun run = simulated_run({.topology = "mi300x-8", .launch = "single-process"});
  EXPECT_EQ(diagnose_runs({run}).runs[0].causes.at(0).suspect.kind, CauseKind::launch);
  run.launch = Launch::process_per_gpu;
  const Diagnosis diagnosis = diagnose_runs({run});
  EXPECT_FALSE(is_first_or_tied(diagnosis.runs[0], CauseKind::launch));
  EXPECT_TRUE(diagnosis.failed());
}

// Every pair of eight GPUs at 48 GB/s, times `share(from, to)`.
LinkDiagnosis timed_mesh(LinkRate::Traffic traffic, const std::function<double(int, int)>& share) {
  std::vector<LinkRate> rates;
  for (int pair = 0; pair < 64; ++pair) {
    const int from = pair / 8, to = pair % 8;
    if (from != to) rates.push_back({{"table.txt"}, from, to, traffic, gb_per_s(48 * share(from, to))});
  }
  return diagnose_links(System({"mi300x-8"}), rates);
}

TEST(WhichLinkIsSlow, OneDirectionOneGpuOrAll) {
  using enum LinkRate::Traffic;
  EXPECT_FALSE(timed_mesh(one_way, [](int, int) { return 1; }).failed());
  // Senders that differ as on healthy machines.
  EXPECT_FALSE(timed_mesh(all_pairs, [](int from, int) { return 0.62 + 0.04 * from; }).failed());
  for (const auto traffic : {one_way, both_ways, all_pairs}) {
    const LinkDiagnosis one = timed_mesh(traffic, [](int from, int to) { return from == 5 && to == 2 ? 0.75 : 1; });
    ASSERT_EQ(one.slow.size(), 1);
    EXPECT_EQ(one.slow[0].name, "gpu2-gpu5");
    EXPECT_EQ(timed_mesh(traffic, [](int from, int to) { return from == 4 || to == 4 ? 0.5 : 1; }).common_gpu, "gpu4");
    EXPECT_TRUE(timed_mesh(traffic, [](int, int) { return 0.4; }).groups.at(0).all_slow);
  }
}

TEST(WhichLinkIsSlow, ANarrowSlotShowsInTheRateToTheHost) {
  std::vector<LinkRate> rates;
  for (int gpu = 0; gpu < 8; ++gpu) {
    for (const double far_cpu : {1.0, 0.7}) {
      rates.push_back({{"table.txt"}, gpu, {}, LinkRate::Traffic::one_way, gb_per_s((gpu == 6 ? 27 : 55) * far_cpu)});
    }
  }
  const LinkDiagnosis links = diagnose_links(System({"mi300x-8"}), rates);
  ASSERT_EQ(links.slow.size(), 1);
  EXPECT_EQ(links.slow[0].name, "gpu6-host");
  rates[0].from = 8;
  EXPECT_THAT(error_of([&] { diagnose_links(System({"mi300x-8"}), rates); }), HasSubstr("table.txt: has a GPU 8"));
}

TEST(WhichNodeStraggles, EvenWithinTheModelsBand) {
  std::vector<CollectiveRun> runs;
  for (int node = 0; node < 6; ++node) {
    runs.push_back(slowed_run(sound_node_run(), node == 4 ? 1.09 : 1 + 0.002 * node));
    runs.back().hosts = {fmt::format("n{}", node)};
  }
  const Diagnosis diagnosis = diagnose_runs(runs, {.system = {"mi300x-8"}, .tolerance = "20%"});
  EXPECT_THAT(diagnosis.stragglers, ElementsAre("n4"));
  EXPECT_TRUE(diagnosis.failed());
  runs.erase(runs.begin() + 4);
  EXPECT_FALSE(diagnose_runs(runs).failed());
}

TEST(WhichNodeStraggles, FromRunsOnPairsOfNodes) {
  const CollectiveRun pair = simulated_run({"mi300x-8", "2"}, Collective::all_reduce, {"4G,8G"});
  std::vector<CollectiveRun> runs;
  for (const std::string hosts : {"ab", "bc", "cd", "da", "ce"}) {
    runs.push_back(slowed_run(pair, hosts.find('c') == std::string::npos ? 1 : 2));
    runs.back().hosts = {hosts.substr(0, 1), hosts.substr(1)};
  }
  EXPECT_THAT(diagnose_runs(runs).stragglers, ElementsAre("c"));
}

// The shipped MI300X node, with the first `from` after `anchor` replaced.
std::string edited_node(const std::string& anchor, const std::string& from, const std::string& to) {
  std::string xml = read_text(source_path("topologies/mi300x-8.xml"));
  return xml.replace(xml.find(from, xml.find(anchor)), from.size(), to);
}

std::vector<std::string> lacks_of(const std::string& xml, const std::string& reference = "mi300x-8") {
  Warnings warnings;
  return shortfalls(read_machine(scratch_file("dump.xml", xml), warnings), read_machine(reference, warnings));
}

TEST(DoesTheDumpMatch, EachFlawIsNamed) {
  EXPECT_THAT(lacks_of(edited_node("rank=\"2\"", R"(<xgmi target="0000:62:00.0" count="1" tclass="0x120000"/>)", "")),
              ElementsAre("gpu2-gpu5 has no xGMI link, where the reference has 1"));
  EXPECT_THAT(lacks_of(edited_node("busid=\"0000:42", "link_width=\"16\"", "link_width=\"8\"")),
              ElementsAre(HasSubstr("gpu3 (0000:42:00.0) has a narrower slot: 32 GT/s x8")));
  EXPECT_THAT(lacks_of(edited_node("busid=\"0000:40", "32.0 GT/s", "16.0 GT/s")),
              ElementsAre(HasSubstr("gpu3 (0000:42:00.0) has a slower link on the way"), HasSubstr("nic3")));
  EXPECT_THAT(lacks_of(edited_node("ib4", "dev=\"4\"", "")),
              ElementsAre("1 NIC missing: 7 where the reference has 8; it lacks nic4 (0000:53:00.0)"));
  EXPECT_THAT(lacks_of(edited_node("ib4", "400000", "200000")), ElementsAre(HasSubstr("runs at 200 Gb/s")));
  EXPECT_THAT(lacks_of(edited_node("ib4", "gdr=\"1\"", "gdr=\"0\"")), ElementsAre(HasSubstr("lacks GPUDirect")));
  EXPECT_THAT(lacks_of(edited_node("<gpu dev=\"7\"", "rank=\"7\"", "")),
              ElementsAre("1 GPU missing: 7 where the reference has 8; it lacks gpu7 (0000:82:00.0)"));
}

TEST(DoesTheDumpMatch, OtherBusIdsAndBetterPartsAreNoFlaw) {
  EXPECT_THAT(lacks_of(read_text(source_path("examples/acceptance/node.xml"))), IsEmpty());
  EXPECT_THAT(lacks_of(edited_node("ib4", "400000", "800000")), IsEmpty());
  for (const std::string name : {"gigaio-16", "h100-8", "gh200-4", "rx6800xt-4"}) {
    EXPECT_THAT(lacks_of(read_text(source_path("topologies/" + name + ".xml")), name), IsEmpty());
  }
}

TEST(IsARunOfSmallSizesEnough, NotToPassWithoutDoubts) {
  const CollectiveRun run = simulated_run({"mi300x-8"}, Collective::all_reduce, {"", "1K", "128K"});
  EXPECT_THAT(diagnosis_as_text(diagnose_runs({run})), HasSubstr("PASS, with doubts"));
}

TEST(DoesTheDumpMatch, AMissingLinkHidesItsOwnCostWithoutAReference) {
  const std::string dump = source_path("examples/acceptance/faulty-node.xml");
  const CollectiveRun run = simulated_run({dump});
  const Diagnosis alone = diagnose_runs({run}, {{dump}});
  EXPECT_FALSE(alone.failed());
  EXPECT_THAT(diagnosis_as_text(alone), HasSubstr("PASS, with doubts"));
  const Diagnosis compared = diagnose_runs({run}, {{dump}, "mi300x-8"});
  EXPECT_EQ(compared.runs[0].judgement.health, Health::slow);
  EXPECT_EQ(compared.runs[0].causes.at(0).suspect.kind, CauseKind::topology);
  EXPECT_EQ(run_ringcast({"diagnose", "--topology", dump, "--expect", "mi300x-8"}).status, 1);
}

TEST(WhatDoesDiagnosePrint, JsonCsvAndAPageInWhichNamesStayText) {
  CollectiveRun run = slowed_run(sound_node_run(), 2);
  run.place.file = "=1+1";
  run.hosts = {"<script>"};
  const Diagnosis diagnosis = diagnose_runs({run, sound_node_run(), sound_node_run()});
  const Json json = parse_json(diagnosis_report(diagnosis, Format::json), "output");
  EXPECT_EQ(json["passed"], false);
  EXPECT_EQ(json["runs"][0]["verdict"], "slow");
  EXPECT_EQ(json["stragglers"][0], "<script>");
  EXPECT_EQ(json["odd_nodes"], json["stragglers"]);
  EXPECT_THAT(diagnosis_report(diagnosis, Format::csv), Not(HasSubstr("\n=1+1")));
  EXPECT_THAT(diagnosis_page(diagnosis), AllOf(HasSubstr("&#60;script&#62;"), Not(HasSubstr("<script"))));
}

TEST(WhatDoesDiagnosePrint, OneLineForAMistake) {
  EXPECT_THAT(error_of([] { diagnose_runs({}); }), HasSubstr("nothing to diagnose"));
  EXPECT_THAT(error_of([] { health_of(sound_node_run(), "0.1"); }), HasSubstr("is not a percentage"));
  const Outcome kernels = run_ringcast({"diagnose", "tests/data/validation/h100-fit.csv", "--topology", "h100-8"});
  EXPECT_EQ(kernels.status, 2);
  EXPECT_THAT(kernels.err, HasSubstr("holds kernel measurements"));
}

TEST(IsThisNumberNormal, NotBesideAWrongResult) {
  const std::string rows =
      "collective,nodes,gpus,bytes,time_us,status\nall_reduce,1,8,1G,6000,ok\nall_reduce,1,8,2G,,wrong\n";
  const Outcome run = run_ringcast({"diagnose", scratch_file("wrong.csv", rows), "--topology", "mi300x-8"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("wrong.csv:3\n  failed: it computed wrong results"));
}

TEST(WhatDoesATableOfLinksAdd, NoSecondHostEvenWhenItIsRepeated) {
  const std::string samples = source_path("examples/acceptance");
  const Outcome outcome =
      run_shell(fmt::format("cat {0}/transferbench.txt {0}/transferbench.txt >twice.txt; "
                            "ringcast diagnose {0}/slow.log twice.txt --topology {0}/node.xml --format json",
                            shell_quoted(samples)),
                scratch_path(""));
  const Json report = Json::parse(outcome.out);
  EXPECT_EQ(report["hosts"].size(), 1U);
  EXPECT_THAT(report["runs"][0]["causes"][0].dump(), HasSubstr("gpu3-gpu6"));
}

TEST(WhatDoesATableOfLinksAdd, ARowOfTheCsvForEachSlowLink) {
  EXPECT_THAT(run_ringcast({"diagnose", "examples/acceptance/transferbench.txt", "--topology",
                            "examples/acceptance/node.xml", "--format", "csv"})
                  .out,
              testing::ContainsRegex("gpu3-gpu6,+slow,.*,link\n"));
}

}  // namespace
}  // namespace ringcast::test
