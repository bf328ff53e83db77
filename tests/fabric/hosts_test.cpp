// Which hosts a job has, and what a file tells of them.
#include "sim/core/files.h"
#include "tests/fabric/fabric_support.h"

namespace ringcast::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

std::string interleaved_tree() {
  return scratch_file(
      "interleaved.conf",
      "SwitchName=odd Nodes=n[1,3,5]\nSwitchName=even Nodes=n[2,4,6]\nSwitchName=top Switches=odd,even\n"
      "SwitchName=apart Nodes=lone\n");
}

std::vector<std::string> hosts_of_ranks(const SystemOptions& options) {
  const System system(options);
  std::vector<std::string> hosts;
  for (const GpuId id : system.ranks) {
    if (id.gpu == 0) hosts.push_back(system.cluster.node_name(id.node));
  }
  return hosts;
}

TEST(WhichHostsDoesAJobGet, ThoseListedOrPlaced) {
  SystemOptions options = small_hosts(interleaved_tree(), "N4.example.org,n[1-2]");
  EXPECT_THAT(hosts_of_ranks(options), ElementsAre("n4", "n1", "n2"));
  options.placement = "packed";
  EXPECT_THAT(hosts_of_ranks(options), ElementsAre("n1", "n2", "n4"));
  options.hosts.clear();
  options.nodes = "4";
  EXPECT_THAT(hosts_of_ranks(options), ElementsAre("n1", "n3", "n5", "n2"));
  options.placement = "random:1";
  const std::vector<std::string> first = hosts_of_ranks(options);
  EXPECT_EQ(hosts_of_ranks(options), first);
  options.placement = "random:2";
  EXPECT_NE(hosts_of_ranks(options), first);
}

TEST(WhichHostsDoesAJobGet, OneLineSaysWhatIsWrong) {
  const auto refusal = [](const std::string& hosts, const std::string& nodes = "") {
    SystemOptions options = small_hosts(interleaved_tree(), hosts);
    options.nodes = nodes;
    return error_of([&] { send_seconds(options); });
  };
  EXPECT_THAT(refusal("n[5-8]"), HasSubstr("has no host n[7-8]; its hosts are lone,n[1-6]"));
  EXPECT_THAT(refusal("n1,lone"), HasSubstr("n1 has no path to lone: no working switches join odd and apart"));
  EXPECT_THAT(refusal("n[1-70000]"), HasSubstr("more than the limit of 65536 hosts"));
  EXPECT_THAT(refusal("n[1-3]", "2"), HasSubstr("2 nodes are asked for, but its list names 3 hosts"));
  EXPECT_THAT(refusal("hosts.txt"), HasSubstr("hosts.txt: "));
  EXPECT_THAT(refusal("", "8"), HasSubstr("the network has 7 hosts"));
}

TEST(WhatDoesTheOrderOfHostsCost, AnUplinkForEachCrossing) {
  // At 3:1 each leaf has one uplink. In order of name three flows share it, and in order of leaf one has it.
  const std::string network = interleaved_tree() + ",oversubscription=3", file = scratch_path("ordered.txt");
  EXPECT_NEAR(send_seconds(small_hosts(network, "n[1-6]")), 3, 1e-3);
  EXPECT_EQ(run_ringcast({"predict", "sendrecv", "--topology", "h100-8", "--network", network, "--hosts", "n[1-6]",
                          "--sizes", "1M", "--write-hosts", file})
                .status,
            0);
  EXPECT_EQ(read_text(file), "n1\nn3\nn5\nn2\nn4\nn6\n");
  EXPECT_NEAR(send_seconds(small_hosts(network, file)), 1, 1e-3);
}

TEST(HowSureIsASlurmFabric, OnlyAsSureAsItsUplinks) {
  const auto trust = [](const std::string& settings, const std::string& hosts) {
    return predict_one(System(small_hosts(interleaved_tree() + settings, hosts, {"nic.bandwidth=8Gb/s"})),
                       Collective::sendrecv, gib(1))
        .trust;
  };
  EXPECT_GT(trust("", "n[1-6]").high(), 2);
  EXPECT_THAT(trust("", "n[1-6]").reason, HasSubstr("does not tell the uplinks"));
  EXPECT_LT(trust(",oversubscription=1", "n[1-6]").high(), 2);
  EXPECT_THAT(trust("", "n[1,3,5]").reason, Not(HasSubstr("uplinks")));
}

TEST(WhichHostsDoesAWhatIfReach, ByNameRangeOrPlace) {
  const auto slowed = [](const std::string& prefix) {
    const System system(small_hosts(interleaved_tree(), "n[4,1,2]", {prefix + "/nic0.bandwidth=50%"}));
    std::string names;
    for (int node = 0; node < 3; ++node) {
      const Machine& machine = system.cluster.machine(node);
      if (machine.links[machine.ports[0].link].health < 1) names += system.cluster.node_name(node);
    }
    return names;
  };
  EXPECT_EQ(slowed("N2"), "n2");
  EXPECT_EQ(slowed("n[2-5]"), "n4n2");
  EXPECT_EQ(slowed("node0"), "n4");
  EXPECT_EQ(slowed("1-2"), "n1n2");
  EXPECT_EQ(slowed("n5"), "");
  EXPECT_THAT(error_of([&] { slowed("m1"); }), HasSubstr("there is no m1"));
  const System mixed(
      {.topology = "mi300x-8", .node_types = {"n[2-3]=mi325x-8"}, .network = interleaved_tree(), .hosts = "n[3,1]"});
  EXPECT_EQ(mixed.type_of(0), 1);
  EXPECT_EQ(mixed.type_of(8), 0);
}

TEST(WhatIsASlurmBlock, AScaleUpDomainIfTheUserSaysSo) {
  const std::string blocks = scratch_file("blocks.conf", "BlockName=b1 Nodes=n[1,3]\nBlockName=b2 Nodes=n[2,4]\n");
  SystemOptions options{.topology = "h100-8", .scale_up = "block", .network = blocks, .hosts = "n[1-4]"};
  EXPECT_THAT(hosts_of_ranks(options), ElementsAre("n1", "n2", "n3", "n4"));
  // Between two domains of 16 GPUs, each rank sends 1 GB to 16 others through its NIC, at 50 GB/s: 320 ms.
  EXPECT_NEAR(ideal_us(options, Collective::alltoall, 32e9), 320'000, 320);
  options.scale_up = "4";
  EXPECT_EQ(System(options).cluster.blueprint().domains(), 2);
  options.scale_up.clear();
  EXPECT_NEAR(ideal_us(options, Collective::alltoall, 32e9), 480'000, 480);
  EXPECT_THAT(System(options).warnings, Contains(HasSubstr("if they are NVLink racks")));
}

TEST(WhichPortsDoesAnInfinibandHostHave, ThoseOfItsAdaptersAtTheirRates) {
  std::vector<MadeCable> cables = two_rails();
  cables[1].is_slow = true;          // a2's first
  cables.erase(cables.begin() + 2);  // a3's first
  for (int host = 1; host <= 3; ++host)
    cables.push_back({{fmt::format("a{} mlx5_2", host)}, on_switch("s0", 40 + host), 1});
  const std::string file = scratch_file("adapters.txt", ib_text(cables, IbTool::ports));
  const auto seconds_on = [&](const std::string& hosts) {
    return ideal_us(
               {.topology = "h100-8", .network = file, .env = {"NCCL_ALGO=Ring", "NCCL_PROTO=Simple"}, .hosts = hosts},
               Collective::all_reduce, 64e9) /
           1e6;
  };
  // Of the topology's eight ports two are there, and carry 2 x 15/16 x 64 GB at 50 GB/s each: 1.2 s.
  EXPECT_NEAR(seconds_on("a1,b1"), 1.2, 0.012);
  EXPECT_NEAR(seconds_on("a1,a2"), 2.4, 0.024);
  EXPECT_NEAR(seconds_on("a1,a3"), 2.4, 0.024);
  EXPECT_THAT(System({.topology = "h100-8", .network = file, .hosts = "a[1-3]"}).warnings,
              ElementsAre(HasSubstr("routing=adaptive"), HasSubstr("mlx5_2 is left out"),
                          HasSubstr("the job uses 2 at 400 Gb/s"), HasSubstr("fewer adapters for a3"),
                          HasSubstr("slower links for a2")));
}

}  // namespace
}  // namespace ringcast::test
