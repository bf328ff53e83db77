// An InfiniBand file knows each host's adapters and their rates, which the topology of one node cannot.
#pragma once

#include "sim/topology/fabric/blueprint.h"

namespace ringcast {

// Matches each node's ports with its host's adapters. A port that has none is down, and none is faster than its cable.
// Returns whether some host lacks an adapter that others of its type have.
bool plug_in_adapters(Blueprint& blueprint, Warnings& warnings);

}  // namespace ringcast
