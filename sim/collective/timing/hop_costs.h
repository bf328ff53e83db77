// What a hop costs: the links that it loads, the most that one channel moves over it, and its latency.
#pragma once

#include "sim/collective/algorithms/schedule.h"
#include "sim/collective/library/communicator.h"
#include "sim/collective/timing/hardware.h"

namespace ringcast {

struct Route {
  std::vector<Load> loads;
  std::size_t sender_loads = 0;  // the loads before this one are on the sender's side of the network
  Bandwidth channel_rate;
  Duration latency;
  Duration slot_return;  // until the sender learns that a slot of the receiver is free
};

// The part of the library's kernel that moves the data.
struct Primitive {
  // A tree's blocks may split their threads between two directions. Sends and receives have a kernel of their own.
  // A copy and a sum work within one rank's own memory.
  enum class Kind { one_way, two_way, p2p, copy, sum };
  Protocol protocol = Protocol::simple;
  Kind kind = Kind::one_way;
  int channels = 1;   // at work in the collective
  Bytes piece;        // what a channel sends between two signals; zero if that does not count
  double stored = 0;  // the share of its bytes that the channel must also copy out of the connection's buffer
  Bytes copied_out;   // what the receiver copies so before a piece counts as arrived
  int flows = 1;      // that one channel serves at once
  Bytes chunk;        // the part of a piece that a flow moves before the next hop may start; zero for all of it
};

// Adds the loads of `bytes` that take `leg`, on a machine whose link 0 is the cluster's `first_link`.
void add_leg_loads(const Machine& machine, int first_link, const Leg& leg, const CollectiveCosts& costs, double bytes,
                   bool polls, std::vector<Load>& loads);

// The network does not join two ports that a hop needs.
struct NoPath : InputError {
  using InputError::InputError;
};

// The communicator may have been planned for another edit of the hardware's cluster, if none of its links is down
// there.
class HopCosts {
 public:
  HopCosts(const Communicator& communicator, const Hardware& hardware);

  // Overwrites `route`, whose storage is kept for the next call. Each of `channels` has a connection of its own, which
  // matters only under ECMP.
  void route(const Hop& hop, const Primitive& primitive, Route& route, ChannelSet channels = {}) const;

  const CollectiveCosts& of(int rank) const { return *ranks_[rank].costs; }
  bool crosses_network(const Hop& hop) const {
    return std::max(hop.from, hop.to) < communicator.size() &&
           communicator.ranks[hop.from].node != communicator.ranks[hop.to].node;
  }
  // Those that the ports of the rank's own host plug into.
  std::vector<int> leaves_of_host(int rank) const;

  const Communicator& communicator;
  Hardware hardware;
  // Folds then give one stream, and leave out what only refines its time. That is enough to compare hashings.
  bool counts_only = false;

 private:
  struct Rank {
    const CollectiveCosts* costs = nullptr;
    const NodeType* type = nullptr;
    int first_link = 0;
    int memory = 0;
    int ports = 0;  // of its own host
    double speed = 1;
  };

  int leaf_of(int rank, int port) const;
  void add_leg(int rank, const Leg& leg, const Primitive& primitive, double bytes, Route& route) const;
  void add_peer_hop(const Hop& hop, const Primitive& primitive, double wire_bytes, Route& route) const;
  void add_network_hop(const Hop& hop, const Primitive& primitive, ChannelSet channels, double wire_bytes,
                       Route& route) const;
  void add_hashed_paths(const Hop& hop, const Primitive& primitive, ChannelSet channels,
                        std::span<const std::pair<int, int>> leaves, double wire_bytes, Route& route) const;
  void add_switch_hop(const Hop& hop, const Primitive& primitive, Route& route) const;
  Duration time_between_messages(const CollectiveCosts& costs, const Primitive& primitive) const;
  void add_local_work(int rank, const Primitive& primitive, Route& route) const;

  std::vector<Rank> ranks_;
  ByProtocol<double> wire_bytes_;  // for each byte of payload; the rest are flags
};

}  // namespace ringcast
