// Products, hosts and networks, as a dump gives them away, and what each costs.
#include "tests/support/machines.h"

#include <regex>

#include "sim/core/files.h"

namespace ringcast::test {
namespace {

using ::testing::Contains;

const std::vector<std::string> kSimpleRing{"NCCL_ALGO=Ring", "NCCL_PROTO=Simple"};

std::string edited_topology(const std::string& name, const std::string& from, const std::string& to) {
  const std::string text =
      std::regex_replace(read_text(source_path("topologies/" + name + ".xml")), std::regex(from), to);
  return scratch_file(fmt::format("edited{:x}.xml", std::hash<std::string>()(text)), text);
}

std::string domain_xml(int numa, const std::string& ids, const std::string& inside) {
  return fmt::format("<cpu numaid='{}' arch='x86_64' {}>\n{}</cpu>\n", numa, ids, inside);
}

constexpr const char* kRome = "vendor='AuthenticAMD' familyid='143' modelid='49'";

double bus_GBps(const System& system) {
  return predict_one(system, Collective::all_reduce, gib(8)).bus_bandwidth().gb_per_s();
}

TEST(WhichGpuIsIt, TheProductThatItsDeviceIdNames) {
  for (const auto& [topology, product] :
       std::map<std::string, std::string>{{"mi250x-8", "MI250X"},
                                          {"mi300a-4", "MI300A"},
                                          {"mi350x-8", "MI350X"},
                                          {"mi355x-8", "MI355X"},
                                          {"v620-8", "V620"},
                                          {"h200-8", "H200"},
                                          {"b200-8", " B200"},
                                          {"gb200-4", "GB200"},
                                          {edited_topology("mi325x-8", "0x74a5", "0x74A2"), "MI308X"},
                                          {edited_topology("h200-8", "0x2335", "0x2324"), "H800"},
                                          {edited_topology("b200-8", R"(sm="100")", R"(sm="103")"), "B300"},
                                          {edited_topology("v620-8", "gfx1030", "gfx1201"), "R9700"}}) {
    const System system({.topology = topology});
    EXPECT_THAT(system.gpu(0).product, HasSubstr(product));
    EXPECT_THAT(system.warnings, ::testing::IsEmpty()) << product;
  }
}

TEST(WhichGpuIsIt, AnMi300aHasTwoLinksToEachPeer) {
  // Three peers, each over 2 x 64 GB/s.
  EXPECT_NEAR(bus_GBps(*ideal_system({.topology = "mi300a-4", .env = kSimpleRing})), 384, 4);
}

TEST(WhichGpuIsIt, AnUnknownOneBorrowsFromItsNearestRelative) {
  for (const auto& [known, from, to, relative] : {std::tuple("mi355x-8", "gfx950", "gfx951", "gfx950"),
                                                  {"b200-8", R"(sm="100")", R"(sm="121")", "sm103"},
                                                  {"rx6800xt-4", "gfx1030", "gfx1151", "gfx1100"}}) {
    const System system({.topology = edited_topology(known, from, to)});
    EXPECT_THAT(system.warnings, Contains(HasSubstr(fmt::format("that of {} stands in", relative))));
    const Trust trust = predict_one(system, Collective::all_reduce, gib(1)).trust;
    EXPECT_NE(trust.basis, Basis::calibrated);
    EXPECT_GT(trust.band, 0.3);
  }
}

TEST(WhichGpuIsIt, PartitionsShareTheirGpusLink) {
  // Two MI300X in eight partitions each. A ring crosses between them once each way, however many links the dump lists.
  std::string partitions;
  for (int rank = 0; rank < 16; ++rank) {
    const auto bus_id = [](int of) { return fmt::format("0000:0{}:00.{}", 1 + of / 8, of % 8); };
    std::string links;
    for (int peer = 0; peer < 16; ++peer)
      links += peer == rank ? "" : fmt::format("<xgmi target='{}' count='1' tclass='0x120000'/>", bus_id(peer));
    partitions += fmt::format(
        "<pci busid='{0}' link_speed='32 GT/s' link_width='16'><gpu dev='{1}' rank='{1}' sm='38' "
        "gcn='gfx942'>{2}</gpu></pci>\n",
        bus_id(rank), rank, links);
  }
  const auto system = ideal_system({.topology = machine_file(cpu_xml(partitions)), .env = kSimpleRing});
  EXPECT_THAT(system->gpu(0).product, HasSubstr("one of 8 partitions (CPX)"));
  EXPECT_EQ(system->gpu(0).memory, gib(24));
  EXPECT_NEAR(bus_GBps(*system), 64, 0.6);
}

TEST(WhichHostIsIt, ThatOfItsCpusGeneration) {
  for (const auto& [cpu, name] : {std::pair(CpuId{CpuVendor::amd, 143, 49}, "amd-epyc-rome"),
                                  {{CpuVendor::amd, 175, 1}, "amd-epyc-milan"},
                                  {{CpuVendor::amd, 25, 17}, "amd-epyc-genoa"},
                                  {{CpuVendor::amd, 175, 24}, "amd-threadripper-7000"},
                                  {{CpuVendor::amd, 191, 2}, "amd-epyc-turin"},
                                  {{CpuVendor::intel, 6, 106}, "intel-ice-lake"},
                                  {{CpuVendor::intel, 6, 207}, "intel-emerald-rapids"},
                                  {{CpuVendor::intel, 6, 79}, "intel-xeon"},
                                  {{}, "generic"}}) {
    EXPECT_EQ(host_model_for(cpu).name, name);
  }
}

TEST(WhatDoesAHostCost, ALinkBetweenSocketsAndNoneWithinOne) {
  const auto with_domains = [](int second, int last) {
    const std::string others = last > second ? domain_xml(last, kRome, nic_xml(0)) : "";
    auto system = ideal_system(
        {.topology = machine_file(domain_xml(0, kRome, gpu_xml(0)) + domain_xml(second, kRome, gpu_xml(1)) + others),
         .env = kSimpleRing});
    system->costs[0].socket_efficiency = 0.25;
    return bus_GBps(*system);
  };
  // A quarter of Rome's 128 GB/s; or else the 64 GB/s of the slots.
  EXPECT_NEAR(with_domains(1, 1), 32, 0.3);
  EXPECT_NEAR(with_domains(3, 7), 64, 0.6);
  EXPECT_NEAR(with_domains(4, 7), 32, 0.3);
}

TEST(WhatDoesStagingCost, BothWaysOverTheUplinkAndTwiceOverHostMemory) {
  const std::string pair = machine_file(domain_xml(0, kRome, switch_xml(gpu_xml(0) + gpu_xml(1))));
  EXPECT_NEAR(bus_GBps(*ideal_system({.topology = pair, .env = kSimpleRing})), 64, 0.6);
  // Each of the two hops goes up and down the switch's one uplink.
  const auto staged =
      ideal_system({.topology = pair, .env = {"NCCL_ALGO=Ring", "NCCL_PROTO=Simple", "NCCL_P2P_DISABLE=1"}});
  EXPECT_NEAR(bus_GBps(*staged), 64.0 / 2, 0.3);
  // A GPU reads at half of that.
  staged->costs[0].host_read_efficiency = 0.5;
  EXPECT_NEAR(bus_GBps(*staged), 64.0 / 4, 0.15);
  // Each hop writes and reads memory, of which a tenth of 205 GB/s is left.
  staged->costs[0].host_memory_efficiency = 0.1;
  EXPECT_NEAR(bus_GBps(*staged), 20.5 / 4, 0.01);
}

TEST(WhatDoesStagingCost, AGeforceCardUnlessItsDriverIsPatched) {
  const std::string xml =
      edited_topology("v620-8", R"(device="0x73a1"(.*\n.*)sm="72" gcn="gfx1030")", R"(device="0x2684"$1sm="89")");
  EXPECT_TRUE(System({.topology = xml, .gpus = "2"}).communicator().staged);
  EXPECT_FALSE(System({.topology = xml, .gpus = "2", .env = {"NCCL_P2P_LEVEL=SYS"}}).communicator().staged);
}

TEST(WhichNetworkIsIt, ThatOfItsPortsNames) {
  for (const auto& [port, transport] :
       {std::pair("rdmap1s", "efa"), {"cxi", "slingshot"}, {"bnxt_re", "roce"}, {"mlx5_", "infiniband"}}) {
    EXPECT_EQ(System({.topology = edited_topology("h100-8", R"(name="ib)", fmt::format(R"(name="{})", port))})
                  .node_types[0]
                  .network.name,
              transport);
  }
  EXPECT_EQ(System({.topology = "v620-8"}).node_types[0].network.name, "sockets");
}

TEST(WhatDoSocketsCarry, WhatOneThreadCopiesOverOnePort) {
  const System system({.topology = "h100-8", .nodes = "4", .env = {"NCCL_ALGO=Ring", "NCCL_IB_DISABLE=1"}});
  EXPECT_NEAR(bus_GBps(system), system.costs[0].port_limit.gb_per_s(), 0.05);
  EXPECT_NEAR(bus_GBps(system) /
                  bus_GBps(System({.topology = "h100-8", .nodes = "4", .transport = "tcp", .env = {"NCCL_ALGO=Ring"}})),
              1, 1e-9);
}

TEST(WhatDoesLlCost, LessLatencyInANodeAndAProxysTimeBetweenNodes) {
  const auto time_us = [](const char* nodes, const char* gpus, const auto& change) {
    const auto system = ideal_system({.topology = mesh_file(2, 1),
                                      .nodes = nodes,
                                      .gpus = gpus,
                                      .env = {"NCCL_ALGO=Ring", "NCCL_PROTO=LL", "NCCL_MAX_NCHANNELS=1"}});
    system->costs[0].channel_rate.ll = gb_per_s(4);
    change(system->costs[0]);
    return predict_one(*system, Collective::all_reduce, bytes(8000)).time.us();
  };
  // Two steps of 4,000 bytes, which take 1 us each, and of whose 1 us of latency 0.75 is hidden.
  EXPECT_NEAR(time_us("1", "2", [](CollectiveCosts&) {}), 5 + 2 * 2, 0.01);
  EXPECT_NEAR(time_us("1", "2", [](CollectiveCosts& costs) { costs.cut_through_share = 0.75; }), 5 + 2 * 1.25, 0.01);
  // At 0.5 GB/s each takes 8 us, and the network's 10.
  EXPECT_NEAR(time_us("2", "1", [](CollectiveCosts& costs) { costs.ll_network_channel_rate = gb_per_s(0.5); }),
              5 + 2 * 18, 0.01);
}

}  // namespace
}  // namespace ringcast::test
