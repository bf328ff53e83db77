// A group of ranks as the library sets it up: their transports, rings and channel counts. It does not depend on size.
#pragma once

#include <memory>

#include "sim/collective/library/library.h"
#include "sim/collective/library/node_type.h"
#include "sim/topology/fabric/cluster.h"

namespace ringcast {

struct ChannelCounts {
  int collective = 1;
  int p2p = 1;
  int per_peer = 1;
};

struct Communicator {
  // In the order of their lowest ranks.
  struct Node {
    int type = 0;
    int kind = 0;            // of its domain; nodes of one type may differ by faults
    int first_link = 0;      // the cluster's number for link 0 of the type's machine
    std::vector<int> ranks;  // by local rank
  };
  struct Rank {
    GpuId id;
    int node = 0;
    int local = 0;
    int first_port = 0;  // of those of its own host, in the type's machine
  };

  const Library& library;
  std::vector<std::shared_ptr<const NodeType>> types;
  std::vector<Node> nodes;
  std::vector<Rank> ranks;
  int compute_units = 0;  // of the smallest GPU

  // The rest follows from the above, by agree_on_channels().
  Situation situation;
  PathType worst_path = PathType::local;
  bool staged = false;
  bool nvswitch = true;
  bool spans_hosts = false;  // some node is a scale-up domain of several
  Bandwidth planned;         // of all rings, on the node where that is least
  ChannelCounts channels;
  // Channel c takes ring c of each node, modulo that node's count. So the routes repeat after this many channels.
  int ring_period = 1;

  int size() const { return static_cast<int>(ranks.size()); }
  int node_count() const { return static_cast<int>(nodes.size()); }
  const Node& node_of(int rank) const { return nodes[ranks[rank].node]; }
  const NodeType& type_of(const Node& node) const { return *types[node.type]; }
  const LibraryRules& rules() const { return library.rules; }
  const Variables& variables() const { return library.variables; }

  // What joins the GPUs of a node.
  std::string_view medium() const {
    if (spans_hosts) return "scale-up links";
    return staged ? "staged" : situation.fabric ? "fabric" : "pcie";
  }
};

// Each node counts its channels by the library's rules, and all take the least, which is no more than `most`.
void agree_on_channels(Communicator& communicator, const std::optional<ChannelCounts>& most = {});

}  // namespace ringcast
