#include <boost/graph/breadth_first_search.hpp>

#include "sim/topology/fabric/cluster_graph.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

int leaf_of(const System& system, int node, int port) {
  return system.router.leaf_of(system.cluster.link(node, system.cluster.machine(node).ports[port].link));
}

// Of all the links up from the node's leaf, or from the switches above that.
Bandwidth uplink_rate(const System& system, int node, int tier) {
  const Cluster& cluster = system.cluster;
  std::set<int> lowers{leaf_of(system, node, 0)};
  Bandwidth rate;
  for (; tier >= 0; --tier) {
    std::set<int> uppers;
    rate = {};
    for (int link = cluster.first_uplink(); link < cluster.link_count(); link += 2) {
      if (!lowers.contains(cluster.bundle_of(link).lower)) continue;
      rate += cluster.links()[link].rate;
      uppers.insert(cluster.bundle_of(link).upper);
    }
    lowers = uppers;
  }
  return rate;
}

// From a port of node0.
int tiers_to(const System& system, int port, int node, int far_port) {
  return *system.router.hops(leaf_of(system, 0, port), leaf_of(system, node, far_port)) / 2;
}

// The fewest links from one vertex to each, by Boost's own search.
std::vector<int> distances_from(const Cluster& cluster, int vertex) {
  const auto& graph = static_cast<const ClusterGraph::compressed_sparse_row_graph&>(cluster.graph());
  std::vector<int> distances(num_vertices(graph));
  boost::breadth_first_search(
      graph, vertex,
      boost::visitor(boost::make_bfs_visitor(boost::record_distances(distances.data(), boost::on_tree_edge()))));
  return distances;
}

}  // namespace

TEST(HowWideIsTheNetwork, UplinksAreDownlinksOverTheRatio) {
  // Four nodes of eight 50 GB/s ports on a leaf, at 2:1: 800 GB/s. A rail's leaf has one port of each: 100.
  const System tree({.topology = "mi300x-8",
                     .nodes = "16",
                     .network = "fat-tree,oversubscription=2:1,tiers=3,nodes_per_pod=8,core_oversubscription=4"});
  EXPECT_EQ(uplink_rate(tree, 0, 0), gb_per_s(800));
  EXPECT_EQ(uplink_rate(tree, 0, 1), gb_per_s(400));
  EXPECT_EQ(tiers_to(tree, 0, 3, 5), 0);
  EXPECT_EQ(tiers_to(tree, 0, 4, 0), 1);
  EXPECT_EQ(tiers_to(tree, 0, 8, 0), 2);
  const System rails({.topology = "mi300x-8", .nodes = "16", .network = "rail,oversubscription=2,nodes_per_leaf=4"});
  EXPECT_EQ(uplink_rate(rails, 0, 0), gb_per_s(100));
  EXPECT_EQ(tiers_to(rails, 2, 3, 2), 0);
  EXPECT_EQ(tiers_to(rails, 2, 3, 5), 1);
}

TEST(HowWideIsTheNetwork, ALeafIsSizedForTheNodesOnIt) {
  // Two nodes of eight 50 GB/s ports, and then two of four 25 GB/s ports.
  const std::string narrow = mesh_file(8, 4, "200000");
  const System system(
      {.topology = "mi300x-8", .node_types = {"2-3=" + narrow}, .network = "fat-tree,nodes_per_leaf=2"});
  EXPECT_EQ(uplink_rate(system, 0, 0), gb_per_s(800));
  EXPECT_EQ(uplink_rate(system, 2, 0), gb_per_s(200));
}

TEST(WhichWayDoesTheRouterTake, AShortestOneInTheGraph) {
  const System system(
      {.topology = "h100-8", .nodes = "11", .network = "fat-tree,tiers=3,nodes_per_leaf=2,nodes_per_pod=4"});
  const Cluster& cluster = system.cluster;
  const auto card = [&](int node) {
    return cluster.links()[cluster.link(node, cluster.machine(node).ports[0].link)].from;
  };
  const std::vector<int> distances = distances_from(cluster, card(0));
  // Into the leaf and out of the other, and up and down each tier between.
  for (int node = 1; node < 11; ++node) EXPECT_EQ(distances[card(node)], 2 + 2 * tiers_to(system, 0, node, 0)) << node;
}

TEST(WhatJoinsTheGpusOfTwoNodes, OneSwitchWithinAScaleUpDomain) {
  const System system({.topology = "h100-8", .nodes = "4", .scale_up = "2"});
  const Cluster& cluster = system.cluster;
  const auto gpu = [&](int node) { return cluster.links()[cluster.link(node, cluster.gpu({node, 0}).memory)].from; };
  const std::vector<int> distances = distances_from(cluster, gpu(0));
  EXPECT_EQ(distances[gpu(1)], 2);
  EXPECT_EQ(distances[gpu(2)], 6);  // PCIe switch, NIC, leaf, NIC, PCIe switch
}

}  // namespace ringcast::test
