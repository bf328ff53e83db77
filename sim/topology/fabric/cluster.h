// Copies of one machine on a network. Every link of the cluster has one number: first each node's links, then the two
// directions of each leaf's uplink, then each pod's.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/topology/fabric/network.h"
#include "sim/topology/host/machine.h"

namespace ringcast {

// How far up the network a transfer between two nodes must go.
enum class Tier { leaf, spine, core };

struct Cluster {
  Cluster(Machine machine, int nodes, const Network& network);

  // Nodes that what-ifs have not set apart share one Machine. All have the same devices and link numbers.
  std::vector<Machine> machines;
  std::vector<int> machine_of;  // by node
  Network network;
  std::map<int, double> uplink_health;  // by switch: leaves, then pods

  int nodes() const { return static_cast<int>(machine_of.size()); }
  const Machine& machine(int node) const { return machines[machine_of[node]]; }
  int links_per_node() const { return static_cast<int>(machines[0].links.size()); }
  int link(int node, int local) const { return node * links_per_node() + local; }
  int link_count() const { return uplink(leaves() + pods(), true); }

  int leaves() const { return ((nodes() - 1) / *network.nodes_per_leaf + 1) * rails(); }
  int pods() const { return (nodes() - 1) / *network.nodes_per_pod + 1; }
  // The number of the leaf, or of the pod, as a switch.
  int leaf_of(int node, int port) const { return node / *network.nodes_per_leaf * rails() + port % rails(); }
  int pod_of(int node) const { return leaves() + node / *network.nodes_per_pod; }
  int uplink(int network_switch, bool up) const { return link(nodes(), 2 * network_switch + (up ? 0 : 1)); }
  Tier tier(int from_node, int from_port, int to_node, int to_port) const;

  LinkKind kind(int link) const;
  // The datasheet rate, less any fault.
  Bandwidth raw(int link) const;
  // "node5/nic0 out", "leaf3 up"; without the node in a cluster of one.
  std::string link_name(int link) const;

 private:
  int rails() const;
};

}  // namespace ringcast
