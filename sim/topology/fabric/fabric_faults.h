// What looks wrong in a fabric, by comparing each part with most of its like.
#pragma once

#include "sim/topology/fabric/cabling.h"

namespace ringcast {

// Warns of parts that nothing joins, missing uplinks, slow or narrow links, hosts that lack an adapter or are off their
// rails, and generated switches that need more ports than they have.
void find_fabric_faults(const Cabling& cabling, const Blueprint& blueprint, Warnings& warnings);

// How many rails the hosts of an InfiniBand file are cabled on: 1 unless most leaves take one adapter number only.
int count_rails(const FabricFile& file);

}  // namespace ringcast
