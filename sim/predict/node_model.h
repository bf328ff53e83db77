// The facts that apply to one type of node: its GPU, its host and its network.
#pragma once

#include "sim/collective/library/variables.h"
#include "sim/device/host_model.h"
#include "sim/device/network_model.h"
#include "sim/predict/system_options.h"
#include "sim/topology/host/transport.h"

namespace ringcast {

struct NodeModel {
  GpuIds gpu;
  ModelFile file;
  Gpu hardware;  // before any what-if
  CollectiveModel collectives;
  HostModel host;
  NetworkModel network;
  CostValues values;  // the host's and the network's, and over them the model's
  CollectiveCosts costs;
  std::vector<CostShift> doubts;

  // Its model is a shipped one of another architecture.
  bool is_borrowed() const;
};

// The kind of the GPUs in use, which must be one.
GpuIds gpu_in_use(const Machine& machine, const SystemOptions& options);

// The name of the GPU's product or architecture; for one without a model, that of its nearest relative.
std::string shipped_model_for(const Machine& machine, const GpuIds& gpu);

// With an empty `model`, that of the GPUs in use. Its network and its costs are left for find_costs().
NodeModel find_node_model(const Machine& machine, const std::string& model, const SystemOptions& options,
                          Warnings& warnings);
// `transport` is the user's, and may be empty.
void find_costs(NodeModel& node, const Machine& machine, const std::string& transport, const Variables& variables,
                Warnings& warnings);

// Fails unless the library runs on the model's GPU.
void require_library(const Machine& machine, const NodeModel& model, const LibraryVersion& library);

// Gives the machine what its dump lacks: its GPUs' hardware, and the rates of xGMI, NVLink, host memory and the link
// between CPUs, both real and as the library assumes them.
void equip(Machine& machine, const NodeModel& model, const LibraryVersion& library);

struct TopologyFacts {
  std::string model, product, host;
  TransportRules rules;
};
// For a dump by itself: gives it the rates that the newest version of its library assumes, and returns that version's
// rules for a job on `gpus`. `model` may be empty.
TopologyFacts plan_dump(Machine& machine, const std::vector<int>& gpus, const std::string& model,
                        const std::vector<std::string>& variables, Warnings& warnings);

}  // namespace ringcast
