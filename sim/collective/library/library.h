// The library that runs the collectives: its version, its rules for these GPUs, and the variables that the user set.
#pragma once

#include "sim/collective/library/rules.h"
#include "sim/collective/library/variables.h"

namespace ringcast {

struct Library {
  // `family` is a model's "tuning".
  Library(LibraryVersion version, const std::string& family, Variables variables);
  // The same version and variables, for the GPU of `model`.
  Library(const Library& other, const CollectiveModel& model);

  std::string name() const { return version.name(); }

  // Drops NCCL_IB_HCA if it changes nothing, and with a warning if it leaves a machine no port.
  void check_port_filter(std::span<const Machine> machines, Warnings& warnings);

  // `situation` needs only its counts of nodes and ranks, its CPU and `pcie_p2p`.
  TransportRules transport_rules(const Situation& situation) const;

  LibraryVersion version;
  const LibraryRules& rules;
  Variables variables;
  bool over_sockets = false;          // so it uses one port, and stages all data
  std::vector<std::string> withheld;  // algorithms that the model never runs
};

// Gives a machine the rates that the library assumes for the links whose rates its dump does not give.
void assume_rates(Machine& machine, const LibraryRules& rules);

}  // namespace ringcast
