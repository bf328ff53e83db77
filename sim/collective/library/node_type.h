// The GPUs of one node that take part in a collective, the ways between them, and the orders in which channels visit
// them. To the library, a scale-up domain is one node.
#pragma once

#include "sim/topology/host/transport.h"

namespace ringcast {

struct Ports {
  int in = 0;
  int out = 0;
};

// The part of a ring that is within one node.
struct LocalRing {
  std::vector<int> order;      // of local ranks
  std::optional<Ports> ports;  // with several nodes, where the ring enters and leaves this one
  bool alternates = false;     // every second node runs it backwards
};

// Rings that each carry the same share; one may appear more than once.
struct RingSet {
  std::vector<LocalRing> rings;
  Bandwidth planned;  // of all of them, at the library's planning rates

  int size() const { return static_cast<int>(rings.size()); }
  const LocalRing& of_channel(int channel) const { return rings[channel % rings.size()]; }
};

// Nodes that the library cannot tell apart share one.
struct NodeType {
  const Machine* machine = nullptr;
  std::vector<int> gpus;  // by local rank
  Transports transports;
  RingSet rings;
  RingSet chains;  // the tree's order within the node

  PathType worst_path = PathType::local;  // between neighbours of a ring
  bool staged = false;                    // some such neighbours go through host memory
  bool gdr = true;                        // every ring reaches its NICs directly
  bool near_nics = true;                  // and without passing a CPU's PCIe root
  bool full_mesh = true;                  // every pair has a link of its own
  bool nvswitch = true;                   // every GPU is on a switch

  int size() const { return static_cast<int>(gpus.size()); }
};

// The rings over the local ranks `members` that together carry the most.
RingSet search_rings(const NodeType& type, const std::vector<int>& members, bool through_network);

// Takes the rings and chains from NCCL_GRAPH_DUMP_FILE, which must be for the type's GPUs.
void read_graph_dump(const std::string& path, bool through_network, NodeType& type);

}  // namespace ringcast
