// Slurm's and InfiniBand's files, and what `topo --network` finds in them.
#include <nlohmann/json.hpp>

#include "sim/report/html/fabric_page.h"
#include "sim/report/text/fabric_report.h"
#include "tests/fabric/fabric_support.h"

namespace ringcast::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

FabricSurvey survey_of(const std::string& text, const std::string& settings = "") {
  static int count = 0;
  return survey_fabric({.network = scratch_file(fmt::format("fabric{}.txt", ++count), text).string() + settings});
}

std::string switches_of(const std::string& text, const std::string& settings = "") {
  return fabric_report(survey_of(text, settings), "csv");
}
std::string fabric_refusal(const std::string& text, const std::string& settings = "") {
  return error_of([&] { survey_of(text, settings); });
}

const std::string kTree =
    "SwitchName=l1 Nodes=n[01-02,05]\nSwitchName=l2 Nodes=n[03-04]\nSwitchName=top Switches=l[1-2]\n";

TEST(WhatDoesASlurmTreeHold, UplinksByTheSettings) {
  // Three hosts of eight 400 Gb/s ports at 2:1 leave 12 uplinks, and two hosts 8.
  EXPECT_THAT(switches_of(kTree, ",oversubscription=2"),
              AllOf(HasSubstr("l1,0,3,24,12,9600,4800,2.000,\"n[01-02,05]\""), HasSubstr("l2,0,2,16,8,6400,3200,2.000"),
                    HasSubstr("top,1,0,20,0")));
  EXPECT_THAT(switches_of(kTree, ",uplinks=2,uplink_speed=800Gb/s"), HasSubstr("l2,0,2,16,2,6400,1600,4.000"));
  EXPECT_THAT(switches_of(kTree, ",rails=8"), HasSubstr("l1-rail7,0,3,3,3,1200,1200"));
  EXPECT_THAT(survey_of(kTree).assumed, HasSubstr("oversubscription=1,rails=1,routing=adaptive"));
  EXPECT_THAT(survey_of(kTree, ",oversubscription=1,rails=1,routing=ecmp").assumed, Not(HasSubstr("=")));
}

TEST(WhatDoesASlurmTreeHold, TheSameHoweverItIsWritten) {
  for (const char* text :
       {"$ cat topology.conf\r\n\r\nswitchname = l1\tNODES=\"n01,n02,\\\r\nn05\" # a rack\r\nSwitchName=l2 LinkSpeed=9 "
        "Nodes=n[03,04]\r\nSwitches=l1,l2 SwitchName=top",
        "SwitchName=l1 Level=0 LinkSpeed=1 Nodes=n[01-02,05]\nSwitchName=l2 Level=0 LinkSpeed=1 Nodes=n[03-04] "
        "Switches=(null)\n"
        "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[01-05] Switches=l[1-2]\n",
        "- topology: other\n  flat: true\n- cluster_default: true\n  topology: t\n  tree:\n    switches:\n"
        "    - switch: l1\n      nodes: n[01-02,05]\n    - nodes: [n03, n04]\n      switch: l2\n    - switch: top\n    "
        "  children: l[1-2]\n"})
    EXPECT_EQ(switches_of(text), switches_of(kTree)) << text;
}

TEST(WhatDoSlurmsBlocksHold, LeavesUnderOneSpine) {
  const std::string blocks =
      switches_of("BlockName=b1 Nodes=r[1-2]-t[1-2]\nBlockName=b2 Nodes=r3-t1\nBlockSizes=4,8\n");
  EXPECT_THAT(blocks, AllOf(HasSubstr("b1,0,4,"), HasSubstr("spine,1,0,40")));
  EXPECT_EQ(switches_of("BlockName=b1 BlockIndex=0 Nodes=r[1-2]-t[1-2] BlockSize=4\nBlockName=b2 BlockIndex=1 "
                        "Nodes=r3-t1 BlockSize=4\n"
                        "AggregatedBlock=b[1-2] BlockIndex=2 Nodes=r[1-2]-t[1-2],r3-t1 BlockSize=8\n"),
            blocks);
  EXPECT_EQ(switches_of("- topology: t\n  block:\n    blocks:\n      - block: b1\n        nodes: r[1-2]-t[1-2]\n      "
                        "- block: b2\n        nodes: r3-t1\n"),
            blocks);
  EXPECT_THAT(survey_of("BlockName=b1 Nodes=a\n#BlockName=b2 Nodes=b\n").warnings,
              ElementsAre(HasSubstr(":2: a block is commented out")));
}

TEST(WhatIsWrongWithASlurmFile, OneLineSaysWhere) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"SwitchName=l Nodes=a\nSwitchName=x Switches=l,y\nSwitchName=y Switches=x\n",
            ":2: the switches form a cycle, x > y > x"},
           {"SwitchName=l Nodes=a\nSwitchName=x Switches=x\n", "cycle, x > x"},
           {"SwitchName=l Nodes=a\nSwitchName=x Switches=m\n", ":2: x lists the switch m, which is not defined"},
           {"SwitchName=l Nodes=a\n\nSwitchName=l Nodes=b\n", ":3: the switch l is defined twice, first on line 1"},
           {"SwitchName=l Nodes=a[1-99999]\n", ":1: the list has more than the limit of 65536 hosts"},
           {"SwitchName=l Nodes=a[1-999]b[1-999]\n", "limit of 65536 hosts"},
           {"SwitchName=l Node=a\n", "unknown key 'node'; did you mean 'nodes'?"},
           {"SwitchName=l Nodes=a\nSwitchName=x Nodes=b Switches=l\n", "both Nodes and Switches"},
           {"SwitchName=l Level=0 Nodes=a[1-4,\n", "unset SLURM_TOPO_LEN"},
           {"RingName=r Nodes=a[1-4]\n", "a ring of nodes tells no switch"},
           {"- topology: a\n  cluster_default: true\n  flat: true\n- topology: b\n  tree: {}\n",
            "topology=NAME, with one of b"},
           {"- topology: a\n  tree: [\n", "not a topology.yaml"},
           {"hello\n", "lists no switch or block"}})
    EXPECT_THAT(fabric_refusal(text), AllOf(HasSubstr(cause), HasSubstr(".txt"), Not(HasSubstr("\n"))));
  EXPECT_THAT(fabric_refusal(kTree, ",tiers=3"), HasSubstr("only for fat-tree and rail"));
  EXPECT_THAT(survey_of("SwitchName=l Nodes=a,b\nSwitchName=m Nodes=b,c\n").warnings,
              ElementsAre(HasSubstr("no switch joins its 2 parts"), HasSubstr("lists b on more than one leaf")));
}

TEST(WhatDoesAnInfinibandFileHold, TheSameFromEveryTool) {
  std::vector<MadeCable> cables = two_rails();
  cables.push_back({on_switch("s0", 65), {"Mellanox Technologies Aggregation Node"}});
  cables.push_back({on_switch("s1", 40), {"store HCA-1"}});
  for (const IbTool tool : {IbTool::records, IbTool::ports, IbTool::linkinfo, IbTool::linkinfo_lines}) {
    const FabricSurvey survey = survey_of(ib_text(cables, tool));
    // 16 cables to the eight hosts, one to the store on a spine, and four from each of four leaves.
    const Json counts = network_json(survey.cabling, survey.blueprint);
    for (const auto& [key, count] : {std::pair("hosts", 9),
                                     {"leaves", 4},
                                     {"spines", 2},
                                     {"rails", 2},
                                     {"host_cables", 17},
                                     {"switch_cables", 16}})
      EXPECT_EQ(counts[key], count) << key;
    EXPECT_THAT(fabric_report(survey, "csv"), HasSubstr("lb1,0,4,4,4,1600,1600,1.000,b[1-4]"));
    EXPECT_THAT(survey.warnings, IsEmpty());
  }
}

TEST(WhatIsWrongWithAnInfinibandFabric, EachFaultIsNamed) {
  std::vector<MadeCable> cables = two_rails();
  std::swap(cables[0].other, cables[8].other);  // a1's two cables
  cables[1].is_slow = true;                     // a2's first
  cables[4].lanes = 2;                          // port 33 of la0
  cables.erase(cables.begin() + 31);            // an uplink of lb1
  cables.push_back({on_switch("lb0", 9), {"MT4129 ConnectX7   Mellanox Technologies"}});
  for (const IbTool tool : {IbTool::records, IbTool::linkinfo}) {
    EXPECT_THAT(survey_of(ib_text(cables, tool)).warnings,
                ElementsAre(HasSubstr("other leaves have 4: lb1 has 3"), HasSubstr("la0:33 at 2x"),
                            HasSubstr("a2 mlx5_0 at 200 Gb/s"), HasSubstr("a1 mlx5_0 on la1, a1 mlx5_1 on la0"),
                            HasSubstr("hosts of 1 adapter")));
  }
}

TEST(WhatIsWrongWithAnInfinibandFile, ACutLineOrAnExcerpt) {
  for (const IbTool tool : {IbTool::records, IbTool::ports, IbTool::linkinfo}) {
    const std::string text = ib_text(two_rails(), tool);
    EXPECT_THAT(fabric_refusal(text.substr(0, text.size() - 12)), HasSubstr("cut short"));
    EXPECT_THAT(survey_of(text.substr(0, text.rfind('\n', text.size() / 8) + 1)).warnings.at(0),
                HasSubstr("is an excerpt"));
  }
  EXPECT_THAT(fabric_refusal(ib_text(two_rails(), IbTool::ports), ",oversubscription=2"),
              HasSubstr("lists its own cables"));
}

TEST(WhatDoesAGeneratedFabricCost, ItsSwitchesAndCables) {
  const auto counts = [](const std::string& network, const std::string& nodes) {
    const FabricSurvey survey = survey_fabric({.topology = "mi300x-8", .nodes = nodes, .network = network});
    const FabricCounts found = count_parts(survey.cabling, survey.blueprint);
    return std::tuple(found.switches, found.host_cables, found.switch_cables, survey.warnings.size());
  };
  // 1,024 ports fill 32 leaves, whose 1,024 uplinks fill 16 spines of 64 ports; at 2:1, half as many.
  EXPECT_EQ(counts("rail", "128"), std::tuple(std::vector{32, 16}, 1024, 1024, 0));
  EXPECT_EQ(counts("fat-tree,oversubscription=2", "128"), std::tuple(std::vector{32, 8}, 1024, 512, 0));
  // Four such pods have 32 spines each, with half their ports up. Those 4,096 cables fill 64 core switches.
  EXPECT_EQ(counts("fat-tree,tiers=3", "512"), std::tuple(std::vector{128, 128, 64}, 4096, 8192, 0));
  // With two tiers, each of 32 spines would need a port for each of 128 leaves.
  EXPECT_EQ(counts("fat-tree", "512"), std::tuple(std::vector{128, 32}, 4096, 4096, 1));
  EXPECT_EQ(counts("fat-tree", "4"), std::tuple(std::vector{1}, 32, 0, 0));
}

TEST(DoSwitchNamesStayText, InPagesAndDrawings) {
  const FabricSurvey survey = survey_of("SwitchName=<b>\\x Nodes=a\n");
  EXPECT_THAT(fabric_page(survey), AllOf(HasSubstr("&#60;b&#62;"), Not(HasSubstr("<b>"))));
  EXPECT_THAT(fabric_report(survey, "dot"), HasSubstr(R"("<b>\\x, 1 host")"));
}

}  // namespace
}  // namespace ringcast::test
