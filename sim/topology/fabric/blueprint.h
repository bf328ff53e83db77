// A cluster as it is described, and as what-ifs edit it, before it becomes a graph.
#pragma once

#include "sim/core/what_if.h"
#include "sim/topology/fabric/allocation.h"
#include "sim/topology/host/machine.h"

namespace ringcast {

inline constexpr int kMostGpusPerDomain = 144;

// How nodes share GPU switches: each so many in a row, or those of each of Slurm's blocks.
struct ScaleUp {
  int nodes = 1;
  bool by_block = false;
};

// The nodes of a scale-up domain have consecutive numbers, so those need not be in rank order.
struct Blueprint {
  // One for each node type, in order, and then one for each set of nodes that differs from its type.
  std::vector<Machine> machines;
  std::vector<int> machine_of;       // by node
  std::vector<AllocatedHost> hosts;  // by node
  std::vector<int> domain_of;        // by node
  std::vector<int> rank_order;       // the nodes
  int scale_up = 1;                  // the nodes of the largest domain
  Network network;
  int fabric_hosts = 1;
  std::vector<std::vector<int>> adapter_of;  // with a file that has cables: by node and port, which of its host's
  std::vector<WhatIf> network_what_ifs;      // on switches and the cables between them

  int nodes() const { return static_cast<int>(machine_of.size()); }
  const Machine& machine(int node) const { return machines[machine_of[node]]; }
  int domains() const { return domain_of.back() + 1; }
};

// Of those that are not for management; at least 1.
int most_ports(const std::vector<Machine>& machines);

// `type_of` gives each allocated host's place in `types`.
Blueprint make_blueprint(std::vector<Machine> types, const std::vector<int>& type_of, const Network& network,
                         const Allocation& allocation, ScaleUp scale_up = {});
// A machine by itself.
Blueprint one_node(Machine machine);

// Gives these nodes machines of their own, and edits each of those. Nodes that shared one still do.
void set_apart(const std::vector<int>& nodes, Blueprint& blueprint, const std::function<void(Machine&)>& edit);

// The places in `hosts` that a list names: by place, as 0,2-3, or by name, as gpu[01-04]. A name such as node2 that no
// host has is a place too. The fabric's other hosts are passed over.
std::vector<int> places_named(const std::string& list, const std::vector<AllocatedHost>& hosts, const Network& network,
                              int fabric_hosts);
bool is_list_of_places(const std::string& list);
// The same, as nodes.
std::vector<int> nodes_named(const std::string& list, const Blueprint& blueprint);

// A node with fewer ports than there are rails spreads them evenly.
inline int rail_of(int port, int ports, int rails) { return port * rails / ports; }

}  // namespace ringcast
