// The orders in which channels visit the GPUs of one node.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/topology/host/transport.h"

namespace ringcast {

// The GPUs of one node that take part in a collective, and the ways between them. Nodes that are alike share one.
struct Site {
  const Machine* machine = nullptr;
  std::vector<int> gpus;
  Transports transports;
};

struct Ports {
  int in = 0;
  int out = 0;
};

struct Ring {
  std::vector<int> order;      // positions in the site's `gpus`
  std::optional<Ports> ports;  // with several nodes, where the ring enters and leaves this one
};

// Rings that each carry the same share; one may appear more than once.
struct RingSet {
  std::vector<Ring> rings;
  Bandwidth planned;  // of all of them, at the library's planning rates
};

// The rings over `members` that together carry the most.
RingSet search_rings(const Site& site, const std::vector<int>& members, bool through_network);

struct GraphDump {
  RingSet rings;
  RingSet chains;  // the tree's order within a node; the rings if the dump has none
};

// The graphs of NCCL_GRAPH_DUMP_FILE, which must be for the GPUs of `site`.
GraphDump read_graph_dump(const std::string& path, const Site& site, bool through_network);

}  // namespace ringcast
