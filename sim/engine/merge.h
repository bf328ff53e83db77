// Leaves a graph only the resources that can make a difference, since an activity's cost in SimGrid grows with the
// square of its resources.
#pragma once

#include "sim/engine/activities.h"

namespace ringcast {

// Lowers each track's top rate to what it gets alone. Then drops a resource if it can never be full, or if another is
// always at least as full. A route lists each of the others at most once.
void merge_resources(ActivityGraph& graph);

}  // namespace ringcast
