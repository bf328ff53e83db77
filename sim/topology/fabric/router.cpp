#include "sim/topology/fabric/router.h"

#include <boost/range/iterator_range_core.hpp>

#include "sim/topology/fabric/cluster_graph.h"

namespace ringcast {

// From the top switch down, so that the way above a switch is known before those below it are reached.
Router::Router(const Cluster& cluster) : cluster_(cluster), uplinks_(cluster.switch_count()) {
  const auto& graph = static_cast<const ClusterGraph::compressed_sparse_row_graph&>(cluster.graph());
  const int first = cluster.first_switch();
  for (int vertex = first + cluster.switch_count() - 1; vertex >= first; --vertex) {
    for (const auto down : boost::make_iterator_range(boost::out_edges(vertex, graph))) {
      const int below = boost::target(down, graph);
      if (below < first || below > vertex) continue;
      std::vector<Uplink>& way = uplinks_[below - first] = uplinks_[vertex - first];
      way.insert(way.begin(), {graph[boost::edge(below, vertex, graph).first], graph[down], vertex - first});
    }
  }
}

}  // namespace ringcast
