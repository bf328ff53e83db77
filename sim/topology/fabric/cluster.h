// The whole cluster as one graph: the devices of every node, the GPU switches that nodes share, and the network's
// switches. Links are numbered node after node, each node's as in its machine, and then come the network's:
// for each bundle, the way up and the way down.
#pragma once

#include <memory>

#include "sim/topology/fabric/bundles.h"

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
  const std::string& node_name(int node) const { return blueprint_.hosts[node].name; }
  const Cabling& cabling() const { return cabling_; }

  // The network's switches are the last vertices.
  int first_switch() const { return first_switch_; }
  int switch_count() const { return static_cast<int>(bundles_.members.size()); }
  // The switches that one of them stands for, and their name.
  const std::vector<int>& members(int network_vertex) const { return bundles_.members[network_vertex]; }
  std::string switch_name(int network_vertex) const;
  int first_uplink() const { return link_count() - 2 * static_cast<int>(bundles_.bundles.size()); }
  const Bundle& bundle_of(int uplink) const { return bundles_.bundles[(uplink - first_uplink()) / 2]; }

  // "node5/nic0 out", "leaf3 up", "leaf3:40 down from spine1"; without the node in a cluster of one. The first word is
  // a what-if's target.
  std::string link_name(int link) const;

 private:
  void add_nodes();

  Blueprint blueprint_;
  Cabling cabling_;
  Bundles bundles_;
  std::vector<ClusterLink> links_;
  std::vector<int> first_link_;  // by node
  int first_switch_ = 0;
  std::shared_ptr<const ClusterGraph> graph_;
};

}  // namespace ringcast
