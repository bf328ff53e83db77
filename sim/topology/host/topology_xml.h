// The topology XML that RCCL and NCCL dump, read as they read it.
#pragma once

#include <string>

#include "sim/topology/host/machine.h"

namespace ringcast {

// With `switched`, every xGMI link or NVLink that the dump lists leads to one switch, as in a scale-up domain.
enum class Wiring { as_dumped, switched };

// The rates that a dump does not give are left at zero. `topology` is a file, or a name in topologies/. What looks
// wrong in it is added to `warnings`.
Machine read_machine(const std::string& topology, Warnings& warnings, Wiring wiring = Wiring::as_dumped);

// The same for XML that was not read from the file `name`.
Machine machine_from_xml(std::string xml, const std::string& name, Warnings& warnings, Wiring wiring);

}  // namespace ringcast
