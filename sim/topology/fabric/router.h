// The path of a flow between two ports: up from the sender's leaf to the lowest switch that is above the receiver's
// too, and down again. Within a node, the library's own rules pick the path (transport.h).
#pragma once

#include <span>

#include "sim/topology/fabric/cluster.h"

namespace ringcast {

class Router {
 public:
  explicit Router(const Cluster& cluster);

  // The two links between a switch and the one above it.
  struct Uplink {
    int up = 0;
    int down = 0;
    int above = 0;
  };

  // The switch that a port plugs into, by the port's outgoing link.
  int leaf_of(int port_link) const { return cluster_.links()[port_link].to - cluster_.first_switch(); }

  // From the leaf to the top.
  std::span<const Uplink> uplinks(int leaf) const { return uplinks_[leaf]; }

  // How many of each leaf's uplinks a flow between the two takes.
  int tiers_between(int from_leaf, int to_leaf) const {
    int tiers = 0;
    for (int from = from_leaf, to = to_leaf; from != to; ++tiers) {
      from = uplinks_[from_leaf][tiers].above;
      to = uplinks_[to_leaf][tiers].above;
    }
    return tiers;
  }

 private:
  const Cluster& cluster_;
  std::vector<std::vector<Uplink>> uplinks_;  // by switch
};

}  // namespace ringcast
