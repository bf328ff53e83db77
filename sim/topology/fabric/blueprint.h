// A cluster as it is described, and as what-ifs edit it, before it becomes a graph.
#pragma once

#include <map>

#include "sim/topology/fabric/network.h"
#include "sim/topology/host/machine.h"

namespace ringcast {

inline constexpr int kMostGpusPerDomain = 144;

struct Blueprint {
  // One for each node type, in order, and then one for each node that a what-if has set apart.
  std::vector<Machine> machines;
  std::vector<int> machine_of;  // by node
  Network network;
  int scale_up = 1;                             // each so many nodes in a row share one GPU switch
  std::map<std::string, double> uplink_health;  // by the name of a leaf or pod

  int nodes() const { return static_cast<int>(machine_of.size()); }
  const Machine& machine(int node) const { return machines[machine_of[node]]; }
};

// At least 1.
int most_ports(const std::vector<Machine>& machines);

// `type_of` gives each node's place in `types`.
Blueprint make_blueprint(std::vector<Machine> types, std::vector<int> type_of, const Network& network,
                         int scale_up = 1);

// A switch between nodes. All its uplinks count as one link, as if routing spread traffic over them perfectly.
struct NetworkSwitch {
  std::string name;
  std::optional<int> above;
  Bandwidth uplink;  // the datasheet rate, less any fault
};

struct Fabric {
  std::vector<NetworkSwitch> switches;
  std::vector<int> leaf_of;  // for every port, node after node
  int rails = 1;
};

// The switches of the blueprint's kind of network.
Fabric generate_fabric(const Blueprint& blueprint);

// A node with fewer ports than there are rails spreads them evenly.
inline int rail_of(int port, int ports, int rails) { return port * rails / ports; }

}  // namespace ringcast
