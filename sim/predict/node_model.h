// The facts that apply to one type of node: its GPU, its host and its network.
#pragma once

#include "sim/collective/library/rules.h"
#include "sim/predict/system_options.h"
#include "sim/topology/host/transport.h"

namespace ringcast {

struct NodeModel {
  GpuIds gpu;
  ModelFile file;
  Gpu hardware;  // before any what-if
  CollectiveModel collectives;
  std::string host, transport;
  CollectiveCosts costs;  // the host's and the network's, and over them the model's
};

// The kind of the GPUs in use, which must be one.
GpuIds gpu_in_use(const Machine& machine, const SystemOptions& options);

// With an empty `model`, that of the GPUs in use.
NodeModel find_node_model(const Machine& machine, const std::string& model, const SystemOptions& options,
                          Warnings& warnings);

// Gives the machine what its dump lacks: its GPUs' hardware, and the rates of xGMI, NVLink and the link between CPUs,
// both real and as the library assumes them.
void equip(Machine& machine, const NodeModel& model, const LibraryVersion& library);

// For a dump by itself, whose GPU may have no model: gives it the rates that the newest version of its library assumes,
// and returns that version's rules for a job on `gpus`.
TransportRules plan_without_model(Machine& machine, const std::vector<int>& gpus,
                                  const std::vector<std::string>& variables, Warnings& warnings);

}  // namespace ringcast
