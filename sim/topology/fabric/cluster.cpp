#include "sim/topology/fabric/cluster.h"

#include <boost/iterator/counting_iterator.hpp>
#include <boost/iterator/transform_iterator.hpp>

#include "sim/topology/fabric/cluster_graph.h"

namespace ringcast {

Cluster::Cluster(Blueprint blueprint) : blueprint_(std::move(blueprint)) {
  const Fabric fabric = generate_fabric(blueprint_);
  rails_ = fabric.rails;
  std::size_t count = 2 * fabric.switches.size();
  for (int node = 0; node < nodes(); ++node) {
    first_switch_ += static_cast<int>(machine(node).devices.size());
    count += machine(node).links.size();
  }
  links_.reserve(count);
  add_nodes(fabric);
  for (const NetworkSwitch& each : fabric.switches) {
    const int vertex = first_switch_ + switch_count();
    switch_names_.push_back(each.name);
    if (!each.above) continue;
    links_.push_back({vertex, first_switch_ + *each.above, LinkKind::uplink, {}, each.uplink});
    links_.push_back({first_switch_ + *each.above, vertex, LinkKind::uplink, {}, each.uplink});
  }
  const auto ends = [](const ClusterLink& link) { return std::pair(link.from, link.to); };
  graph_ = std::make_shared<ClusterGraph>(
      boost::edges_are_unsorted_multi_pass, boost::make_transform_iterator(links_.cbegin(), ends),
      boost::make_transform_iterator(links_.cend(), ends), boost::counting_iterator(0), first_switch_ + switch_count());
}

// A machine's "network" stands for the leaf of each port, and its GPU switch for that of its scale-up domain.
void Cluster::add_nodes(const Fabric& fabric) {
  int first_vertex = 0, domain_switch = 0;
  auto leaf = fabric.leaf_of.begin();
  for (int node = 0; node < nodes(); ++node) {
    const Machine& own = machine(node);
    const int own_switch = own.find_device(DeviceKind::nvswitch).value_or(static_cast<int>(own.devices.size()));
    if (node % blueprint_.scale_up == 0) domain_switch = first_vertex + own_switch;
    const auto vertex = [&](int device) { return device == own_switch ? domain_switch : first_vertex + device; };
    first_link_.push_back(link_count());
    for (const Link& each : own.links) {
      links_.push_back(
          {vertex(each.from), vertex(each.to), each.kind, node, each.down ? Bandwidth{} : each.raw * each.health});
    }
    for (const Port& port : own.ports) {
      links_[link(node, port.link)].to = links_[link(node, *own.links[port.link].reverse)].from =
          first_switch_ + *leaf++;
    }
    first_vertex += static_cast<int>(own.devices.size());
  }
}

std::string Cluster::link_name(int link) const {
  const ClusterLink& named = links_[link];
  if (!named.node) {
    return fmt::format("{} {}", switch_names_[std::min(named.from, named.to) - first_switch_],
                       named.from < named.to ? "up" : "down");
  }
  const std::string name = machine(*named.node).link_name(link - first_link_[*named.node]);
  return nodes() == 1 ? name : fmt::format("node{}/{}", *named.node, name);
}

}  // namespace ringcast
