// The three kinds of network are one tree. Nodes plug into leaves, by groups of nodes_per_leaf; a spine joins the
// leaves of a pod, and a core joins the pods. With rails a group has a leaf for each port number, and a non-blocking
// network is one group of all nodes.
#include "sim/topology/fabric/blueprint.h"

namespace ringcast {
namespace {

int groups_of(int nodes, int size) { return (nodes - 1) / size + 1; }

// A last, part-filled switch is as wide as a full one.
double fullness(int nodes, int size, int group) {
  return static_cast<double>(std::min(size, nodes - group * size)) / std::min(size, nodes);
}

}  // namespace

int most_ports(const std::vector<Machine>& machines) {
  std::size_t most = 1;
  for (const Machine& machine : machines) most = std::max(most, machine.ports.size());
  return static_cast<int>(most);
}

Blueprint make_blueprint(std::vector<Machine> types, std::vector<int> type_of, const Network& network, int scale_up) {
  for (int type = 0; type < std::ssize(types); ++type) types[type].type = type;
  const Network sized = sized_for(network, most_ports(types));
  return {std::move(types), std::move(type_of), sized, scale_up};
}

Fabric generate_fabric(const Blueprint& blueprint) {
  const Network& network = blueprint.network;
  const int nodes = blueprint.nodes(), per_leaf = *network.nodes_per_leaf, per_pod = *network.nodes_per_pod;
  Fabric fabric{.rails = network.kind == Network::Kind::rail ? most_ports(blueprint.machines) : 1};
  const int leaves = groups_of(nodes, per_leaf) * fabric.rails, pods = groups_of(nodes, per_pod);
  for (int leaf = 0; leaf < leaves; ++leaf) {
    fabric.switches.push_back({fmt::format("leaf{}", leaf), leaves + leaf / fabric.rails * per_leaf / per_pod});
  }
  for (int pod = 0; pod < pods; ++pod) fabric.switches.push_back({fmt::format("pod{}", pod), leaves + pods});
  fabric.switches.push_back({"core"});

  // Uplinks are sized for the ports of each node's type, whatever has happened to that one node.
  for (int node = 0; node < nodes; ++node) {
    const Machine& designed = blueprint.machines[blueprint.machine(node).type];
    const int ports = static_cast<int>(designed.ports.size()), group = node / per_leaf, pod = node / per_pod;
    for (int port = 0; port < ports; ++port) {
      const int leaf = fabric.leaf_of.emplace_back(group * fabric.rails + rail_of(port, ports, fabric.rails));
      const Link& wire = designed.links[designed.ports[port].link];
      const Bandwidth share = wire.down ? Bandwidth{} : wire.raw / network.oversubscription;
      fabric.switches[leaf].uplink += share / fullness(nodes, per_leaf, group);
      fabric.switches[leaves + pod].uplink += share / network.core_oversubscription / fullness(nodes, per_pod, pod);
    }
  }
  for (NetworkSwitch& each : fabric.switches) {
    const auto fault = blueprint.uplink_health.find(each.name);
    if (fault != blueprint.uplink_health.end()) each.uplink = each.uplink * fault->second;
  }
  return fabric;
}

}  // namespace ringcast
