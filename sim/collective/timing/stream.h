// A phase folded into one activity: a wait for the latency of its critical path, then a transfer that loads all of its
// links at once. Its cost does not depend on the size of the message.
#pragma once

#include "sim/collective/timing/wires.h"

namespace ringcast {

struct Stream {
  Duration latency;
  Duration transfer;      // with nothing else running: the longer of the two below
  Duration link_time;     // of the busiest link
  Duration channel_time;  // of the busiest channel
  std::vector<Load> loads;
};

Stream fold(const Wires& wires, const Phase& phase);

// Adds up the loads of a phase's hops.
class LinkLoads {
 public:
  explicit LinkLoads(const Wires& wires);

  void add(const Load& load, double times);
  void add(const Route& route, Bytes payload);
  // How long the link needs for all that was added.
  Duration busy(int link) const { return seconds(bytes_[link] / capacities_[link]); }
  Duration time_for(const Load& load, Bytes payload) const {
    return seconds(load.bytes * payload.value / capacities_[load.link]);
  }
  const std::vector<int>& links() const { return links_; }

  // The stream that takes `total`, or longer if its links or channels need it.
  Stream stream(Duration total, Duration channel_time) const;

 private:
  const Wires& wires_;
  std::vector<double> bytes_, capacities_;
  std::vector<int> links_;
};

// When the last of `count` pieces has left, if each takes `each`, and a piece frees its one of `slots` slots `held`
// after it left.
Duration windowed(double count, Duration each, Duration held, int slots);

// How many equal pieces of at most `most` make up `size`.
double piece_count(Bytes size, Bytes most);

Stream fold(const Wires& wires, const Phase& phase, const Rotation& rotation);
Stream fold(const Wires& wires, const Phase& phase, const Pipeline& pipeline);
Stream fold(const Wires& wires, const Phase& phase, const Exchange& exchange);
Stream fold(const Wires& wires, const Phase& phase, const LocalWork& work);

}  // namespace ringcast
