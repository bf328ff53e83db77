// A blueprint's network with all its cables: generated, read, or added to Slurm's switches by the settings.
#pragma once

#include "sim/topology/fabric/blueprint.h"

namespace ringcast {

struct Cabling {
  Fabric fabric;
  std::vector<int> leaf_of;              // for every port of the job, node after node
  std::vector<int> downlinks;            // by switch: the cables of all hosts
  std::vector<Bandwidth> downlink_rate;  // by switch: theirs together
  int rails = 1;
};

// As it was built, before any what-if on the network.
Cabling designed_cabling(const Blueprint& blueprint);

// What there is to buy. A generated switch that nothing plugs into does not count.
struct FabricCounts {
  int hosts = 0;
  std::vector<int> switches;  // by tier
  int host_cables = 0, switch_cables = 0;
  int widest_switch = 0;  // the most ports in use on one

  int all_switches() const;
};
FabricCounts count_parts(const Cabling& cabling, const Blueprint& blueprint);

}  // namespace ringcast
