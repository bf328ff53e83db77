#include "sim/collective/timing/hop_costs.h"

#include <boost/container/small_vector.hpp>

namespace ringcast {

HopCosts::HopCosts(const Communicator& communicator, const Hardware& hardware)
    : communicator(communicator), hardware(hardware) {
  const auto wire_bytes = [&](Protocol protocol) {
    return 1 / communicator.rules().payload_share(communicator.situation.with(protocol));
  };
  wire_bytes_ = {wire_bytes(Protocol::ll), wire_bytes(Protocol::ll128), wire_bytes(Protocol::simple)};
  const Cluster& cluster = hardware.cluster;
  ranks_.reserve(communicator.ranks.size());
  for (const Communicator::Rank& rank : communicator.ranks) {
    const Communicator::Node& node = communicator.nodes[rank.node];
    const MachineGpu& gpu = cluster.gpu(rank.id);
    ranks_.push_back({&hardware.costs(rank.id.node), &communicator.type_of(node), node.first_link,
                      cluster.link(rank.id.node, gpu.memory),
                      static_cast<int>(cluster.machine(rank.id.node).ports.size()), gpu.speed});
  }
}

int HopCosts::leaf_of(int rank, int port) const {
  return hardware.router.leaf_of(ranks_[rank].first_link + ranks_[rank].type->machine->ports[port].link);
}

void HopCosts::add_path(int rank, const std::vector<int>& links, const Primitive& primitive, double bytes,
                        Route& route) const {
  const Rank& own = ranks_[rank];
  for (const int index : links) {
    const Link& link = own.type->machine->links[index];
    route.loads.push_back({own.first_link + index, bytes});
    const bool polls = link.is_fabric() && primitive.kind == Primitive::Kind::p2p;
    const double back = reverse_share(link.kind, *own.costs) + (polls ? own.costs->p2p_reverse_share : 0);
    if (back > 0 && link.reverse) route.loads.push_back({own.first_link + *link.reverse, bytes * back});
  }
}

void HopCosts::add_peer_hop(const Hop& hop, const Primitive& primitive, double wire_bytes, Route& route) const {
  const Protocol protocol = primitive.protocol;
  const CollectiveCosts& costs = of(hop.from);
  const Leg& leg =
      ranks_[hop.from].type->transports.peer[communicator.ranks[hop.from].local][communicator.ranks[hop.to].local];
  add_path(hop.from, leg.path.links, primitive, wire_bytes, route);
  if (leg.network) {
    route.latency = costs.transport_latency + costs.network_latency[protocol];
  } else if (leg.path.type <= PathType::nvb) {
    route.latency = costs.fabric_latency[protocol] * (leg.path.type == PathType::nvb ? 2 : 1);
  } else {
    route.latency = costs.pcie_latency[protocol] * (leg.staged ? 2 : 1);
  }
  if (leg.staged) route.channel_rate = std::min(route.channel_rate, costs.staged_channel_rate);
}

// Without ports of its own, a hop is striped over the nearest ones; PXN moves the sender to the receiver's rail.
void HopCosts::add_network_hop(const Hop& hop, const Primitive& primitive, double wire_bytes, Route& route) const {
  const Protocol protocol = primitive.protocol;
  const CollectiveCosts& costs = of(hop.from);
  const Communicator::Rank &from = communicator.ranks[hop.from], &to = communicator.ranks[hop.to];
  const Transports &sender = ranks_[hop.from].type->transports, &receiver = ranks_[hop.to].type->transports;
  const auto is_relayed = [&](int port) { return sender.send[from.local][port].path.type == PathType::pxn; };
  const std::span<const int> in = hop.ports ? std::span(&hop.ports->in, 1) : std::span(receiver.nearest[to.local]);
  std::span<const int> out = hop.ports ? std::span(&hop.ports->out, 1) : std::span(sender.nearest[from.local]);
  boost::container::small_vector<int, 8> on_rail;
  if (!hop.ports) {
    for (const int port : in)
      on_rail.push_back(from.first_port + rail_of(port - to.first_port, ranks_[hop.to].ports, ranks_[hop.from].ports));
    if (std::all_of(on_rail.begin(), on_rail.end(), is_relayed)) out = {on_rail.data(), on_rail.size()};
  }

  const int tiers = hardware.router.tiers_between(leaf_of(hop.from, out[0]), leaf_of(hop.to, in[0]));
  const auto add_side = [&](int rank, const std::vector<Leg>& legs, std::span<const int> ports,
                            int Router::Uplink::*way) {
    const double bytes = wire_bytes / ports.size();
    for (const int port : ports) {
      add_path(rank, legs[port].path.links, primitive, bytes, route);
      for (int tier = 0; tier < tiers; ++tier)
        route.loads.push_back({hardware.router.uplinks(leaf_of(rank, port))[tier].*way, bytes});
    }
    if (legs[ports[0]].staged) {
      route.latency += of(rank).pcie_latency[protocol];
      route.channel_rate = std::min(route.channel_rate, of(rank).staged_channel_rate);
    }
  };
  route.latency = costs.transport_latency + costs.network_latency[protocol] + costs.switch_latency * 2 * tiers;
  // A proxy thread on the host serves the channels in turn.
  route.latency += costs.network_channel_latency * (primitive.channels - 1);
  if (protocol == Protocol::simple) route.slot_return = costs.network_slot_return;
  if (is_relayed(out[0])) route.latency += costs.fabric_latency[protocol];
  add_side(hop.from, sender.send[from.local], out, &Router::Uplink::up);
  route.sender_loads = route.loads.size();
  add_side(hop.to, receiver.receive[to.local], in, &Router::Uplink::down);
}

void HopCosts::add_switch_hop(const Hop& hop, Route& route) const {
  const int rank = std::min(hop.from, hop.to);
  const Rank& own = ranks_[rank];
  const int local = communicator.ranks[rank].local, other = local == 0 ? 1 : 0;
  const auto& peers = own.type->transports.peer;
  const int link = rank == hop.from ? peers[local][other].path.links.front() : peers[other][local].path.links.back();
  route.loads = {{own.first_link + link, 1 / own.costs->nvls_efficiency}, {own.memory, 1}};
  route.latency = own.costs->nvls_latency;
  route.channel_rate = own.costs->channel_rate.simple * own.speed;
}

void HopCosts::route(const Hop& hop, const Primitive& primitive, Route& route) const {
  route.slot_return = {};
  if (std::max(hop.from, hop.to) >= communicator.size()) return add_switch_hop(hop, route);
  const Protocol protocol = primitive.protocol;
  const CollectiveCosts& costs = of(hop.from);
  const bool between_nodes = communicator.ranks[hop.from].node != communicator.ranks[hop.to].node;
  const bool is_p2p = primitive.kind == Primitive::Kind::p2p;
  route.channel_rate =
      costs.channel_rate[protocol] * (primitive.kind == Primitive::Kind::two_way ? costs.tree_channel_share : 1);
  if (is_p2p) {
    const Bandwidth simple = between_nodes ? costs.p2p_network_channel_rate : costs.p2p_channel_rate;
    route.channel_rate = protocol == Protocol::simple ? simple : std::min(simple, route.channel_rate);
  }
  // The sender reads the data; it is written into the receiver's buffer, and then added to or stored in its own.
  route.loads.assign(1, {ranks_[hop.from].memory, 1});
  if (between_nodes) {
    add_network_hop(hop, primitive, wire_bytes_[protocol] / (is_p2p ? costs.p2p_network_efficiency : 1), route);
  } else {
    add_peer_hop(hop, primitive, wire_bytes_[protocol], route);
  }
  route.loads.push_back({ranks_[hop.to].memory, 2});
  route.channel_rate = route.channel_rate * ranks_[hop.from].speed;
}

Route HopCosts::local(int rank, Bandwidth CollectiveCosts::*rate) const {
  return {{{ranks_[rank].memory, 2}}, 0, of(rank).*rate * ranks_[rank].speed, {}};
}

}  // namespace ringcast
