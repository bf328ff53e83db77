// The system to be predicted: as the user describes it, and as built from that description.
#pragma once

#include <string>
#include <vector>

#include "sim/collective/library/communicator.h"
#include "sim/collective/timing/msccl.h"
#include "sim/core/rank_list.h"

namespace ringcast {

// The options of the command line, and the keys of a scenario's "system", as typed. Empty means the default.
struct SystemOptions {
  std::string topology;
  std::string nodes;
  std::string gpus;   // on each node: a count, or a list such as 0,2,5 or 4-7
  std::string ranks;  // the ranks that take part, numbered node by node: a list such as 0,8,16-23
  std::string network;
  std::string model;
  std::string launch;
  std::string library;
  std::string graph;  // a graph dump
  std::string tuner;  // a tuner CSV
  std::vector<std::string> msccl;
  std::vector<std::string> env;  // NAME=VALUE
  std::vector<std::string> set;  // what-ifs

  bool operator==(const SystemOptions&) const = default;
};

// Communicators point into it, so it stays where it was built.
class System {
 public:
  explicit System(const SystemOptions& options);
  System(const System&) = delete;
  System& operator=(const System&) = delete;

  // The library's set-up for some of the ranks, or for all of them.
  Communicator communicator(const std::vector<int>& members) const;
  Communicator communicator() const { return {cluster, library, tuning, ranks}; }

  // The hardware of a rank, with the what-ifs applied.
  const Gpu& gpu(int rank) const { return cluster.machine(ranks[rank].node).gpus[ranks[rank].gpu].hardware; }

  // "mi300x-8, 2 nodes x 8 gfx942, non-blocking network"
  std::string description() const;

  SystemOptions options;
  Warnings warnings;
  Cluster cluster;
  ModelFile model;
  CollectiveModel collectives;
  const Tuning& tuning;
  Library library;
  Launch launch = Launch::process_per_gpu;
  std::vector<GpuId> ranks;
  std::vector<MscclProgram> programs;
};

// The GPUs that `--gpus` selects: all if it is empty, the first few if it is a count, and otherwise those listed.
std::vector<int> select_gpus(const Machine& machine, const std::string& gpus);

}  // namespace ringcast
