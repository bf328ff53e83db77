// The messages of an exchange, in sets that load the links alike. An all-to-all among N ranks has N squared messages,
// but from any one node the others are of few kinds and at few distances, and many nodes see the same. So one message
// stands for many. Such a message is followed only on the near side of the network, once as it leaves and once as it
// arrives. Under ECMP every message has its own path, so none stands for another.
#pragma once

#include "sim/collective/timing/link_loads.h"
#include "sim/topology/fabric/symmetry.h"

namespace ringcast {

// Under ECMP, each of that many ranks' messages to all others is hashed by itself.
inline constexpr int kMostRanksHashedInPairs = 8192;

class MessageSets {
 public:
  enum class Side { both, sender, receiver };

  // The messages between one rank and each of `peers`, `count` times over.
  struct Set {
    int rank = 0;
    std::span<const int> peers;
    Bytes size;
    Side side = Side::both;  // the rank sends, unless this is `receiver`
    int count = 1;
    std::span<const int>
        hosts;  // whose same local rank has the same messages, the rank's own first; empty if there is no other

    Exchange::Message message(int peer) const {
      return side == Side::receiver ? Exchange::Message{peer, rank, size} : Exchange::Message{rank, peer, size};
    }
    double copies() const { return static_cast<double>(count) * std::max<std::size_t>(1, hosts.size()); }
  };

  // The exchange must outlive it.
  MessageSets(const HopCosts& costs, const Exchange& exchange);
  MessageSets(const MessageSets&) = delete;
  MessageSets& operator=(const MessageSets&) = delete;

  const std::vector<Set>& sets() const { return sets_; }

  // Adds the loads of all the messages that one of the set, which takes `route`, stands for.
  void add_loads(const Set& set, const Route& route, LinkLoads& loads) const;
  // The rank whose sets stand for this one's.
  int stand_in(int rank) const { return stand_in_[rank]; }

 private:
  void list_each_pair(const Communicator& communicator, Bytes size);
  void list_all_pairs(const HopCosts& costs, Bytes size);

  const Cluster& cluster_;
  std::vector<std::vector<int>> ranks_of_;  // by host
  std::vector<int> first_link_;             // by host
  std::vector<EndpointSet> alike_;
  std::vector<int> stand_in_;
  std::vector<int> node_by_node_;  // all ranks
  std::vector<Set> sets_;
};

}  // namespace ringcast
