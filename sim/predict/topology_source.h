// A machine from whatever the user gave as its topology.
#pragma once

#include "sim/topology/host/topology_xml.h"

namespace ringcast {

// A shipped name or a dump; or the text of nvidia-smi, rocm-smi, amd-smi or a debug log. Those name no GPU, so they
// need `model`, and a warning says what else was assumed.
Machine read_topology(const std::string& topology, const std::string& model, Warnings& warnings,
                      Wiring wiring = Wiring::as_dumped);

}  // namespace ringcast
