// A cluster's links as a page shows them: how busy each is, and what a what-if or a fault has made of it.
#pragma once

#include "sim/predict/limit.h"
#include "sim/report/html/page.h"

namespace ringcast {

// Darker with the load, so that it reads in grey too. An idle link is pale grey.
std::string load_colour(double load);
std::string load_percent(double load);

// "32.0 GB/s (50%)", "down" or "new: 64.0 GB/s"; empty if the rates are equal. A network's are in Gb/s.
std::string rate_change(Bandwidth was, Bandwidth is, bool in_network);
// Of all its cables together, against their nominal rate.
std::string rate_change(const Trunk& trunk);
// A row for each set of trunks from one switch that have changed alike, under the header of LoadedCluster::changes.
Table changed_trunks(const Fabric& fabric);

struct LoadedCluster {
  const Cluster& cluster;
  const Blueprint& unedited;  // without the what-ifs
  std::vector<double> loads;  // by link of the cluster

  // `link` is one of the node's machine. Its load is that of the busier direction.
  double load(int node, int link) const;
  // As rate_change, or "moved".
  std::string change(int node, int link) const;
  bool has_changes(int node) const;
  // A link that has changed is dashed.
  std::string look(int node, int link) const;
  std::string tip(int node, int link) const;

  // Every link that has changed, of the nodes and of the network.
  Table changes() const;
};

}  // namespace ringcast
