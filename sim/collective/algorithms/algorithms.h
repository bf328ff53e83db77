// The algorithms, one a file, and what they share.
#pragma once

#include "sim/collective/algorithms/choice.h"
#include "sim/collective/algorithms/schedule.h"

namespace ringcast {

// Whether the algorithm exists for this collective on these GPUs.
bool runs(Algorithm algorithm, const Communicator& communicator, Collective collective);

Schedule build_schedule(const Communicator& communicator, const Call& call, const Choice& choice);

Schedule ring_schedule(const Communicator& communicator, const Call& call, const Choice& choice);
Schedule tree_schedule(const Communicator& communicator, const Call& call, const Choice& choice);
Schedule direct_schedule(const Communicator& communicator, const Call& call, const Choice& choice);
Schedule all_pairs_schedule(const Communicator& communicator, const Call& call, const Choice& choice);
Schedule nvls_schedule(const Communicator& communicator, const Call& call, const Choice& choice);
Schedule hierarchical_schedule(const Communicator& communicator, const Call& call, const Choice& choice);

bool has_equal_hives(const Communicator& communicator);
int hierarchical_channels(const Communicator& communicator);

// The payload of one step of a connection's buffer.
Bytes buffer_step(const Communicator& communicator, Protocol protocol);

// A rotation with no circles yet, and with the library's chunks and slices for `size` bytes a channel and step.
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

// `up`, then the same hops backwards as copies.
std::vector<Hop> up_and_down(std::vector<Hop> up);

inline Span whole(const Call& call) { return {0, static_cast<std::int64_t>(call.size.value)}; }

}  // namespace ringcast
