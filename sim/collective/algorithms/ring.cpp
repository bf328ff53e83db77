// Each rank sends only to the next. An all-reduce takes every block once round the ring to reduce it, and once more
// to share it; a broadcast or a reduce streams along the ring from or to the root.
#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {
namespace {

// Ring `index` of every node, joined. Every second node runs it backwards, so that hops between nodes stay on a rail.
std::vector<Hop> ring_hops(const Communicator& communicator, int index) {
  std::vector<Hop> hops;
  hops.reserve(communicator.size());
  std::vector<Ports> ports;
  for (const Communicator::Host& host : communicator.hosts) {
    const std::vector<Ring>& rings = communicator.rings[host.site].rings;
    Ring ring = rings[index % rings.size()];
    if (ring.ports && ring.ports->in != ring.ports->out && ports.size() % 2 == 1) {
      std::reverse(ring.order.begin(), ring.order.end());
      std::swap(ring.ports->in, ring.ports->out);
    }
    ports.push_back(ring.ports.value_or(Ports{}));
    for (const int position : ring.order) hops.push_back({host.ranks[position]});
  }
  for (std::size_t i = 0; i < hops.size(); ++i) {
    Hop& hop = hops[i];
    hop.to = hops[(i + 1) % hops.size()].from;
    const int from = communicator.seats[hop.from].host;
    const int to = communicator.seats[hop.to].host;
    if (from != to) hop.ports = {ports[to].in, ports[from].out};
  }
  return hops;
}

Phase chain_phase(const Communicator& communicator, const Call& call, const Choice& choice) {
  const bool reduces = call.collective == Collective::reduce;
  Pipeline pipeline;
  for (int index = 0; index < std::min(communicator.ring_count, choice.channels); ++index) {
    std::vector<Hop> hops = ring_hops(communicator, index);
    const auto from_root =
        std::find_if(hops.begin(), hops.end(), [&](const Hop& hop) { return hop.from == call.root; });
    std::rotate(hops.begin(), from_root, hops.end());
    hops.erase(reduces ? hops.begin() : hops.end() - 1);
    for (Hop& hop : hops) hop.reduces = reduces;
    pipeline.flows.push_back({std::move(hops), whole(call), {index, communicator.ring_count, choice.channels}});
  }
  const Bytes chunk = halved(buffer_step(communicator, choice.protocol), call.size / choice.channels,
                             {{64, kib(256)}, {32, kib(128)}, {16, kib(64)}, {8, kib(32)}});
  return pipeline_phase(communicator, "chain", choice.protocol, chunk, call.size / choice.channels,
                        std::move(pipeline));
}

}  // namespace

Phase rotation_phase(const Communicator& communicator, Protocol protocol, Bytes size, bool scatters, bool gathers) {
  Rotation rotation{.scatters = scatters, .gathers = gathers};
  Bytes chunk = buffer_step(communicator, protocol);
  if (protocol == Protocol::simple) {
    // Four steps make a chunk, in two slices; the second is empty below a sixteenth of a step.
    const bool one_slice = communicator.tuning.mi300_rules && communicator.nodes() == 1;
    rotation.slices = one_slice || size <= chunk / 16 ? 1 : 2;
    rotation.slots = 2 * rotation.slices;
    chunk = chunk * 4;
  }
  return {"ring", protocol, chunk, std::move(rotation)};
}

Schedule ring_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  if (has_root(call.collective)) return {chain_phase(communicator, call, choice)};
  Schedule schedule{rotation_phase(communicator, choice.protocol, call.size / choice.channels / communicator.size(),
                                   call.collective != Collective::all_gather,
                                   call.collective != Collective::reduce_scatter)};
  for (int index = 0; index < std::min(communicator.ring_count, choice.channels); ++index) {
    Rotation::Circle circle{
        ring_hops(communicator, index), {}, whole(call), {index, communicator.ring_count, choice.channels}};
    for (const Hop& hop : circle.hops) circle.blocks.push_back(hop.from);
    std::get<Rotation>(schedule[0].shape).circles.push_back(std::move(circle));
  }
  return schedule;
}

}  // namespace ringcast
