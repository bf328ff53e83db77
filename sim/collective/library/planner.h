// Sets up communicators on a cluster, as the library would. Each type of node is planned once, for all of them.
#pragma once

#include "sim/collective/library/communicator.h"
#include "sim/topology/fabric/symmetry.h"

namespace ringcast {

class Planner {
 public:
  // Both must outlive it, and it its communicators.
  Planner(const Cluster& cluster, const Library& library) : cluster_(cluster), library_(library), domains_(cluster) {}

  // It has no more channels than `most`.
  Communicator communicator(const Placement& placement, const std::optional<ChannelCounts>& most = {});

 private:
  std::vector<std::vector<int>> place_ranks(const Placement& placement, Communicator& communicator) const;
  std::shared_ptr<const NodeType> node_type(int kind, const std::vector<int>& gpus, const Communicator& communicator);

  const Cluster& cluster_;
  const Library& library_;
  Domains domains_;
  std::map<std::tuple<int, std::vector<int>, TransportRules, bool>, std::shared_ptr<const NodeType>> types_;
};

}  // namespace ringcast
