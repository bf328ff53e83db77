// What a hop costs: the links that it loads, the most that one channel moves over it, and its latency.
#pragma once

#include <vector>

#include "sim/collective/algorithms/schedule.h"
#include "sim/collective/library/communicator.h"

namespace ringcast {

// A link of the cluster, and the bytes put on it: in a Route for each byte of payload, and in a Stream in all.
struct Load {
  int link = 0;
  double bytes = 0;
};

struct Route {
  std::vector<Load> loads;
  std::size_t sender_loads = 0;  // the loads before this one are on the sender's side of the network
  Bandwidth channel_rate;
  Duration latency;
  Duration slot_return;  // until the sender learns that a slot of the receiver is free
};

// The kernel that moves the data.
struct Mover {
  // A tree's blocks may split their threads between two directions. Sends and receives have a kernel of their own.
  enum class Kind { one_way, two_way, p2p };

  Protocol protocol = Protocol::simple;
  Kind kind = Kind::one_way;
  int channels = 1;  // at work in the collective
};

// What a link achieves: its datasheet rate times the efficiency of its kind.
Bandwidth link_capacity(const Cluster& cluster, const CollectiveCosts& costs, int link);

// The share of its bytes that a transfer puts on the opposite direction, as acknowledgements and credits.
double reverse_share(LinkKind kind, const CollectiveCosts& costs);

class Wires {
 public:
  Wires(const Communicator& communicator, const CollectiveCosts& costs) : communicator(communicator), costs(costs) {}

  // Overwrites `route`, whose storage is kept for the next call.
  void route(const Hop& hop, const Mover& mover, Route& route) const;
  // One channel at work within a rank's own memory, at one of the model's rates.
  Route local(int rank, Bandwidth rate) const;

  Bandwidth capacity(int link) const { return link_capacity(communicator.cluster, costs, link); }

  const Communicator& communicator;
  const CollectiveCosts& costs;

 private:
  void add_path(int rank, const std::vector<int>& links, const Mover& mover, double bytes, Route& route) const;
  void add_peer_hop(const Hop& hop, const Mover& mover, double wire_bytes, Route& route) const;
  void add_network_hop(const Hop& hop, const Mover& mover, double wire_bytes, Route& route) const;
  void add_switch_hop(const Hop& hop, Route& route) const;
  Load memory(int rank, double bytes) const;
};

}  // namespace ringcast
