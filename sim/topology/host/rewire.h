// What-ifs that change what is joined to what, as on a composable machine. The library sees them all.
#pragma once

#include "sim/topology/host/machine.h"

namespace ringcast {

// Puts a GPU, a NIC or a switch, with all that is below it, under another switch or CPU. Its link keeps its lanes, and
// runs no faster than the fastest that its new parent has.
void move_device(Machine& machine, int device, int parent);

// Joins two GPUs, or a GPU and the NVSwitch, by `count` xGMI links or NVLinks in all; or two PCIe switches by a cable.
void set_link_count(Machine& machine, int from, int to, int count);

}  // namespace ringcast
