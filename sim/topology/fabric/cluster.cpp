#include "sim/topology/fabric/cluster.h"

namespace ringcast {

Cluster::Cluster(Machine machine, int nodes, const Network& network)
    : machine_of(nodes, 0), network(sized_for(network, static_cast<int>(machine.ports.size()))) {
  machines.push_back(std::move(machine));
}

int Cluster::rails() const {
  return network.kind == Network::Kind::rail ? std::max<int>(1, machines[0].ports.size()) : 1;
}

Tier Cluster::tier(int from_node, int from_port, int to_node, int to_port) const {
  if (leaf_of(from_node, from_port) == leaf_of(to_node, to_port)) return Tier::leaf;
  return from_node / *network.nodes_per_pod == to_node / *network.nodes_per_pod ? Tier::spine : Tier::core;
}

LinkKind Cluster::kind(int link) const {
  return link >= uplink(0, true) ? LinkKind::uplink : machines[0].links[link % links_per_node()].kind;
}

Bandwidth Cluster::raw(int link) const {
  if (link < uplink(0, true)) {
    const Link& local = machine(link / links_per_node()).links[link % links_per_node()];
    return local.down ? Bandwidth{} : local.raw * local.health;
  }
  // Uplinks are sized for the ports of the common machine, and for as many nodes as a switch really holds.
  const int network_switch = (link - uplink(0, true)) / 2;
  const bool is_leaf = network_switch < leaves();
  Bandwidth per_node;
  for (std::size_t port = 0; port < machines[0].ports.size(); ++port) {
    const Link& wire = machines[0].links[machines[0].ports[port].link];
    if (!wire.down && (!is_leaf || leaf_of(0, port) == network_switch % rails())) per_node += wire.raw;
  }
  const int held = std::min(nodes(), is_leaf ? *network.nodes_per_leaf : *network.nodes_per_pod);
  const auto fault = uplink_health.find(network_switch);
  return per_node * held * (fault == uplink_health.end() ? 1 : fault->second) /
         (network.oversubscription * (is_leaf ? 1 : network.core_oversubscription));
}

std::string Cluster::link_name(int link) const {
  if (const int beyond = link - uplink(0, true); beyond >= 0) {
    const bool is_leaf = beyond / 2 < leaves();
    return fmt::format("{}{} {}", is_leaf ? "leaf" : "pod", beyond / 2 - (is_leaf ? 0 : leaves()),
                       beyond % 2 == 0 ? "up" : "down");
  }
  const std::string name = machines[0].link_name(link % links_per_node());
  return nodes() == 1 ? name : fmt::format("node{}/{}", link / links_per_node(), name);
}

}  // namespace ringcast
