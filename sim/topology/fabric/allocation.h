// Which of the fabric's hosts a job has, and in which order.
#pragma once

#include "sim/topology/fabric/network.h"

namespace ringcast {

struct AllocatedHost {
  int number = 0;  // in the fabric, where neighbours have near numbers
  std::string name;
};

struct Allocation {
  std::vector<AllocatedHost> hosts;  // in rank order
  int fabric_hosts = 0;
};

// `listed` is in rank order, unless `placement` ("packed", "random" or "random:SEED") picks `nodes` of them. If it is
// empty, the placement picks among all hosts.
Allocation allocate(const Network& network, const std::vector<std::string>& listed, int nodes,
                    const std::string& placement);

// The number in the name of a generated network's host, such as node5.
std::optional<int> generated_host_number(const std::string& name);

}  // namespace ringcast
