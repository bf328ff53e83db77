// Several jobs on one fabric, and a fleet's runs on it.
#include "sim/report/text/diagnosis_report.h"
#include "sim/scenario/run.h"
#include "tests/compare/diagnose_support.h"
#include "tests/fabric/fabric_support.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Two leaves of four hosts. Their ports are so slow that nothing else counts, and a leaf has one uplink as fast.
PointOutcome outcome_on_one_uplink(const std::string& workload, const std::string& settings = "") {
  const std::string file =
      scratch_file("jobs.json", fmt::format(R"({{"version": 1, "workload": {}, "system": {{"topology": "{}",
    "nodes": 8, "network": "fat-tree,nodes_per_leaf=4,oversubscription=4{}", "set": "nic.bandwidth=1Gb/s"}}}})",
                                            workload, mesh_file(1, 1), settings));
  return run_scenario(read_scenario(file), {.jobs = 1}).points.at(0);
}

std::string sends_on(const std::string& hosts) {
  return fmt::format(R"({{"hosts": "{}", "collective": {{"kind": "sendrecv", "sizes": "1G"}}}})", hosts);
}

std::vector<long> slowdowns_of(const std::string& one, const std::string& other, const std::string& settings = "") {
  const PointOutcome outcome =
      outcome_on_one_uplink(fmt::format(R"({{"jobs": {{"a": {}, "b": {}}}}})", one, other), settings);
  EXPECT_EQ(outcome.error, "");
  std::vector<long> percents;
  percents.reserve(outcome.results.size());
  for (const Result& result : outcome.results)
    percents.push_back(std::lround(*number_of(*find_field(result.fields, "slowdown_percent"))));
  return percents;
}

TEST(WhatDoTwoJobsOnOneLeafLose, TheirShareOfItsUplink) {
  // Each has one flow each way on the uplink, so each gets half.
  for (const char* routing : {"", ",routing=ecmp"})
    EXPECT_THAT(slowdowns_of(sends_on("node0,node4"), sends_on("node1,node5"), routing), ElementsAre(100, 100));
  // Three flows share it equally. Alone, b's two had half each, and a's one had all.
  EXPECT_THAT(slowdowns_of(sends_on("node0,node4"), sends_on("node1,node5,node2,node6")), ElementsAre(200, 50));
  // A job within one leaf neither loses nor takes anything.
  EXPECT_THAT(slowdowns_of(sends_on("node0,node4"), sends_on("node1,node2")), ElementsAre(0, 0));
  // With half the uplink gone to others, each gets a quarter.
  EXPECT_THAT(slowdowns_of(sends_on("node0,node4"), sends_on("node1,node5"), ",background=50%"), ElementsAre(300, 300));
}

TEST(WhatDoTwoJobsOnOneLeafLose, AsMuchAsSimgridFindsForTheirFlows) {
  const SystemOptions options{.topology = mesh_file(1, 1),
                              .nodes = "8",
                              .network = "fat-tree,nodes_per_leaf=4,oversubscription=4",
                              .env = {"NCCL_NCHANNELS_PER_NET_PEER=1"},
                              .set = {"nic.bandwidth=1Gb/s"}};
  const std::string first = R"({"name": "a", "group": "0,4", "collective": {"kind": "sendrecv", "size": "1G"}})";
  const StepResult together =
      ops_on(options, "[" + first + R"(, {"group": "1,5,2,6", "collective": {"kind": "sendrecv", "size": "4G"}}])");
  EXPECT_EQ(together.engine, Engine::simgrid);
  EXPECT_NEAR(time_of(together, "a").end / ops_on(options, "[" + first + "]").time, 3, 0.01);
}

TEST(WhatDoTwoJobsOnOneLeafLose, LessIfOneMostlyComputes) {
  // b computes for 3 t and sends for t alone. Beside a it sends at half the rate, so its step takes 5 t and not 4 t. It
  // then has the uplink for t in 5 t, and a gets the other 80%.
  const double send =
      outcome_on_one_uplink(R"({"jobs": {"a": )" + sends_on("node0,node4") + "}}").results.at(0).time->value;
  const std::string step = fmt::format(R"({{"hosts": "node1,node5", "ops": [{{"name": "work", "time": "{}s"}},
    {{"after": "work", "collective": {{"kind": "sendrecv", "size": "1G"}}}}]}})",
                                       3 * send);
  EXPECT_THAT(slowdowns_of(sends_on("node0,node4"), step), ElementsAre(25, 25));
}

TEST(WhatDoesABackgroundLoadCost, ItsShareOfTheUplink) {
  const Result result =
      outcome_on_one_uplink(R"({"collective": {"kind": "sendrecv", "sizes": "1G"}})", ",background=20%").results.at(0);
  EXPECT_NEAR(*number_of(*find_field(result.fields, "slowdown_percent")), 25, 0.1);
}

TEST(WhichHostsDoSeveralJobsGet, EachItsOwn) {
  const std::string four = R"({"nodes": 4, "collective": {"kind": "all_reduce", "sizes": "1M"}})";
  const auto outcome = [](const std::string& one, const std::string& other) {
    return outcome_on_one_uplink(fmt::format(R"({{"jobs": {{"a": {}, "b": {}}}}})", one, other));
  };
  EXPECT_EQ(text_of(*find_field(outcome(four, sends_on("node1,node2")).results.at(0).fields, "hosts")), "node[0,3-5]");
  EXPECT_THAT(outcome(sends_on("node0,node1"), sends_on("node1,node2")).error,
              HasSubstr("the jobs 'a' and 'b' both have node1"));
  EXPECT_THAT(outcome(four, sends_on("node[0-4]")).error, HasSubstr("need more than the system's 8 nodes"));
}

// All pairs of six hosts, of which the odd and the even have a leaf each, as they run on `real`.
Diagnosis diagnose_pairs(const std::string& real, const std::string& believed,
                         const std::vector<std::string>& faults = {}) {
  std::vector<CollectiveRun> runs;
  for (int first = 1; first <= 6; ++first) {
    for (int second = first + 1; second <= 6; ++second) {
      const std::vector<std::string> hosts{fmt::format("n{}", first), fmt::format("n{}", second)};
      runs.push_back(
          simulated_run({.topology = "mi300x-8", .network = real, .set = faults, .hosts = hosts[0] + "," + hosts[1]},
                        Collective::all_reduce, {"2G,4G,8G"}));
      runs.back().hosts = hosts;
    }
  }
  return diagnose_runs(runs, {{.topology = "mi300x-8", .network = believed}});
}

TEST(WhereAreAFleetsIslands, OnTheSwitchesOfItsFabric) {
  const std::string tree =
      scratch_file("fleet.conf",
                   "SwitchName=odd Nodes=n[1,3,5]\nSwitchName=even Nodes=n[2,4,6]\nSwitchName=top Switches=odd,even\n");
  const std::string other = scratch_file(
      "old.conf", "SwitchName=low Nodes=n[1-3]\nSwitchName=high Nodes=n[4-6]\nSwitchName=top Switches=low,high\n");
  const std::string narrow = tree + ",uplinks=2";
  const Diagnosis found = diagnose_pairs(narrow, tree);
  EXPECT_THAT(found.island_switches->leaves, ElementsAre(ElementsAre("odd"), ElementsAre("even")));
  EXPECT_THAT(diagnosis_report(found, Format::text), HasSubstr("n[1,3,5], on odd"));
  EXPECT_THAT(diagnosis_report(diagnose_pairs(narrow, other), Format::text),
              HasSubstr("They do not follow the switches"));
  EXPECT_THAT(diagnose_pairs(tree, narrow).notes,
              ElementsAre(HasSubstr("9 runs across leaves beat what the uplinks allow")));
  // Its pairs across the leaves are no slower for a half-rate NIC, and must not clear it.
  const Diagnosis masked = diagnose_pairs(narrow, narrow, {"n3/nic0.bandwidth=50%"});
  EXPECT_THAT(masked.stragglers, ElementsAre("n3"));
  EXPECT_THAT(masked.hosts.at(2).cause, HasSubstr("NIC"));
  // Pairs that are as slow as their uplinks or their hashes make them are healthy.
  for (const std::string& network : {narrow, tree + ",oversubscription=3,routing=ecmp"}) {
    const Diagnosis expected = diagnose_pairs(network + ",hashings=1,seed=5", network);
    EXPECT_THAT(expected.islands, IsEmpty());
    EXPECT_FALSE(expected.failed()) << network;
  }
}

}  // namespace
}  // namespace ringcast::test
