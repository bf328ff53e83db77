#include "sim/core/text.h"
#include "sim/topology/fabric/edit.h"
#include "sim/topology/host/topology_xml.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

Machine machine_from(const std::string& topology) {
  Warnings ignored;
  return read_machine(topology, ignored);
}

std::string warnings_of(const std::string& topology) {
  Warnings warnings;
  read_machine(topology, warnings);
  return join(warnings, "\n");
}

Leg leg_between(const std::string& topology, int from, int to, const std::vector<std::string>& variables = {}) {
  Machine machine = machine_from(topology);
  Warnings warnings;
  const TransportRules rules = plan_dump(machine, all_gpus(machine), "", variables, warnings).rules;
  return find_transports(machine, all_gpus(machine), rules).peer[from][to];
}

std::string refusal_of(const std::string& text) {
  return error_of([&] { machine_from(scratch_file("bad.xml", text).string()); });
}

std::string refusal_of_edit(const std::string& what_if) {
  return error_of([&] { System({.topology = "mi300x-8", .nodes = "2", .set = {what_if}}); });
}

}  // namespace

TEST(WhichPathJoinsTwoGpus, TheWorstClassOnTheWay) {
  const std::string near = switch_xml(switch_xml(gpu_xml(0, {5}) + gpu_xml(1)) + switch_xml(gpu_xml(2)));
  const std::string file = machine_file(cpu_xml(near + gpu_xml(3)) + cpu_xml(gpu_xml(4) + gpu_xml(5, {0})));
  const std::vector expected{PathType::local, PathType::pix, PathType::pxb,
                             PathType::phb,   PathType::sys, PathType::fabric};
  for (int to = 0; to < 6; ++to) {
    EXPECT_EQ(leg_between(file, 0, to).path.type, expected[to]) << to;
    EXPECT_FALSE(leg_between(file, 0, to).staged);
  }
  // Never through gpu0, although it has xGMI to gpu5.
  EXPECT_EQ(leg_between(file, 1, 5).path.type, PathType::sys);
}

TEST(WhichPathJoinsTwoGpus, ThroughHostMemoryWhereP2pIsOff) {
  EXPECT_TRUE(leg_between(machine_file(cpu_xml(gpu_xml(0) + gpu_xml(1), "GenuineIntel")), 0, 1).staged);
  const Leg leg = leg_between("mi300x-8", 0, 1, {"NCCL_P2P_DISABLE=1"});
  EXPECT_TRUE(leg.staged);
  EXPECT_EQ(leg.path.links.size(), 4U);  // GPU, switch, CPU, switch, GPU
}

TEST(WhichPathJoinsTwoGpus, ABroadcomSwitchIsOneCrossbar) {
  // Between hives: 12 links, the slowest PCIe 4 at 24 GB/s. Without flattening the 5 GT/s links would give 6.
  const Leg leg = leg_between("gigaio-16", 0, 6);
  EXPECT_EQ(leg.path.type, PathType::pxb);
  EXPECT_EQ(leg.path.planned, gb_per_s(24));
  const Machine machine = machine_from("gigaio-16");
  EXPECT_EQ(hives(machine, all_gpus(machine))[0], (std::vector{0, 1, 2, 3, 8, 9, 10, 11}));
  EXPECT_EQ(warnings_of("gigaio-16"), "");
}

TEST(WhichNicDoesAGpuUse, ItsOwnOrANeighboursByPxn) {
  const Machine machine = machine_from("mi300x-8");
  const Transports plain = find_transports(machine, all_gpus(machine), {});
  EXPECT_EQ(plain.nearest[3], std::vector{3});
  EXPECT_TRUE(plain.send[3][5].staged);
  const Transports relayed = find_transports(machine, all_gpus(machine), {.pxn = true});
  EXPECT_EQ(relayed.send[3][5].path.type, PathType::pxn);
  EXPECT_TRUE(relayed.receive[3][5].staged);
}

TEST(IsThisTopologyRead, CopiedFromAWebPage) {
  const std::string file = scratch_file("page.txt", "Author <someone>\r\n<system version=\"2\">\r\n|\r\n" +
                                                        cpu_xml(gpu_xml(1) + "|\n" + gpu_xml(0)) + "</system>\r\n|")
                               .string();
  EXPECT_EQ(machine_from(file).gpus.size(), 2U);
  EXPECT_EQ(machine_from(file).gpus[0].dev, 0);
}

TEST(IsThisTopologyRead, NotIfItIsSomethingElse) {
  EXPECT_THAT(refusal_of("<graphs version='1'/>"), HasSubstr("is a graph dump"));
  EXPECT_THAT(refusal_of("<system><cpu><pci busid='1'/></cpu></system>"), HasSubstr("is a skeleton"));
  EXPECT_THAT(refusal_of("<system><cpu/></system>"), HasSubstr("has no GPUs; for a full dump, run any"));
  EXPECT_THAT(refusal_of("<system>\n<cpu>\n<pci bus"), HasSubstr("bad.xml:3: not valid XML"));
  EXPECT_THAT(refusal_of("<system>\n" + cpu_xml(gpu_xml(0) + gpu_xml(0)) + "</system>"),
              HasSubstr("bad.xml:4: a second GPU has rank 0"));
  EXPECT_THAT(refusal_of("<system>" + cpu_xml(gpu_xml(0) + gpu_xml(1)) + gpu_xml(2) + "</system>"),
              HasSubstr("gpu2 is disconnected"));
  EXPECT_THAT(error_of([] { machine_from("mi300-8"); }), HasSubstr("did you mean 'mi300x-8'"));
  std::string open, close;
  for (int level = 0; level < 10000; ++level) {
    open += "<pci>";
    close += "</pci>";
  }
  EXPECT_THAT(refusal_of("<system>" + open + close + "</system>"), HasSubstr("nested deeper than the limit of 64"));
}

TEST(IsThisTopologyRead, WithoutEntriesThatAreNoPorts) {
  const std::string card =
      "<nic><net dev='0' speed='400000' net='1'/><net dev='1' speed='400000' net='0' gin='1'/></nic>";
  EXPECT_EQ(machine_from(machine_file(cpu_xml(gpu_xml(0) + card))).ports.size(), 1U);
}

TEST(IsThisTopologyRead, WithAllHostsOfAnNvlinkDomain) {
  const auto host = [](int number, int gpus, const char* link = "<nvlink count='18' tclass='0x068000'/>") {
    std::string text = fmt::format("<cpu host_hash='{:#x}'>", number + 1) + nic_xml(0);
    for (int gpu = 0; gpu < gpus; ++gpu) {
      text += fmt::format(
          "<pci busid='000{0}:01:00.0' link_speed='16 GT/s'><gpu dev='{0}' rank='{1}' sm='90' gdr='1'>{2}</gpu></pci>",
          gpu, 2 * number + gpu, link);
    }
    return text + "</cpu>";
  };
  const std::string three = machine_file(host(0, 2) + host(1, 2) + host(2, 2));
  // Six GPUs each receive 5/6 of 54 GB over 18 NVLinks of 25 GB/s.
  EXPECT_NEAR(ideal_us({.topology = three}, Collective::all_gather, 54e9), 100'000, 1000);
  EXPECT_THAT(System({.topology = three, .nodes = "6"}).description(), HasSubstr("6 nodes in scale-up domains of 3"));
  EXPECT_THAT(error_of([&] { machine_from(machine_file(host(0, 2) + host(1, 1))); }),
              HasSubstr("another number of GPUs"));
  EXPECT_THAT(error_of([&] { machine_from(machine_file(host(0, 2, "") + host(1, 2, ""))); }), HasSubstr("no NVSwitch"));
}

TEST(WhatLooksWrong, APortSlowerThanMostOrANetworkForManagement) {
  const auto with_ports = [](const std::string& third) {
    return machine_file(cpu_xml(gpu_xml(0) + nic_xml(0) + nic_xml(1) + nic_xml(2, third)));
  };
  EXPECT_THAT(warnings_of(with_ports("200000")), HasSubstr("nic2 (ib2) runs at 200 Gb/s where most run at 400"));
  EXPECT_EQ(warnings_of(with_ports("25000")), "");
  EXPECT_THAT(System({.topology = "rx6800xt-4", .nodes = "2"}).warnings.at(0), HasSubstr("fastest port has 10 Gb/s"));
  EXPECT_TRUE(System({.topology = "rx6800xt-4"}).warnings.empty());
}

TEST(WhatLooksWrong, SlotsLinksAndNics) {
  const std::string warnings = warnings_of(
      machine_file(cpu_xml(gpu_xml(0, {1}) + gpu_xml(1, {}, "link_speed='32 GT/s' link_width='8'") +
                           gpu_xml(2, {}, "link_speed='16 GT/s' link_width='16'") + nic_xml(0, "200000000"))));
  EXPECT_THAT(warnings, HasSubstr("gpu1->cpu0 runs at 32 GT/s x8: narrow"));
  EXPECT_THAT(warnings, HasSubstr("gpu2->cpu0 runs at 16 GT/s x16: slow"));
  EXPECT_THAT(warnings, HasSubstr("one-sided xgmi link: gpu0 lists 1 to gpu1, but gpu1 lists 0 back"));
  EXPECT_THAT(warnings, HasSubstr("impossible; counted as 200 Gb/s"));
}

TEST(WhatDoesAWhatIfChange, OnlyItsNode) {
  const System system(
      {.topology = "mi300x-8", .nodes = "4", .set = {"node2/nic0.bandwidth=100Gb/s", "nic.bandwidth=200%"}});
  const Cluster& cluster = system.cluster;
  const int port = cluster.machine(0).ports[0].link;
  EXPECT_EQ(cluster.links()[cluster.link(2, port)].rate, gb_per_s(25));
  EXPECT_EQ(cluster.links()[cluster.link(1, port)].rate, gb_per_s(100));
  EXPECT_EQ(cluster.link_name(cluster.link(2, port)), "node2/nic0 out");
}

TEST(WhatDoesAWhatIfChange, NothingThatIsNotThere) {
  EXPECT_THAT(refusal_of_edit("gpu8.clock=50%"), HasSubstr("there is no gpu8"));
  EXPECT_THAT(refusal_of_edit("node2/nic0.bandwidth=50%"), HasSubstr("there is no node2"));
  EXPECT_THAT(refusal_of_edit("nvlink.bandwidth=50%"), HasSubstr("has no nvlink link"));
  EXPECT_THAT(refusal_of_edit("xgmi.bandwith=50%"), HasSubstr("did you mean 'bandwidth'"));
  EXPECT_THAT(refusal_of_edit("xgmi.bandwidth=77"), HasSubstr("is not a bandwidth"));
  EXPECT_THAT(refusal_of_edit("gpu2.pcie_width=7"), HasSubstr("lanes"));
}

}  // namespace ringcast::test
