// SimGrid runs in the program ringcast-engine. A thread starts its own when it first needs one, and ends it when it
// ends itself. So the caller is never forked, and never loads SimGrid.
#pragma once

#include "sim/engine/activities.h"

namespace ringcast {

// A failure throws with what the helper said of it.
std::vector<Interval> replay_in_helper(ActivityGraph& graph, const ReplaySettings& settings);

}  // namespace ringcast
