// The network as the cluster's graph holds it. Under adaptive routing, switches that the job cannot tell apart are
// one vertex, and all the cables between two vertices one link, so a regular fabric is as small as a tree. Under ECMP
// every switch is a vertex and every cable a link. Branches that lead to no host of the job are left out.
#pragma once

#include "sim/topology/fabric/cabling.h"

namespace ringcast {

struct Bundle {
  int lower = 0, upper = 0;  // vertices
  Bandwidth rate;            // each way
  int trunks = 1;
  int port = 0;  // of the lower switch, if it is one cable under ECMP
};

struct Bundles {
  std::vector<std::vector<int>> members;  // by vertex: its switches
  std::vector<int> vertex_of;             // by switch; only for those that are kept
  std::vector<Bundle> bundles;
};

Bundles bundle_cables(const Cabling& cabling, Routing routing);

}  // namespace ringcast
