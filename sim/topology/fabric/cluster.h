// The whole cluster as one graph: the devices of every node, the GPU switches that nodes share, and the network's
// switches. Links are numbered node after node, each node's as in its machine, and then come the network's.
#pragma once

#include <memory>

#include "sim/topology/fabric/blueprint.h"

namespace ringcast {

// One GPU of a cluster.
struct GpuId {
  int node = 0;
  int gpu = 0;

  auto operator<=>(const GpuId&) const = default;
};

// The GPU of each rank.
using Placement = std::vector<GpuId>;

struct ClusterLink {
  int from = 0;  // vertices
  int to = 0;
  LinkKind kind = LinkKind::pcie;
  std::optional<int> node;  // none for an uplink
  Bandwidth rate;           // the datasheet's, less any fault
};

struct ClusterGraph;

class Cluster {
 public:
  explicit Cluster(Blueprint blueprint);

  const Blueprint& blueprint() const { return blueprint_; }
  const ClusterGraph& graph() const { return *graph_; }
  const std::vector<ClusterLink>& links() const { return links_; }

  int nodes() const { return blueprint_.nodes(); }
  const Machine& machine(int node) const { return blueprint_.machine(node); }
  const MachineGpu& gpu(GpuId id) const { return machine(id.node).gpus[id.gpu]; }
  // The cluster's number for a link of a node's machine.
  int link(int node, int local) const { return first_link_[node] + local; }
  int link_count() const { return static_cast<int>(links_.size()); }
  int rails() const { return rails_; }

  // The network's switches are the last vertices.
  int first_switch() const { return first_switch_; }
  int switch_count() const { return static_cast<int>(switch_names_.size()); }

  // "node5/nic0 out", "leaf3 up"; without the node in a cluster of one.
  std::string link_name(int link) const;

 private:
  void add_nodes(const Fabric& fabric);

  Blueprint blueprint_;
  std::vector<ClusterLink> links_;
  std::vector<int> first_link_;  // by node
  std::vector<std::string> switch_names_;
  int first_switch_ = 0;
  int rails_ = 1;
  std::shared_ptr<const ClusterGraph> graph_;
};

}  // namespace ringcast
