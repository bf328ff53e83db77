// Chunks are reduced towards a root and copied back down. Within a node the tree is a chain; between nodes two binary
// trees share the channels, and a node that is inside one is a leaf of the other.
#include <numeric>

#include "sim/collective/algorithms/parts.h"

namespace ringcast {
namespace {

std::vector<Hop> hops_to_root(const Communicator& communicator, int channel, int which) {
  const auto chain = [&](int node) -> const LocalRing& {
    return communicator.type_of(communicator.nodes[node]).chains.of_channel(channel);
  };
  std::vector<Hop> hops;
  hops.reserve(2 * communicator.ranks.size());
  for (int node = 0; node < communicator.node_count(); ++node) {
    const std::vector<int>& ranks = communicator.nodes[node].ranks;
    const std::vector<int>& order = chain(node).order;
    for (std::size_t i = order.size() - 1; i > 0; --i) hops.push_back({ranks[order[i]], ranks[order[i - 1]], {}, true});
  }
  const auto head = [&](int node) { return communicator.nodes[node].ranks[chain(node).order[0]]; };
  for (const auto& [child, parent] : binary_tree(communicator.node_count(), which)) {
    hops.push_back({head(child), head(parent), Ports{chain(parent).ports->in, chain(child).ports->in}, true});
  }
  return hops;
}

// The hops of one node's chain.
double chain_length(const Communicator& communicator) {
  return communicator.size() / static_cast<double>(communicator.node_count()) - 1;
}

Schedule tree_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  const double depth = chain_length(communicator) + tree_levels(communicator.node_count());
  Bytes chunk = buffer_step(communicator, choice.protocol);
  if (communicator.rules().tree_halves_chunks.holds(communicator.situation))
    chunk = halved(chunk, call.size / choice.channels, {{8 * depth, kib(128)}, {4 * depth, kib(64)}, {depth, kib(32)}});
  // Some kernels finish the way up before they start the way down.
  const bool in_turn = communicator.rules().tree_in_turn.holds(communicator.situation.with(choice.protocol));
  Pipeline up{.forks = !in_turn}, down;
  // The channels take every chain once in the first tree, then every chain in the second, and so on.
  const int chains = communicator.situation.rings, trees = communicator.node_count() > 1 ? 2 : 1;
  const int period = std::lcm(communicator.ring_period, chains * trees);
  for (int first = 0; first < std::min(period, choice.channels); ++first) {
    std::vector<Hop> hops = up_and_down(hops_to_root(communicator, first, first / chains % trees));
    const ChannelSet channels{first, period, choice.channels};
    if (in_turn) {
      down.flows.push_back({{hops.begin() + hops.size() / 2, hops.end()}, whole(call), channels});
      hops.resize(hops.size() / 2);
    }
    up.flows.push_back({std::move(hops), whole(call), channels});
  }
  Schedule schedule;
  schedule.push_back(pipeline_phase(communicator, in_turn ? "tree up" : "tree", choice.protocol, chunk,
                                    call.size / choice.channels, std::move(up)));
  if (in_turn) schedule.push_back({"tree down", choice.protocol, chunk, std::move(down)});
  return schedule;
}

// Between two nodes a tree sends half as much over the network as within a node, and a library may count on that.
Bandwidth tree_graph_rate(const Communicator& communicator) {
  const Bandwidth graph = graph_rate(communicator);
  const Bandwidth most = graph * communicator.rules().tree_graph_gain.find(communicator.situation).value_or(1);
  return communicator.situation.local_ranks == 1 ? most : std::max(graph, std::min(fabric_per_gpu(communicator), most));
}

// Up the chain and the levels, and down again.
std::optional<Duration> tree_estimate(const Communicator& communicator, const Call& call, Protocol protocol) {
  const AlgorithmRules& rules = communicator.rules().of(Algorithm::tree);
  const Situation situation = situation_of(communicator, call, protocol);
  const Bandwidth bus = bus_rate(rules, communicator, situation, tree_graph_rate(communicator)) *
                        size_correction(rules, protocol, call.size);
  if (bus == Bandwidth{}) return std::nullopt;
  const double up =
      chain_length(communicator) * rules.hop_us(situation) + tree_levels(situation.nodes) * rules.network_us(situation);
  return microseconds(rules.base_us(situation) + 2 * up) + call.size / bus * 2;
}

int tree_channels(const Communicator& communicator, const Call& call, Protocol protocol) {
  return busy_channels(Algorithm::tree, communicator, call, protocol);
}

}  // namespace

constexpr AlgorithmSpec kTree{.algorithm = Algorithm::tree,
                              .collectives = {Collective::all_reduce},
                              .channels = tree_channels,
                              .estimate = tree_estimate,
                              .schedule = tree_schedule};

}  // namespace ringcast
