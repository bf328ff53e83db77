// What several algorithms are made of.
#pragma once

#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {

// Channels are dropped until each thread has enough to do, and each channel 16 KiB of traffic.
int busy_channels(Algorithm algorithm, const Communicator& communicator, const Call& call, Protocol protocol);
// All those of sends and receives.
int p2p_channels(const Communicator& communicator, const Call& call, Protocol protocol);

// The libraries estimate time = latency + size / bandwidth. These are the terms that rings and trees share.
// The rate of the rings' graph; on a machine that the library has a table for, that of a GPU's links.
Bandwidth graph_rate(const Communicator& communicator);
// The planning rate of the xGMI links or NVLinks out of one GPU.
Bandwidth fabric_per_gpu(const Communicator& communicator);
// The algorithm's share of `graph`, within its caps.
Bandwidth bus_rate(const AlgorithmRules& rules, const Communicator& communicator, const Situation& situation,
                   Bandwidth graph);
double size_correction(const AlgorithmRules& rules, Protocol protocol, Bytes size);

// The payload of one step of a connection's buffer.
Bytes buffer_step(const Communicator& communicator, Protocol protocol);

// A rotation with no rings yet, and with the library's chunks and slices for `size` bytes a channel and step.
Phase rotation_phase(const Communicator& communicator, Protocol protocol, Bytes size, bool scatters, bool gathers);

// The libraries halve a chunk, for each rule in turn, while a channel has fewer than `chunks` of them.
struct Halving {
  double chunks = 0;
  Bytes smallest;
};
Bytes halved(Bytes chunk, Bytes per_channel, std::initializer_list<Halving> rules);

// A pipeline whose channels each move `per_channel` bytes, in chunks of `chunk` if the protocol is Simple.
Phase pipeline_phase(const Communicator& communicator, std::string name, Protocol protocol, Bytes chunk,
                     Bytes per_channel, Pipeline pipeline);

// The edges (child, parent) of one of two complementary binary trees over `nodes`, children before their parents.
std::vector<std::pair<int, int>> binary_tree(int nodes, int which);
int tree_levels(int nodes);
// `up`, then the same hops backwards as copies.
std::vector<Hop> up_and_down(std::vector<Hop> up);

inline Span whole(const Call& call) { return {0, static_cast<std::int64_t>(call.size.value)}; }

}  // namespace ringcast
