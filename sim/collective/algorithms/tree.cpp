// Chunks are reduced towards a root and copied back down. Within a node the tree is a chain; between nodes two binary
// trees share the channels, and a node that is inside one is a leaf of the other.
#include <cmath>

#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {
namespace {

std::vector<Hop> hops_to_root(const Communicator& communicator, int index, int which) {
  const auto chain = [&](int host) -> const Ring& {
    const std::vector<Ring>& chains = communicator.chains[communicator.hosts[host].site].rings;
    return chains[index % chains.size()];
  };
  std::vector<Hop> hops;
  for (int host = 0; host < communicator.nodes(); ++host) {
    const std::vector<int>& ranks = communicator.hosts[host].ranks;
    const std::vector<int>& order = chain(host).order;
    for (std::size_t i = order.size() - 1; i > 0; --i) hops.push_back({ranks[order[i]], ranks[order[i - 1]], {}, true});
  }
  const auto head = [&](int host) { return communicator.hosts[host].ranks[chain(host).order[0]]; };
  for (const auto& [child, parent] : binary_tree(communicator.nodes(), which)) {
    hops.push_back({head(child), head(parent), Ports{chain(parent).ports->in, chain(child).ports->in}, true});
  }
  return hops;
}

}  // namespace

std::vector<std::pair<int, int>> binary_tree(int nodes, int which) {
  const auto node_at = [&](int place) {
    return which == 0 ? place : nodes % 2 == 0 ? nodes - 1 - place : (place + 1) % nodes;
  };
  std::vector<std::pair<int, int>> edges;
  for (int bit = 1; bit < nodes; bit *= 2) {
    for (int place = bit; place < nodes; place += 2 * bit) {
      const int parent = (place ^ bit) | (2 * bit);
      edges.emplace_back(node_at(place), node_at(parent < nodes ? parent : place ^ bit));
    }
  }
  return edges;
}

std::vector<Hop> up_and_down(std::vector<Hop> up) {
  for (std::size_t i = up.size(); i-- > 0;) {
    const Hop hop = up[i];
    const auto ports = hop.ports ? std::optional(Ports{hop.ports->out, hop.ports->in}) : std::nullopt;
    up.push_back({hop.to, hop.from, ports, false, hop.written, hop.read});
  }
  return up;
}

Schedule tree_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  const double depth =
      communicator.size() / static_cast<double>(communicator.nodes()) - 1 + std::floor(std::log2(communicator.nodes()));
  const Bytes chunk = halved(buffer_step(communicator, choice.protocol), call.size / choice.channels,
                             {{8 * depth, kib(128)}, {4 * depth, kib(64)}, {depth, kib(32)}});
  // RCCL's Simple kernel finishes the way up before it starts the way down.
  const bool in_turn = communicator.library.rccl && choice.protocol == Protocol::simple;
  Pipeline up{.forks = !in_turn}, down;
  const int chains = communicator.ring_count;
  const int routes = chains * (communicator.nodes() > 1 ? 2 : 1);
  for (int route = 0; route < std::min(routes, choice.channels); ++route) {
    std::vector<Hop> hops = up_and_down(hops_to_root(communicator, route % chains, route / chains));
    const Lanes lanes{route, routes, choice.channels};
    if (in_turn) {
      down.flows.push_back({{hops.begin() + hops.size() / 2, hops.end()}, whole(call), lanes});
      hops.resize(hops.size() / 2);
    }
    up.flows.push_back({std::move(hops), whole(call), lanes});
  }
  Schedule schedule;
  schedule.push_back(pipeline_phase(communicator, in_turn ? "tree up" : "tree", choice.protocol, chunk,
                                    call.size / choice.channels, std::move(up)));
  if (in_turn) schedule.push_back({"tree down", choice.protocol, chunk, std::move(down)});
  return schedule;
}

}  // namespace ringcast
