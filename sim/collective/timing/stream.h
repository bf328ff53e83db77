// A phase folded into streams, whose cost does not depend on the size of the message. Each ring, tree or message is a
// flow: a transfer that loads all its links at once, and a latency, which is the rest of its critical path. Flows that
// finish together are one stream. docs/internals/design.md derives each shape's fold.
#pragma once

#include <functional>

#include "sim/collective/timing/link_loads.h"

namespace ringcast {

struct Flow {
  Bytes per_channel;      // a full link is shared equally among channels, so this decides the flow's part of it
  Duration channel_time;  // of its busiest channel
  Duration transfer;      // if all flows kept in step: the longer of that, and the whole load of its busiest link
  Duration latency;

  Duration end() const { return transfer + latency; }
};

struct Stream : Flow {
  std::vector<Load> loads;
};

// One hop of each kind that a phase has, so that other costs can be tried without folding it again.
struct TypicalHop {
  Hop hop;
  Primitive primitive;
  std::pair<Duration, std::size_t> kind;  // its latency and its count of loads
  double count = 0;                       // of such hops on the critical path, in proportion to the others
};
void note_hop(const Hop& hop, const Primitive& primitive, const Route& route, double count,
              std::vector<TypicalHop>& hops);

struct FoldedPhase {
  std::string name;
  std::vector<Stream> streams;
  Duration link_time;                             // of the busiest link
  std::vector<std::pair<int, Duration>> busiest;  // link of each kind
  std::vector<TypicalHop> hops;
  Duration slot_wait;   // the part of its latency that is spent waiting for free slots
  Duration store_wait;  // and that in storing the last chunk
  bool fills = false;   // its latency includes a piece's time at every hop

  // The stream that ends last if all keep in step. Where their channels carry equal amounts, sharing links fairly
  // changes that time only if the stream's busiest link is not the phase's, and then shortens it.
  const Stream& last_in_step() const;
  Duration channel_time() const;
  // Of the busiest link between switches.
  Duration uplink_time(const Cluster& cluster) const;
};

// `loads` is cleared, and used for the work.
FoldedPhase fold(const HopCosts& costs, const Phase& phase, LinkLoads& loads);

FoldedPhase fold(const HopCosts& costs, const Phase& phase, const Rotation& rotation, LinkLoads& loads);
FoldedPhase fold(const HopCosts& costs, const Phase& phase, const Pipeline& pipeline, LinkLoads& loads);
FoldedPhase fold(const HopCosts& costs, const Phase& phase, const Exchange& exchange, LinkLoads& loads);
FoldedPhase fold(const HopCosts& costs, const Phase& phase, const Rounds& rounds, LinkLoads& loads);
FoldedPhase fold(const HopCosts& costs, const Phase& phase, const LocalWork& work, LinkLoads& loads);

// The cost of a replay grows with the square of the streams, so past this many the nearest alike are joined too.
inline constexpr std::size_t kMostStreams = 128;

// Joins the flows that finish together. `loads` holds those of all flows; `add_flow` adds those of one to it again.
// With `as_one`, all are joined.
FoldedPhase join_flows(const std::vector<Flow>& flows, LinkLoads& loads,
                       const std::function<void(std::size_t)>& add_flow, bool as_one = false);
// For a phase whose parts all wait for each other. It takes `total`, or longer if its links or channels need it.
FoldedPhase one_stream(Bytes per_channel, Duration channel_time, Duration total, const LinkLoads& loads);

// When the last of `count` pieces has left, if each takes `each`, and a piece frees its one of `slots` slots `held`
// after it left.
Duration windowed(double count, Duration each, Duration held, int slots);
// How many equal pieces of at most `most` make up `size`.
double piece_count(Bytes size, Bytes most);

}  // namespace ringcast
