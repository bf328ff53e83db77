// The system to be predicted, built from the user's description of it.
#pragma once

#include "sim/collective/library/planner.h"
#include "sim/collective/timing/msccl.h"
#include "sim/core/rank_list.h"
#include "sim/predict/node_model.h"
#include "sim/topology/fabric/edit.h"

namespace ringcast {

// What an answer may be held against: the system without its last few what-ifs.
struct WhatIfs {
  // All go if they point one way, and otherwise only the last, which is the one that a sweep varies.
  std::size_t kept = 0;
  HardwareChange change;  // by those that go
};

// Communicators point into it, so it stays where it was built. One thread uses it at a time.
class System {
 public:
  explicit System(const SystemOptions& options);
  System(const System&) = delete;
  System& operator=(const System&) = delete;

  // The library's set-up for some of the ranks, or for all of them.
  Communicator communicator(const std::vector<int>& members) const;
  Communicator communicator() const { return communicator_on(ranks); }

  Hardware hardware() const { return {cluster, router, costs, link_shares, only_hashing.value_or(0)}; }
  // The hardware of a rank, with the what-ifs applied.
  const Gpu& gpu(int rank) const { return cluster.gpu(ranks[rank]).hardware; }
  int type_of(int rank) const { return cluster.machine(ranks[rank].node).type; }

  // For each rank, the first one whose kernels take the same time.
  std::vector<int> first_alike_ranks() const;

  // "mi300x-8, 2 nodes, 16 x gfx942, non-blocking network"
  std::string description() const;

  SystemOptions options;
  Warnings warnings;
  std::vector<NodeModel> node_types;   // that of `options.topology` first
  std::vector<CollectiveCosts> costs;  // by node type
  WhatIfs what_ifs;
  Cluster cluster;
  Router router;
  Launch launch = Launch::process_per_gpu;
  Placement ranks;
  const ModelFile& model;  // of the oldest GPU among the ranks
  Library library;         // as it plans for that one
  std::vector<MscclProgram> programs;
  // Beside other jobs: what they leave of each link, and under ECMP the one hashing for which that holds.
  std::vector<double> link_shares;
  std::optional<int> only_hashing;

 private:
  struct Parts;
  System(SystemOptions options, Parts parts);

  // For the communicators whose oldest GPU is of one node type.
  struct Planning {
    Planning(const System& system, const NodeModel& oldest);

    Library library;
    Planner planner;
    std::optional<Planner> repaired_planner;
  };

  const NodeModel& oldest_among(const Placement& placement) const;
  Communicator communicator_on(const Placement& placement) const;

  std::optional<Cluster> repaired_;  // where links are down, the cluster with them up
  mutable std::map<const NodeModel*, Planning> planning_;
};

}  // namespace ringcast
