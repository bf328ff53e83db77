// What Slurm's formats have in common: switches or blocks, each over a list of nodes or of switches.
#pragma once

#include "sim/topology/fabric/files/fabric_file.h"

namespace ringcast {

struct SlurmSwitch {
  Place place;
  std::string name;
  std::string nodes, children;  // as host lists
};

// Refuses what Slurm refuses: a name used twice, a child that is not defined, and a cycle.
FabricFile slurm_tree(const std::vector<SlurmSwitch>& switches, std::string format);

// The blocks become the leaves of one spine.
FabricFile slurm_blocks(const std::vector<SlurmSwitch>& blocks, std::string format);

}  // namespace ringcast
