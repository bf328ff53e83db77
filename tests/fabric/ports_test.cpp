// Ports that carry no traffic, and ports that fail, must not reshape the network.
#include "tests/fabric/fabric_support.h"

namespace ringcast::test {
namespace {

// Two GPUs with a 400 Gb/s port each, which are numbered from `first`.
std::string host_with(int first, const std::string& more = "") {
  return machine_file(
      cpu_xml(switch_xml(gpu_xml(0, {1}) + nic_xml(first)) + switch_xml(gpu_xml(1, {0}) + nic_xml(first + 1)) + more));
}

double alltoall_us(const std::string& topology, const std::string& network, std::vector<std::string> set = {}) {
  return ideal_us({.topology = topology, .nodes = "8", .network = network, .set = std::move(set)}, Collective::alltoall,
                  1e9);
}

constexpr const char* kNarrowTree = "fat-tree,switch_ports=16,oversubscription=4";

TEST(WhatDoesAManagementPortChange, NothingUnderAnyNetworkOrWhatIf) {
  for (const std::string& host : {host_with(1, nic_xml(0, "25000")), host_with(0, nic_xml(2, "25000"))}) {
    for (const char* network : {"", kNarrowTree, "rail,nodes_per_leaf=2,oversubscription=2"}) {
      for (const char* what_if : {"nic.count=2", "nic.count=1", "nic.bandwidth=300Gb/s"}) {
        EXPECT_NEAR(alltoall_us(host, network, {what_if}) / alltoall_us(host_with(0), network, {what_if}), 1, 1e-9)
            << network << " " << what_if;
      }
    }
  }
}

TEST(WhatDoesAFailedPortChange, NoUplinkHoweverItIsWritten) {
  EXPECT_DOUBLE_EQ(alltoall_us(host_with(0), kNarrowTree, {"nic0.state=down"}),
                   alltoall_us(host_with(0), kNarrowTree, {"0-7/nic0.state=down"}));
}

TEST(WhatDoesAFailedPortChange, ItStaysAFaultWhenAllPortsAreScaled) {
  const double faulty = alltoall_us(host_with(0), "", {"node1/nic0.bandwidth=10%"});
  EXPECT_DOUBLE_EQ(alltoall_us(host_with(0), "", {"node1/nic0.bandwidth=10%", "nic.bandwidth=100%"}), faulty);
  EXPECT_NEAR(alltoall_us(host_with(0), "", {"node1/nic0.bandwidth=10%", "nic.bandwidth=50%"}) / faulty, 2, 0.01);
}

TEST(WhatDoesAFailedLeafChange, NothingOnceItIsUpAgain) {
  const std::string rails = "rail,nodes_per_leaf=4";
  EXPECT_GT(alltoall_us(host_with(0), rails, {"leaf0.state=down"}), 1.2 * alltoall_us(host_with(0), rails));
  EXPECT_DOUBLE_EQ(alltoall_us(host_with(0), rails, {"leaf0.state=down", "leaf0.state=up"}),
                   alltoall_us(host_with(0), rails));
  EXPECT_THAT(error_of([&] { alltoall_us(host_with(0), rails, {"node1/spine0.state=down"}); }),
              HasSubstr("belongs to no node"));
}

}  // namespace
}  // namespace ringcast::test
