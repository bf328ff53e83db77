// What-ifs on a cluster. Slowing one device or link, or one node, is a fault: the library does not see it and keeps its
// rings. Any other change is new hardware, and the library plans anew.
#pragma once

#include "sim/core/what_if.h"
#include "sim/topology/fabric/cluster.h"

namespace ringcast {

void apply(const WhatIf& what_if, Cluster& cluster);

}  // namespace ringcast
