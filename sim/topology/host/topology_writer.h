// A machine as topology XML, which read_machine() reads back as the same machine.
#pragma once

#include <string>

#include "sim/topology/host/machine.h"

namespace ringcast {

// It holds only what ringcast reads of a dump. GPU links and network ports that are down are left out.
std::string topology_xml(const Machine& machine);

}  // namespace ringcast
