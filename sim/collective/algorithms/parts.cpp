#include "sim/collective/algorithms/parts.h"

#include <bit>
#include <cmath>

namespace ringcast {

int busy_channels(Algorithm algorithm, const Communicator& communicator, const Call& call, Protocol protocol) {
  const LibraryRules& rules = communicator.rules();
  const Situation situation = situation_of(communicator, call, protocol);
  const auto& asked = communicator.variables().thread_bytes;
  const double thread_bytes = asked.contains({algorithm, protocol}) ? asked.at({algorithm, protocol})
                                                                    : rules.of(algorithm).thread_bytes(situation);
  const double with_enough_work = call.size.value / std::max(1.0, rules.threads(situation) * thread_bytes);
  const int least = rules.keeps_min_channels.holds(situation) ? communicator.variables().min_channels.value_or(1) : 1;
  double busy = std::max<double>(with_enough_work, least);
  if (const auto tuned = rules.tuned_channels.find(situation);
      tuned >= least && communicator.variables().tuned_channels)
    busy = *tuned;
  const Bytes traffic =
      call.size * (call.collective == Collective::all_reduce ? 2 : 1) * (protocol == Protocol::ll ? 4 : 1);
  return static_cast<int>(
      std::clamp<double>(std::min(busy, std::ceil(traffic / kib(16))), 1, communicator.channels.collective));
}

int p2p_channels(const Communicator& communicator, const Call& /*call*/, Protocol /*protocol*/) {
  return communicator.channels.p2p;
}

Bandwidth graph_rate(const Communicator& communicator) {
  return communicator.situation.matched ? fabric_per_gpu(communicator) : communicator.planned;
}

Bandwidth fabric_per_gpu(const Communicator& communicator) {
  const NodeType& type = *communicator.types[0];
  const int first = type.machine->gpus[type.gpus[0]].device;
  Bandwidth total;
  for (const Link& link : type.machine->links) {
    if (link.from == first && link.is_fabric() && !link.down) total += link.planned;
  }
  return total;
}

Bandwidth bus_rate(const AlgorithmRules& rules, const Communicator& communicator, const Situation& situation,
                   Bandwidth graph) {
  const int graph_channels = std::max(1, communicator.channels.collective / 2);
  return std::min({graph * rules.ratio(situation), gb_per_s(rules.cap_GBps.find(situation).value_or(INFINITY)),
                   gb_per_s(rules.channel_cap_GBps.find(situation).value_or(INFINITY)) * graph_channels});
}

double size_correction(const AlgorithmRules& rules, Protocol protocol, Bytes size) {
  const std::vector<double>& factors = rules.corrections[protocol];
  const auto index = static_cast<std::size_t>(std::log2(std::max(1.0, size.value / 64)));
  return factors.empty() ? 1 : factors[std::min(index, factors.size() - 1)];
}

Bytes buffer_step(const Communicator& communicator, Protocol protocol) {
  if (protocol == Protocol::simple) return communicator.variables().buffer / kBufferSteps;
  return bytes(communicator.rules().step_bytes(communicator.situation.with(protocol)));
}

Phase rotation_phase(const Communicator& communicator, Protocol protocol, Bytes size, bool scatters, bool gathers) {
  Rotation rotation{.scatters = scatters, .gathers = gathers};
  Bytes chunk = buffer_step(communicator, protocol);
  if (protocol == Protocol::simple) {
    // Four steps make a chunk, in slices; all but the first are empty below a sixteenth of a step.
    rotation.slices = size <= chunk / 16 ? 1 : communicator.rules().ring_slices.count(communicator.situation);
    rotation.slots = 2 * rotation.slices;
    chunk = chunk * 4;
  }
  return {"ring", protocol, chunk, std::move(rotation)};
}

Phase pipeline_phase(const Communicator& communicator, std::string name, Protocol protocol, Bytes chunk,
                     Bytes per_channel, Pipeline pipeline) {
  // LL and LL128 forward each word as it arrives, which many small chunks stand for.
  if (protocol != Protocol::simple) {
    constexpr int kPieces = 16;
    const Bytes step = buffer_step(communicator, protocol);
    chunk = std::clamp(per_channel / kPieces, bytes(64), std::min(step, kib(32)));
    pipeline.slots = static_cast<int>(step / chunk * kBufferSteps);
  }
  return {std::move(name), protocol, chunk, std::move(pipeline)};
}

Bytes halved(Bytes chunk, Bytes per_channel, std::initializer_list<Halving> rules) {
  for (const Halving& rule : rules) {
    while (per_channel / chunk < rule.chunks && chunk > rule.smallest) chunk = chunk / 2;
  }
  return chunk;
}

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

int tree_levels(int nodes) { return std::bit_width(static_cast<unsigned>(nodes)) - 1; }

std::vector<Hop> up_and_down(std::vector<Hop> up) {
  up.reserve(2 * up.size());
  for (std::size_t i = up.size(); i-- > 0;) {
    const Hop hop = up[i];
    const auto ports = hop.ports ? std::optional(Ports{hop.ports->out, hop.ports->in}) : std::nullopt;
    up.push_back({hop.to, hop.from, ports, false, hop.written, hop.read});
  }
  return up;
}

}  // namespace ringcast
