// What a machine lacks against a reference. Bus ids and the order of devices differ between vendors' boards, so devices
// are paired by what they can do, and a machine that has more than the reference lacks nothing.
#pragma once

#include <string>
#include <vector>

#include "sim/topology/host/machine.h"

namespace ringcast {

// One sentence for each missing GPU, link or NIC, each narrower or slower slot, and each lost GPUDirect flag.
std::vector<std::string> shortfalls(const Machine& machine, const Machine& reference);

}  // namespace ringcast
