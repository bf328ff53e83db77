// The cluster's graph, for the code that walks it. An edge holds the number of its link.
#pragma once

#include <boost/graph/compressed_sparse_row_graph.hpp>

namespace ringcast {

struct ClusterGraph
    : boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, int, boost::no_property, int, int> {
  using compressed_sparse_row_graph::compressed_sparse_row_graph;
};

}  // namespace ringcast
