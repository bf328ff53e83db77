#include "sim/collective/timing/wires.h"

#include <span>

namespace ringcast {
namespace {

// The rest of the bytes on the wire are flags.
double payload_share(Protocol protocol, bool rccl) {
  return ByProtocol<double>{0.5, rccl ? 7.0 / 8 : 15.0 / 16, 1}[protocol];
}

}  // namespace

Bandwidth link_capacity(const Cluster& cluster, const CollectiveCosts& costs, int link) {
  const LinkKind kind = cluster.kind(link);
  if (kind == LinkKind::xgmi || kind == LinkKind::nvlink) return cluster.raw(link) * costs.fabric_efficiency;
  if (kind == LinkKind::nic || kind == LinkKind::uplink) return cluster.raw(link) * costs.nic_efficiency;
  return cluster.raw(link) * (kind == LinkKind::pcie ? costs.pcie_efficiency : 1);
}

double reverse_share(LinkKind kind, const CollectiveCosts& costs) {
  if (kind == LinkKind::xgmi || kind == LinkKind::nvlink) return costs.fabric_reverse_share;
  return kind == LinkKind::pcie ? costs.pcie_reverse_share : 0;
}

Load Wires::memory(int rank, double bytes) const {
  return {communicator.cluster.link(communicator.host(rank).node, communicator.gpu(rank).memory), bytes};
}

void Wires::add_path(int rank, const std::vector<int>& links, const Mover& mover, double bytes, Route& route) const {
  const int first = communicator.cluster.link(communicator.host(rank).node, 0);
  const Machine& machine = *communicator.site(rank).machine;
  for (const int index : links) {
    const Link& link = machine.links[index];
    route.loads.push_back({first + index, bytes});
    const bool polls = link.is_fabric() && mover.kind == Mover::Kind::p2p;
    const double back = reverse_share(link.kind, costs) + (polls ? costs.p2p_reverse_share : 0);
    if (back > 0 && link.reverse) route.loads.push_back({first + *link.reverse, bytes * back});
  }
}

void Wires::add_peer_hop(const Hop& hop, const Mover& mover, double wire_bytes, Route& route) const {
  const Protocol protocol = mover.protocol;
  const auto& seats = communicator.seats;
  const Leg& leg = communicator.site(hop.from).transports.peer[seats[hop.from].position][seats[hop.to].position];
  add_path(hop.from, leg.path.links, mover, wire_bytes, route);
  if (leg.network) {
    route.latency = costs.network_latency[protocol];
  } else if (leg.path.type <= PathType::nvb) {
    route.latency = costs.fabric_latency[protocol] * (leg.path.type == PathType::nvb ? 2 : 1);
  } else {
    route.latency = costs.pcie_latency[protocol] * (leg.staged ? 2 : 1);
  }
  if (leg.staged) route.channel_rate = std::min(route.channel_rate, costs.staged_channel_rate);
}

// Without ports of its own, a hop is striped over the nearest ones; PXN moves the sender to the receiver's rail.
void Wires::add_network_hop(const Hop& hop, const Mover& mover, double wire_bytes, Route& route) const {
  const Protocol protocol = mover.protocol;
  const Cluster& cluster = communicator.cluster;
  const Transports& sender = communicator.site(hop.from).transports;
  const Transports& receiver = communicator.site(hop.to).transports;
  const int from = communicator.seats[hop.from].position;
  const int to = communicator.seats[hop.to].position;
  const std::span<const int> in = hop.ports ? std::span(&hop.ports->in, 1) : std::span(receiver.nearest[to]);
  const auto is_relayed = [&](int port) { return sender.send[from][port].path.type == PathType::pxn; };
  const std::span<const int> out = hop.ports                                       ? std::span(&hop.ports->out, 1)
                                   : std::all_of(in.begin(), in.end(), is_relayed) ? in
                                                                                   : std::span(sender.nearest[from]);
  const Tier tier = cluster.tier(communicator.host(hop.from).node, out[0], communicator.host(hop.to).node, in[0]);
  const auto add_side = [&](int rank, const std::vector<Leg>& legs, std::span<const int> ports, bool up) {
    const int node = communicator.host(rank).node;
    for (const int port : ports) {
      add_path(rank, legs[port].path.links, mover, wire_bytes / ports.size(), route);
      if (tier >= Tier::spine)
        route.loads.push_back({cluster.uplink(cluster.leaf_of(node, port), up), wire_bytes / ports.size()});
    }
    if (tier == Tier::core) route.loads.push_back({cluster.uplink(cluster.pod_of(node), up), wire_bytes});
    if (legs[ports[0]].staged) {
      route.latency += costs.pcie_latency[protocol];
      route.channel_rate = std::min(route.channel_rate, costs.staged_channel_rate);
    }
  };
  route.latency = costs.network_latency[protocol] + costs.switch_latency * 2 * static_cast<int>(tier);
  // A proxy thread on the host serves the channels in turn.
  route.latency += costs.network_channel_latency * (mover.channels - 1);
  if (protocol == Protocol::simple) route.slot_return = costs.network_slot_return;
  if (is_relayed(out[0])) route.latency += costs.fabric_latency[protocol];
  add_side(hop.from, sender.send[from], out, true);
  route.sender_loads = route.loads.size();
  add_side(hop.to, receiver.receive[to], in, false);
}

void Wires::add_switch_hop(const Hop& hop, Route& route) const {
  const int rank = std::min(hop.from, hop.to);
  const int position = communicator.seats[rank].position;
  const auto& peers = communicator.site(rank).transports.peer;
  const int other = position == 0 ? 1 : 0;
  const int link =
      rank == hop.from ? peers[position][other].path.links.front() : peers[other][position].path.links.back();
  route.loads = {{communicator.cluster.link(communicator.host(rank).node, link), 1 / costs.nvls_efficiency},
                 memory(rank, 1)};
  route.latency = costs.nvls_latency;
  route.channel_rate = costs.channel_rate.simple * communicator.gpu(rank).speed;
}

void Wires::route(const Hop& hop, const Mover& mover, Route& route) const {
  const Protocol protocol = mover.protocol;
  route.slot_return = {};
  if (std::max(hop.from, hop.to) >= communicator.size()) return add_switch_hop(hop, route);
  const bool between_nodes = communicator.seats[hop.from].host != communicator.seats[hop.to].host;
  route.channel_rate =
      costs.channel_rate[protocol] * (mover.kind == Mover::Kind::two_way ? costs.tree_channel_share : 1);
  if (mover.kind == Mover::Kind::p2p) {
    const Bandwidth simple = between_nodes ? costs.p2p_network_channel_rate : costs.p2p_channel_rate;
    route.channel_rate = protocol == Protocol::simple ? simple : std::min(simple, route.channel_rate);
  }
  // The sender reads the data; it is written into the receiver's buffer, and then added to or stored in its own.
  const double wire_bytes = 1 / payload_share(protocol, communicator.library.rccl);
  route.loads.assign(1, memory(hop.from, 1));
  if (between_nodes) {
    add_network_hop(hop, mover, mover.kind == Mover::Kind::p2p ? wire_bytes / costs.p2p_network_efficiency : wire_bytes,
                    route);
  } else {
    add_peer_hop(hop, mover, wire_bytes, route);
  }
  route.loads.push_back(memory(hop.to, 2));
  route.channel_rate = route.channel_rate * communicator.gpu(hop.from).speed;
}

Route Wires::local(int rank, Bandwidth rate) const {
  return {{memory(rank, 2)}, 0, rate * communicator.gpu(rank).speed, {}};
}

}  // namespace ringcast
