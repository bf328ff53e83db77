// A cluster drawn with its links coloured by load: one node's PCIe tree and hives, and a grid of every node's ports.
#pragma once

#include "sim/predict/collectives.h"
#include "sim/report/html/page.h"

namespace ringcast {

// `uses` is busiest first; the node drawn is that of its first link within a node. Links that it lacks are idle.
void draw_cluster(const Cluster& cluster, const std::vector<LinkUse>& uses, Page& page);

}  // namespace ringcast
