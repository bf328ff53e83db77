// Which parts of a cluster are alike, so that work on one serves for the others. Nothing here changes an answer.
#pragma once

#include "sim/topology/fabric/router.h"

namespace ringcast {

// The scale-up domains, which the libraries plan as they would one node. Without any, each node is a domain.
class Domains {
 public:
  explicit Domains(const Cluster& cluster);

  int of(int node) const { return domain_of_[node]; }
  int first_node(int domain) const { return first_node_[domain]; }
  // A GPU's number in the machine of its domain.
  int gpu_in_domain(GpuId id) const { return first_gpu_[id.node] + id.gpu; }
  int first_port(int node) const { return first_port_[node]; }

  // Domains of one kind are the same in every way.
  int kind(int domain) const { return kind_of_[domain]; }
  // The first kind that the library cannot tell from this one: they differ at most by rates that it does not see.
  int planned_as(int kind) const { return planned_as_[kind]; }
  // The kind's nodes as one machine, whose links are in the cluster's order.
  const Machine& machine(int kind) const { return machines_[kind]; }

 private:
  std::vector<int> domain_of_;               // by node
  std::vector<int> first_node_;              // by domain
  std::vector<int> first_gpu_, first_port_;  // by node
  std::vector<int> kind_of_;                 // by domain
  std::vector<int> planned_as_;
  std::vector<Machine> machines_;
};

// A node, as far as the paths to and from it are concerned.
struct Endpoint {
  std::vector<int> leaves;  // of its ports; none if all endpoints are in one domain
  int kind = 0;             // equal for nodes that are the same within
  int domain = 0;
};

struct AlikeEndpoints {
  int example = 0;
  int count = 0;
};

// Endpoints that see the same network, over the same uplinks.
struct EndpointSet {
  std::vector<int> members;
  std::vector<AlikeEndpoints>
      others;  // those outside the first member's domain, by kind and by the way to and from them
};

std::vector<EndpointSet> interchangeable_endpoints(const Router& router, const std::vector<Endpoint>& endpoints);

}  // namespace ringcast
