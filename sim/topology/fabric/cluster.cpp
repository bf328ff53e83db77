#include "sim/topology/fabric/cluster.h"

#include <boost/iterator/counting_iterator.hpp>
#include <boost/iterator/transform_iterator.hpp>

#include "sim/core/host_list.h"
#include "sim/topology/fabric/cluster_graph.h"
#include "sim/topology/fabric/fabric_edit.h"

namespace ringcast {

Cluster::Cluster(Blueprint blueprint)
    : blueprint_(std::move(blueprint)),
      cabling_(cabling_of(blueprint_)),
      bundles_(bundle_cables(cabling_, blueprint_.network.routing)) {
  std::size_t count = 2 * bundles_.bundles.size();
  for (int node = 0; node < nodes(); ++node) {
    first_switch_ += static_cast<int>(machine(node).devices.size());
    count += machine(node).links.size();
  }
  links_.reserve(count);
  add_nodes();
  for (const Bundle& bundle : bundles_.bundles) {
    const Bandwidth rate = bundle.rate * (1 - blueprint_.network.background);
    links_.push_back({first_switch_ + bundle.lower, first_switch_ + bundle.upper, LinkKind::uplink, {}, rate});
    links_.push_back({first_switch_ + bundle.upper, first_switch_ + bundle.lower, LinkKind::uplink, {}, rate});
  }
  const auto ends = [](const ClusterLink& link) { return std::pair(link.from, link.to); };
  graph_ = std::make_shared<ClusterGraph>(
      boost::edges_are_unsorted_multi_pass, boost::make_transform_iterator(links_.cbegin(), ends),
      boost::make_transform_iterator(links_.cend(), ends), boost::counting_iterator(0), first_switch_ + switch_count());
}

// A machine's "network" stands for the leaf of each port, and its GPU switch for that of its scale-up domain.
void Cluster::add_nodes() {
  int first_vertex = 0, domain_switch = 0;
  auto leaf = cabling_.leaf_of.begin();
  for (int node = 0; node < nodes(); ++node) {
    const Machine& own = machine(node);
    const int own_switch = own.find_device(DeviceKind::nvswitch).value_or(static_cast<int>(own.devices.size()));
    if (node == 0 || blueprint_.domain_of[node] != blueprint_.domain_of[node - 1])
      domain_switch = first_vertex + own_switch;
    const auto vertex = [&](int device) { return device == own_switch ? domain_switch : first_vertex + device; };
    first_link_.push_back(link_count());
    for (const Link& each : own.links) {
      links_.push_back(
          {vertex(each.from), vertex(each.to), each.kind, node, each.down ? Bandwidth{} : each.raw * each.health});
    }
    for (const Port& port : own.ports) {
      links_[link(node, port.link)].to = links_[link(node, *own.links[port.link].reverse)].from =
          first_switch_ + bundles_.vertex_of[*leaf++];
    }
    first_vertex += static_cast<int>(own.devices.size());
  }
}

std::string Cluster::switch_name(int network_vertex) const {
  const std::vector<FabricSwitch>& switches = cabling_.fabric.switches;
  const std::vector<int>& own = members(network_vertex);
  const std::string& group = switches[own[0]].group;
  const auto is_in_group = [&](int each) { return switches[each].group == group; };
  if (!group.empty() && std::ranges::all_of(own, is_in_group) &&
      std::ranges::count(switches, group, &FabricSwitch::group) == std::ssize(own))
    return group;
  std::vector<std::string> names;
  names.reserve(own.size());
  for (const int each : own) names.push_back(switches[each].name);
  return host_list_text(names);
}

std::string Cluster::link_name(int link) const {
  const ClusterLink& named = links_[link];
  if (named.node) {
    const std::string name = machine(*named.node).link_name(link - first_link_[*named.node]);
    return nodes() == 1 ? name : fmt::format("{}/{}", node_name(*named.node), name);
  }
  const Bundle& bundle = bundle_of(link);
  const bool is_up = named.from == first_switch_ + bundle.lower, is_cable = blueprint_.network.routing == Routing::ecmp;
  if (!is_cable && std::ranges::count(bundles_.bundles, bundle.lower, &Bundle::lower) == 1)
    return fmt::format("{} {}", switch_name(bundle.lower), is_up ? "up" : "down");
  const auto name_of_end = [&](int end) {
    return is_cable ? cabling_.fabric.switches[members(end)[0]].name : switch_name(end);
  };
  return fmt::format("{}{} {} {}", name_of_end(bundle.lower), is_cable ? fmt::format(":{}", bundle.port) : "",
                     is_up ? "up to" : "down from", name_of_end(bundle.upper));
}

}  // namespace ringcast
