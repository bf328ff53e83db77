// One node's PCIe tree and hives, with their links coloured by load and the changed ones labelled.
#pragma once

#include "sim/report/html/loaded_cluster.h"

namespace ringcast {

// `of_node` ends each title.
void draw_node(const LoadedCluster& loaded, int node, const std::string& of_node, Page& page);

}  // namespace ringcast
