// A collective as activities on the cluster's links, at either detail. Resource i is link i, with a capacity of 1. An
// amount is what one channel moves, so a full link is shared equally among channels.
#pragma once

#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/stream.h"
#include "sim/engine/replay.h"

namespace ringcast {

ActivityGraph graph_of_links(const Cluster& cluster);

// An amount of 1. It is what a compute unit gets of its GPU's memory in a second, so a channel competes with a kernel,
// whose amount is in seconds, as one of the kernel's own units would.
Bytes unit_amount(const Cluster& cluster);

// Activities that have their tracks in a graph, and may be added to it many times. The first precedes all others, and
// the last follows them.
struct Subgraph {
  std::vector<ActivityGraph::Activity> activities;
  std::vector<ActivityGraph::Edge> edges;

  // Returns the graph's number for the first.
  int add_to(ActivityGraph& graph) const;
};

struct TrackedStream {
  std::optional<int> track;  // none if it moves nothing
  double amount = 0;
  Duration latency;
};

// The route of a stream that moves something.
std::vector<Share> shares_of(const Hardware& hardware, const Stream& stream);
TrackedStream track_stream(const Flow& stream, int route, Bytes unit, ActivityGraph& graph);

// Appends a phase that begins after `delay`. Its streams start together, after the latency that they have in common,
// and each has the rest of its own at its end.
void append_phase(const std::vector<TrackedStream>& streams, Duration delay, Subgraph& subgraph);
// Appends the transfers in their order, with no wait for what came before. Their tracks go into `graph`.
void append_chunks(const Hardware& hardware, const Chunks& chunks, ActivityGraph& graph, Subgraph& subgraph);

struct PhaseTime {
  std::string name;
  Duration latency, transfer;  // of the stream that ends last
  Engine engine = Engine::sum;
};

// With nothing beside it.
PhaseTime replay_phase(const Hardware& hardware, const FoldedPhase& phase, Engine least = Engine::sum);
// When each transfer left.
Replay replay_chunks(const Hardware& hardware, const Chunks& chunks);

}  // namespace ringcast
