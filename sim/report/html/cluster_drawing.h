// A cluster drawn with its links coloured by load: a grid of every node's ports, and some nodes in full.
#pragma once

#include "sim/predict/limit.h"
#include "sim/report/html/page.h"

namespace ringcast {

// `uses` is busiest first, and links that it lacks are idle. `unedited` is the cluster without its what-ifs. The
// busiest node is drawn in full, and if nothing has changed there, so is the first where something has.
void draw_cluster(const Cluster& cluster, const Blueprint& unedited, const std::vector<LinkUse>& uses, Page& page);

}  // namespace ringcast
