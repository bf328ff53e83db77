// A graph of activities on SimGrid.
#pragma once

#include "sim/engine/activities.h"
#include "sim/engine/helper/simgrid.h"

namespace ringcast {

// The graph's resources must have been merged.
std::vector<Interval> replay_shared(const ActivityGraph& graph, const ReplaySettings& settings, SimGrid& simgrid);

}  // namespace ringcast
