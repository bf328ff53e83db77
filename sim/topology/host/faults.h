// What looks wrong in a machine.
#pragma once

#include "sim/topology/host/machine.h"

namespace ringcast {

// Fails if some GPU cannot reach the others.
void require_connected(const Machine& machine);

// Warns of narrow or slow PCIe links, one-sided or missing xGMI links and NVLinks, and NICs faster than their slots.
void find_faults(const Machine& machine, Warnings& warnings);

}  // namespace ringcast
