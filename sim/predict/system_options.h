// The system to be predicted, as the user describes it.
#pragma once

#include "sim/topology/host/machine.h"

namespace ringcast {

// The options of the command line, and the keys of a scenario's "system", as typed. Empty means the default.
struct SystemOptions {
  std::string topology;
  std::string nodes;
  std::vector<std::string> node_types;  // NODES=TOPOLOGY[,model=MODEL], for nodes that differ from `topology`
  std::string scale_up;
  std::string gpus;   // on each node: a count, or a list such as 0,2,5 or 4-7
  std::string ranks;  // the ranks that take part, numbered node by node: a list such as 0,8,16-23
  std::string network;
  std::string transport;
  std::string model;
  std::string launch;
  std::string library;
  std::string graph;  // a graph dump
  std::string tuner;  // a tuner CSV
  std::vector<std::string> msccl;
  std::vector<std::string> env;  // NAME=VALUE
  std::vector<std::string> set;  // what-ifs
  std::string env_file;          // an rccl.conf or nccl.conf, whose settings give way to `env`
  std::string hosts;             // a Slurm host list or a host file, in rank order
  std::string placement;         // packed, random or random:SEED

  bool operator==(const SystemOptions&) const = default;
};

struct NodeTypeOption {
  std::string nodes, topology, model;

  std::string text() const { return nodes + "=" + topology + (model.empty() ? "" : ",model=" + model); }
};

NodeTypeOption parse_node_type(const std::string& text);

// Every value that may name a file to be read. An output must not replace one.
std::vector<std::string> input_files(const SystemOptions& options);

// The GPUs that `--gpus` selects: all if it is empty, the first few if it is a count, and otherwise those listed.
std::vector<int> select_gpus(const Machine& machine, const std::string& gpus);

}  // namespace ringcast
