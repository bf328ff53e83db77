// What a cluster really achieves: its links and GPUs, with the costs of each type of node.
#pragma once

#include "sim/device/collective_model.h"
#include "sim/topology/fabric/router.h"

namespace ringcast {

struct Hardware {
  const Cluster& cluster;
  const Router& router;
  std::span<const CollectiveCosts> costs_by_type;
  std::span<const double> link_shares;  // by link: what other jobs leave of it; empty without any
  int hashing = 0;                      // under ECMP, which of the ways that flows may fall

  Hardware with(std::span<const CollectiveCosts> other_costs) const {
    return {cluster, router, other_costs, link_shares, hashing};
  }
  bool hashes() const { return cluster.blueprint().network.routing == Routing::ecmp; }
  const CollectiveCosts& costs(int node) const { return costs_by_type[cluster.machine(node).type]; }
  // The datasheet rate times the efficiency of the link's kind. The network's own links go by the first type of node.
  Bandwidth capacity(int link) const;
};

// The share of its bytes that a transfer puts on the opposite direction, as acknowledgements and credits.
inline double reverse_share(LinkKind kind, const CollectiveCosts& costs) {
  if (kind == LinkKind::xgmi || kind == LinkKind::nvlink) return costs.fabric_reverse_share;
  return kind == LinkKind::pcie ? costs.pcie_reverse_share : 0;
}

}  // namespace ringcast
