#include "sim/collective/timing/hardware.h"

namespace ringcast {

Bandwidth Hardware::capacity(int link) const {
  const ClusterLink& each = cluster.links()[link];
  const CollectiveCosts& own = each.node ? costs(*each.node) : costs_by_type[0];
  if (each.kind == LinkKind::xgmi || each.kind == LinkKind::nvlink) return each.rate * own.fabric_efficiency;
  if (each.kind == LinkKind::nic && own.port_limit.value > 0)
    return std::min(each.rate * own.nic_efficiency, own.port_limit);
  if (each.kind == LinkKind::nic) return each.rate * own.nic_efficiency;
  if (each.kind == LinkKind::uplink)
    return each.rate * own.nic_efficiency * (link_shares.empty() ? 1 : link_shares[link]);
  if (each.kind == LinkKind::cpu) return each.rate * own.socket_efficiency;
  if (each.kind == LinkKind::host_memory) return each.rate * own.host_memory_efficiency;
  return each.rate * (each.kind == LinkKind::pcie ? own.pcie_efficiency : 1);
}

}  // namespace ringcast
