// Each rank sends only to the next. An all-reduce takes every block once round the ring to reduce it, and once more
// to share it; a broadcast or a reduce streams along the ring from or to the root.
#include "sim/collective/algorithms/parts.h"

namespace ringcast {
namespace {

// Ring `index` of every node, joined.
std::vector<Hop> ring_hops(const Communicator& communicator, int index) {
  std::vector<Hop> hops;
  hops.reserve(communicator.size());
  std::vector<Ports> ports;
  for (const Communicator::Node& node : communicator.nodes) {
    LocalRing ring = communicator.type_of(node).rings.of_channel(index);
    if (ring.alternates && ports.size() % 2 == 1) {
      std::reverse(ring.order.begin(), ring.order.end());
      std::swap(ring.ports->in, ring.ports->out);
    }
    ports.push_back(ring.ports.value_or(Ports{}));
    for (const int local : ring.order) hops.push_back({node.ranks[local]});
  }
  for (std::size_t i = 0; i < hops.size(); ++i) {
    Hop& hop = hops[i];
    hop.to = hops[(i + 1) % hops.size()].from;
    const int from = communicator.ranks[hop.from].node;
    const int to = communicator.ranks[hop.to].node;
    if (from != to) hop.ports = {ports[to].in, ports[from].out};
  }
  return hops;
}

Phase chain_phase(const Communicator& communicator, const Call& call, const Choice& choice) {
  const bool reduces = call.collective == Collective::reduce;
  Pipeline pipeline;
  for (int index = 0; index < std::min(communicator.ring_period, choice.channels); ++index) {
    std::vector<Hop> hops = ring_hops(communicator, index);
    const auto from_root =
        std::find_if(hops.begin(), hops.end(), [&](const Hop& hop) { return hop.from == call.root; });
    std::rotate(hops.begin(), from_root, hops.end());
    hops.erase(reduces ? hops.begin() : hops.end() - 1);
    for (Hop& hop : hops) hop.reduces = reduces;
    pipeline.flows.push_back({std::move(hops), whole(call), {index, communicator.ring_period, choice.channels}});
  }
  const Bytes chunk = halved(buffer_step(communicator, choice.protocol), call.size / choice.channels,
                             {{64, kib(256)}, {32, kib(128)}, {16, kib(64)}, {8, kib(32)}});
  return pipeline_phase(communicator, "chain", choice.protocol, chunk, call.size / choice.channels,
                        std::move(pipeline));
}

Schedule ring_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  if (has_root(call.collective)) return {chain_phase(communicator, call, choice)};
  Schedule schedule{rotation_phase(communicator, choice.protocol, call.size / choice.channels / communicator.size(),
                                   call.collective != Collective::all_gather,
                                   call.collective != Collective::reduce_scatter)};
  for (int index = 0; index < std::min(communicator.ring_period, choice.channels); ++index) {
    Rotation::Ring ring{
        ring_hops(communicator, index), {}, whole(call), {index, communicator.ring_period, choice.channels}};
    for (const Hop& hop : ring.hops) ring.blocks.push_back(hop.from);
    std::get<Rotation>(schedule[0].shape).rings.push_back(std::move(ring));
  }
  return schedule;
}

// Every step costs a hop, and one in each node's turn is over the network, where a proxy thread also slows the others.
std::optional<Duration> ring_estimate(const Communicator& communicator, const Call& call, Protocol protocol) {
  const AlgorithmRules& rules = communicator.rules().of(Algorithm::ring);
  const Situation situation = situation_of(communicator, call, protocol);
  const double ranks = situation.ranks, nodes = situation.nodes;
  const Bandwidth bus = bus_rate(rules, communicator, situation, graph_rate(communicator)) *
                        (nodes > 1 ? size_correction(rules, protocol, call.size) : 1);
  if (bus == Bandwidth{}) return std::nullopt;
  const double base = rules.base_us(situation), hop = rules.hop_us(situation), network = rules.network_us(situation);
  if (has_root(call.collective)) return microseconds(base + (nodes > 1 ? network : hop)) + call.size / bus;
  const int turns = call.collective == Collective::all_reduce ? 2 : 1;
  const double within = std::max(hop, rules.least_hop_us.find(situation).value_or(0));
  const double latency = base + turns * ((ranks - nodes) * within + (nodes - 1) * network);
  return (microseconds(latency * rules.latency_factor.find(situation).value_or(1)) +
          call.size / bus * turns * (ranks - 1) / ranks) *
         rules.estimate_factor.find(situation).value_or(1);
}

int ring_channels(const Communicator& communicator, const Call& call, Protocol protocol) {
  return busy_channels(Algorithm::ring, communicator, call, protocol);
}

}  // namespace

constexpr AlgorithmSpec kRing{.algorithm = Algorithm::ring,
                              .collectives = {Collective::all_reduce, Collective::all_gather,
                                              Collective::reduce_scatter, Collective::broadcast, Collective::reduce},
                              .channels = ring_channels,
                              .estimate = ring_estimate,
                              .schedule = ring_schedule};

}  // namespace ringcast
