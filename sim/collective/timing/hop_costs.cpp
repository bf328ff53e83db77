#include "sim/collective/timing/hop_costs.h"

#include <boost/container/small_vector.hpp>

#include "sim/core/hashing.h"

namespace ringcast {

namespace {

// LL has a flag in every word. Within a node the receiver forwards the first words of a chunk while the last are on
// their way, which hides latency. Between nodes a thread on the host checks every flag, and sends only whole pieces.
void forward_by_words(const CollectiveCosts& costs, const Primitive& primitive, bool between_nodes, Route& route) {
  const Bytes chunk = primitive.chunk.value > 0 ? std::min(primitive.chunk, primitive.piece) : primitive.piece;
  if (!between_nodes) {
    route.latency = std::max(Duration{}, route.latency - chunk * costs.cut_through_share / route.channel_rate);
  } else if (costs.ll_network_channel_rate.value > 0) {
    route.channel_rate = std::min(route.channel_rate, costs.ll_network_channel_rate);
    route.latency += (primitive.piece - chunk) / costs.ll_network_channel_rate;
  }
}

// Each end is a node and its leaf.
[[noreturn]] void refuse_without_path(const Cluster& cluster, std::pair<int, int> from, std::pair<int, int> to) {
  const Blueprint& blueprint = cluster.blueprint();
  throw NoPath(fmt::format("{}{} has no path to {}: no working switches join {} and {}",
                           blueprint.network.file ? blueprint.network.file->path + ": " : "",
                           cluster.node_name(from.first), cluster.node_name(to.first), cluster.switch_name(from.second),
                           cluster.switch_name(to.second)));
}

}  // namespace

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

std::vector<int> HopCosts::leaves_of_host(int rank) const {
  std::vector<int> leaves(ranks_[rank].ports);
  for (int port = 0; port < std::ssize(leaves); ++port)
    leaves[port] = leaf_of(rank, communicator.ranks[rank].first_port + port);
  return leaves;
}

void add_leg_loads(const Machine& machine, int first_link, const Leg& leg, const CollectiveCosts& costs, double bytes,
                   bool polls, std::vector<Load>& loads) {
  const auto add = [&](int link, double amount) {
    loads.push_back({first_link + machine.links[link].carrier.value_or(link), amount});
  };
  const auto is_cpu = [&](int device) { return machine.devices[device].kind == DeviceKind::cpu; };
  const bool crosses_root = !leg.staged && leg.path.type >= PathType::phb;
  for (std::size_t step = 0; step < leg.path.links.size(); ++step) {
    const Link& link = machine.links[leg.path.links[step]];
    double efficiency = 1;
    if (link.kind == LinkKind::pcie && step >= leg.gpu_reads_from) efficiency = costs.host_read_efficiency;
    if (link.kind == LinkKind::pcie && crosses_root && (is_cpu(link.from) || is_cpu(link.to)))
      efficiency = costs.root_efficiency;
    add(leg.path.links[step], bytes / efficiency);
    const double back = reverse_share(link.kind, costs) + (polls && link.is_fabric() ? costs.p2p_reverse_share : 0);
    if (back > 0 && link.reverse) add(*link.reverse, bytes * back);
  }
  if (leg.host_memory) add(*leg.host_memory, 2 * bytes);
}

// A channel that stages waits for each of its reads, and C2C answers them far sooner than PCIe.
void HopCosts::add_leg(int rank, const Leg& leg, const Primitive& primitive, double bytes, Route& route) const {
  const Rank& own = ranks_[rank];
  const Machine& machine = *own.type->machine;
  add_leg_loads(machine, own.first_link, leg, *own.costs, bytes, primitive.kind == Primitive::Kind::p2p, route.loads);
  const auto is_c2c = [&](int link) { return machine.links[link].kind == LinkKind::c2c; };
  if (leg.staged && std::ranges::none_of(leg.path.links, is_c2c))
    route.channel_rate = std::min(route.channel_rate, own.costs->staged_channel_rate);
}

void HopCosts::add_peer_hop(const Hop& hop, const Primitive& primitive, double wire_bytes, Route& route) const {
  const Protocol protocol = primitive.protocol;
  const CollectiveCosts& costs = of(hop.from);
  const Leg& leg =
      ranks_[hop.from].type->transports.peer[communicator.ranks[hop.from].local][communicator.ranks[hop.to].local];
  add_leg(hop.from, leg, primitive, wire_bytes, route);
  if (leg.network) {
    route.latency = costs.network_hop(protocol);
  } else if (leg.path.type <= PathType::nvb) {
    route.latency = costs.fabric_hop(protocol) * (leg.path.type == PathType::nvb ? 2 : 1);
  } else {
    route.latency = costs.pcie_hop(protocol) + (leg.staged ? costs.staging(protocol) : Duration{});
  }
}

// Each queue pair of each connection is a flow, with a path of its own. Sends have other connections than collectives.
void HopCosts::add_hashed_paths(const Hop& hop, const Primitive& primitive, ChannelSet channels,
                                std::span<const std::pair<int, int>> leaves, double wire_bytes, Route& route) const {
  const Blueprint& blueprint = hardware.cluster.blueprint();
  std::uint64_t key = hash_with(hash_with(0, blueprint.network.seed),
                                2 * hardware.hashing + (primitive.kind == Primitive::Kind::p2p ? 1 : 0));
  for (const GpuId end : {communicator.ranks[hop.from].id, communicator.ranks[hop.to].id})
    key = hash_with(key, blueprint.hosts[end.node].number * kMostGpusPerNode + end.gpu);
  const int connections = std::max<int>(channels.count(), leaves.size()),
            queue_pairs = communicator.variables().queue_pairs;
  std::vector<Load>& loads = route.loads;
  const auto first = std::ssize(loads);
  for (int connection = 0; connection < connections; ++connection) {
    const auto [from, to] = leaves[connection % leaves.size()];
    for (int pair = 0; pair < queue_pairs; ++pair) {
      hardware.router.hash(from, to, hash_with(key, channels.channel(connection) * kMostQueuePairs + pair),
                           wire_bytes / (connections * queue_pairs), loads);
    }
  }
  if (connections * queue_pairs == 1 || std::ssize(loads) == first) return;
  std::ranges::sort(loads.begin() + first, loads.end(), {}, &Load::link);
  auto kept = loads.begin() + first;
  for (auto next = kept + 1; next != loads.end(); ++next) {
    if (next->link == kept->link) {
      kept->bytes += next->bytes;
    } else {
      *++kept = *next;
    }
  }
  loads.erase(kept + 1, loads.end());
}

// Without ports of its own, a hop is striped over the nearest ones; PXN moves the sender to the receiver's rail.
void HopCosts::add_network_hop(const Hop& hop, const Primitive& primitive, ChannelSet channels, double wire_bytes,
                               Route& route) const {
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

  // As many ports on each side pair off; otherwise each sends to all.
  boost::container::small_vector<std::pair<int, int>, 8> leaves;
  int cables = 0;
  for (std::size_t pair = 0; pair < out.size() * (in.size() == out.size() ? 1 : in.size()); ++pair) {
    const auto [near, far] =
        leaves.emplace_back(leaf_of(hop.from, out[pair % out.size()]),
                            leaf_of(hop.to, in[in.size() == out.size() ? pair : pair / out.size()]));
    const std::optional<int> count = hardware.router.hops(near, far);
    if (!count) refuse_without_path(hardware.cluster, {from.id.node, near}, {to.id.node, far});
    cables = std::max(cables, *count);
  }
  const auto add_side = [&](int rank, const std::vector<Leg>& legs, std::span<const int> ports, Router::Half half) {
    for (const int port : ports) add_leg(rank, legs[port], primitive, wire_bytes / ports.size(), route);
    if (legs[ports[0]].staged) route.latency += of(rank).staging(protocol);
    if (cables == 0 || hardware.hashes()) return;
    for (const auto& [near, far] : leaves)
      hardware.router.spread(near, far, half, wire_bytes / leaves.size(), route.loads);
  };
  route.latency = costs.network_hop(protocol) + costs.switch_latency * cables;
  route.latency += costs.network_channel_latency * (primitive.channels - 1);
  if (protocol == Protocol::simple) route.slot_return = costs.network_slot_return;
  if (is_relayed(out[0])) route.latency += costs.fabric_hop(protocol);
  add_side(hop.from, sender.send[from.local], out, Router::Half::senders);
  if (cables > 0 && hardware.hashes())
    add_hashed_paths(hop, primitive, channels, {leaves.data(), leaves.size()}, wire_bytes, route);
  route.sender_loads = route.loads.size();
  add_side(hop.to, receiver.receive[to.local], in, Router::Half::receivers);
}

// One block feeds the switch for every head, and empties it for every head.
void HopCosts::add_switch_hop(const Hop& hop, const Primitive& primitive, Route& route) const {
  const int rank = std::min(hop.from, hop.to);
  const Rank& own = ranks_[rank];
  const int local = communicator.ranks[rank].local, other = local == 0 ? 1 : 0;
  const auto& peers = own.type->transports.peer;
  const int link = rank == hop.from ? peers[local][other].path.links.front() : peers[other][local].path.links.back();
  route.loads = {{own.first_link + link, 1 / own.costs->nvls_efficiency}, {own.memory, 1}};
  route.latency = own.costs->nvls_latency;
  const Bandwidth for_all = own.costs->nvls_channel_rate;
  route.channel_rate = (for_all.value > 0 ? for_all / primitive.flows : own.costs->channel_rate.simple) * own.speed;
}

// Blocks that add must first see each other's flags, which costs as much as a hop.
void HopCosts::add_local_work(int rank, const Primitive& primitive, Route& route) const {
  const bool adds = primitive.kind == Primitive::Kind::sum;
  route.loads.assign(1, {ranks_[rank].memory, 2});
  route.channel_rate = (adds ? of(rank).reduce_channel_rate : of(rank).copy_channel_rate) * ranks_[rank].speed;
  route.latency = adds ? of(rank).fabric_hop(primitive.protocol) : Duration{};
}

void HopCosts::route(const Hop& hop, const Primitive& primitive, Route& route, ChannelSet channels) const {
  route.slot_return = {};
  if (primitive.kind >= Primitive::Kind::copy) return add_local_work(hop.from, primitive, route);
  if (std::max(hop.from, hop.to) >= communicator.size()) return add_switch_hop(hop, primitive, route);
  const Protocol protocol = primitive.protocol;
  const CollectiveCosts& costs = of(hop.from);
  const bool between_nodes = crosses_network(hop);
  const bool is_p2p = primitive.kind == Primitive::Kind::p2p;
  Bandwidth& rate = route.channel_rate;
  rate = costs.channel_rate[protocol] * (primitive.kind == Primitive::Kind::two_way ? costs.tree_channel_share : 1);
  if (is_p2p) {
    const Bandwidth simple = between_nodes ? costs.p2p_network_channel_rate : costs.p2p_channel_rate;
    rate = protocol == Protocol::simple ? simple : std::min(simple, rate);
  }
  // The sender reads the data; it is written into the receiver's buffer, and then added to or stored in its own.
  route.loads.assign(1, {ranks_[hop.from].memory, 1});
  if (between_nodes) {
    add_network_hop(hop, primitive, channels, wire_bytes_[protocol] / (is_p2p ? costs.p2p_network_efficiency : 1),
                    route);
  } else {
    add_peer_hop(hop, primitive, wire_bytes_[protocol], route);
  }
  route.loads.push_back({ranks_[hop.to].memory, 2});
  route.latency += primitive.copied_out / of(hop.to).store_channel_rate;
  if (protocol == Protocol::ll) forward_by_words(costs, primitive, between_nodes, route);

  double seconds_a_byte = 1 / (rate.value * ranks_[hop.from].speed) + primitive.stored / costs.store_channel_rate.value;
  if (const double piece = primitive.piece.value; piece > 0) {
    // Simple ends each piece with a fence and a flag.
    if (protocol == Protocol::simple)
      seconds_a_byte += (is_p2p ? costs.p2p_chunk_overhead : costs.slice_overhead).value / piece;
    if (between_nodes) seconds_a_byte = std::max(seconds_a_byte, time_between_messages(costs, primitive).value / piece);
  }
  rate = {{1 / seconds_a_byte}};
}

// A thread on the host hands the NIC one message at a time, for each of the channels that leave by it.
Duration HopCosts::time_between_messages(const CollectiveCosts& costs, const Primitive& primitive) const {
  const int rings = primitive.flows > 1 ? 1 : communicator.situation.rings;
  const int channels = (primitive.channels + rings - 1) / rings;
  return (primitive.protocol == Protocol::simple ? costs.simple_message_time : costs.ll_message_time) * channels;
}

}  // namespace ringcast
