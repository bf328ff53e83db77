// The topology XML that RCCL and NCCL dump, read as they read it.
#pragma once

#include <string>

#include "sim/topology/host/machine.h"

namespace ringcast {

// `topology` is a file, or a name in topologies/. What looks wrong in it is added to `warnings`.
Machine read_machine(const std::string& topology, Warnings& warnings);

}  // namespace ringcast
