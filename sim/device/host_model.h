// A host, by the generation of its CPUs: facts/hosts/.
#pragma once

#include "sim/core/cpu.h"
#include "sim/device/collective_costs.h"

namespace ringcast {

struct HostModel {
  std::string name;
  std::vector<int> sockets;  // by the count of NUMA domains, from 1; empty if each domain is a socket
  CostValues values;         // of every parameter whose home is the host
};

// The one whose "match" fits the CPU, or else the default.
HostModel host_model_for(const CpuId& cpu);

}  // namespace ringcast
