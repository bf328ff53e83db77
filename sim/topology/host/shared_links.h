// Links that a dump lists apart, and that are one physical link.
#pragma once

#include "sim/topology/host/machine.h"

namespace ringcast {

// The partitions of a GPU share its PCIe slot and its link to each other GPU.
void share_partition_links(Machine& machine);
// Partitions of one GPU reach each other at the rate of their memory. Their hardware must be set.
void set_package_rates(Machine& machine);

struct HostRates {
  std::vector<int> sockets;  // for 1, 2, ... NUMA domains; the last holds for more. If empty, each domain is one
  Bandwidth between_sockets, memory_of_a_socket;
};
// The NUMA domains of a socket have no link between them, and share its memory and its link to each other socket.
void set_host_rates(Machine& machine, const HostRates& rates);

// The link of kind `host_memory` of a CPU.
int memory_of_cpu(const Machine& machine, int cpu);
// The number that the system gives a CPU's NUMA domain.
int numa_domain_of(const Device& cpu);

}  // namespace ringcast
