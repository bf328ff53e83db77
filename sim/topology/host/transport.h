// How data really travels within a node: directly where the library allows it, and otherwise through host memory.
#pragma once

#include <optional>
#include <vector>

#include "sim/topology/host/paths.h"

namespace ringcast {

// The network ports that the library may use, by name or by the start of it. Without names, all.
struct PortFilter {
  bool excludes = false;
  bool exact = false;
  std::vector<std::string> names;

  bool allows(const Port& port) const;
  auto operator<=>(const PortFilter&) const = default;
};

struct TransportRules {
  PathType p2p_level = PathType::sys;  // the worst path that is used directly
  PathType gdr_level = PathType::pxb;
  bool gdr_read = true;  // a NIC may read a GPU's memory, as well as write it
  bool shm = true;
  bool pxn = false;
  bool nvb = false;                   // a third GPU may forward between two that have no link
  bool pairs_nics_by_bus_id = false;  // in a guest that shows no PCIe switches
  bool one_port = false;              // the first of the fastest
  PortFilter ports;

  auto operator<=>(const TransportRules&) const = default;
};

struct Leg {
  Path path;
  bool staged = false;                    // copied through host memory
  bool network = false;                   // between two GPUs of one node, yet through their NICs
  std::optional<int> host_memory;         // the link of the memory that stages it
  std::size_t gpu_reads_from = SIZE_MAX;  // the path's links from this one on carry a GPU's reads of that memory
};

// Indexed by position in the `gpus` given, and by port. Legs to and from a port include the port's own link.
struct Transports {
  std::vector<std::vector<Leg>> peer;     // [from][to]
  std::vector<std::vector<Leg>> send;     // [gpu][port]
  std::vector<std::vector<Leg>> receive;  // [gpu][port]
  std::vector<std::vector<int>> nearest;  // [gpu]: the ports that serve it best
};

// Only `gpus` take part, so only they can relay.
Transports find_transports(const Machine& machine, const std::vector<int>& gpus, const TransportRules& rules);

// Orders ways to the network, best first: one PCIe switch is as good as several.
inline PathType nic_distance(const Leg& leg) { return std::max(leg.path.type, PathType::pxb); }

}  // namespace ringcast
