#include "sim/collective/library/planner.h"

#include <numeric>

namespace ringcast {
namespace {

void describe_paths(NodeType& type) {
  for (const LocalRing& ring : type.rings.rings) {
    const std::size_t count = ring.order.size();
    for (std::size_t i = ring.ports ? 1 : 0; i < count; ++i) {
      const Leg& leg = type.transports.peer[ring.order[(i + count - 1) % count]][ring.order[i]];
      type.worst_path = std::max(type.worst_path, leg.path.type);
      type.staged |= leg.staged;
    }
    if (ring.ports) {
      const Leg& in = type.transports.receive[ring.order.front()][ring.ports->in];
      const Leg& out = type.transports.send[ring.order.back()][ring.ports->out];
      type.gdr &= !in.staged && !out.staged;
      type.near_nics &= type.gdr && std::max(in.path.type, out.path.type) <= PathType::pxn;
    }
  }
  type.nvswitch = type.size() > 1;
  for (const auto& legs : type.transports.peer) {
    for (const Leg& leg : legs) {
      if (leg.path.type == PathType::local) continue;
      type.full_mesh &= leg.path.type == PathType::fabric && leg.path.links.size() == 1;
      type.nvswitch &= leg.path.type == PathType::fabric && leg.path.links.size() == 2;
    }
  }
}

// A ring that leaves by another port than it entered stays on its rails only if every second node runs it backwards.
// The others then turn with it, or they would meet it on some link. One that leaves by PXN cannot, since PXN only
// sends.
void mark_alternating(NodeType& type) {
  const auto changes_port = [](const LocalRing& ring) { return ring.ports && ring.ports->in != ring.ports->out; };
  if (std::none_of(type.rings.rings.begin(), type.rings.rings.end(), changes_port)) return;
  for (LocalRing& ring : type.rings.rings) {
    ring.alternates =
        changes_port(ring) || type.transports.send[ring.order.back()][ring.ports->out].path.type != PathType::pxn;
  }
}

NodeType plan_node(NodeType type, const TransportRules& rules, bool through_network, const std::string& graph_file,
                   std::optional<double> most_rings) {
  type.transports = find_transports(*type.machine, type.gpus, rules);
  for (int local = 0; local < type.size() && through_network; ++local) {
    if (!type.transports.nearest[local].empty()) continue;
    fail("{}: gpu{} reaches no working NIC, so it cannot join other nodes", type.machine->name, type.gpus[local]);
  }
  if (graph_file.empty()) {
    std::vector<int> members(type.gpus.size());
    std::iota(members.begin(), members.end(), 0);
    RingSet found = search_rings(type, members, through_network);
    if (most_rings && *most_rings >= 1 && *most_rings < found.size()) {
      found.planned = found.planned * *most_rings / found.size();
      found.rings.resize(static_cast<std::size_t>(*most_rings));
      // Such a search ends with the first ring that it tries, which goes in rank order.
      std::vector<int>& order = found.rings[0].order;
      std::ranges::sort(order.begin() + 1, order.end() - (through_network ? 1 : 0), {},
                        [&](int gpu) { return (gpu - order[0] + type.size()) % type.size(); });
    }
    type.rings = type.chains = std::move(found);
  } else {
    read_graph_dump(graph_file, through_network, type);
  }
  mark_alternating(type);
  describe_paths(type);
  return type;
}

}  // namespace

// Gives each node's GPUs, as its domain's machine numbers them.
std::vector<std::vector<int>> Planner::place_ranks(const Placement& placement, Communicator& communicator) const {
  std::map<int, int> node_of_domain;
  communicator.ranks.reserve(placement.size());
  for (const GpuId id : placement) {
    const int domain = domains_.of(id.node);
    const auto [node, added] = node_of_domain.try_emplace(domain, communicator.nodes.size());
    if (added) communicator.nodes.push_back({0, domains_.kind(domain), cluster_.link(domains_.first_node(domain), 0)});
    communicator.nodes[node->second].ranks.push_back(communicator.size());
    communicator.ranks.push_back({id, node->second, 0, domains_.first_port(id.node)});
    communicator.compute_units = std::min(communicator.compute_units, cluster_.gpu(id).hardware.compute_units);
  }
  std::vector<std::vector<int>> gpus;
  for (Communicator::Node& node : communicator.nodes) {
    std::sort(node.ranks.begin(), node.ranks.end(), [&](int a, int b) { return placement[a] < placement[b]; });
    std::vector<int>& own = gpus.emplace_back();
    for (const int rank : node.ranks) {
      const int gpu = domains_.gpu_in_domain(placement[rank]);
      if (!own.empty() && own.back() == gpu)
        fail("gpu{} of node{} is in the group twice", placement[rank].gpu, placement[rank].node);
      communicator.ranks[rank].local = static_cast<int>(own.size());
      own.push_back(gpu);
    }
  }
  return gpus;
}

std::shared_ptr<const NodeType> Planner::node_type(int kind, const std::vector<int>& gpus,
                                                   const Communicator& communicator) {
  const Machine& machine = domains_.machine(kind);
  const bool through_network = communicator.node_count() > 1;
  const Situation situation{.nodes = communicator.node_count(),
                            .ranks = communicator.size(),
                            .local_ranks = static_cast<int>(gpus.size()),
                            .partitioned = machine.partitioned,
                            .pcie_p2p = machine.gpus[gpus[0]].hardware.pcie_p2p,
                            .cpu = machine.cpu};
  const TransportRules rules = library_.transport_rules(situation);
  auto& type = types_[{kind, gpus, rules, through_network}];
  if (!type)
    type = std::make_shared<NodeType>(plan_node({&machine, gpus}, rules, through_network, library_.variables.graph_file,
                                                library_.rules.most_rings.find(situation)));
  return type;
}

Communicator Planner::communicator(const Placement& placement, const std::optional<ChannelCounts>& most) {
  Communicator communicator{.library = library_, .compute_units = INT32_MAX};
  const std::vector<std::vector<int>> gpus = place_ranks(placement, communicator);
  auto& types = communicator.types;
  for (int node = 0; node < communicator.node_count(); ++node) {
    const auto type = node_type(domains_.planned_as(communicator.nodes[node].kind), gpus[node], communicator);
    const auto known = std::find(types.begin(), types.end(), type);
    communicator.nodes[node].type = static_cast<int>(known - types.begin());
    if (known == types.end()) types.push_back(type);
  }
  agree_on_channels(communicator, most);
  return communicator;
}

}  // namespace ringcast
