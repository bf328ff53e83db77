#include "sim/engine/dependencies.h"

#include <algorithm>
#include <numeric>

namespace ringcast {

Dependencies::Dependencies(const ActivityGraph& graph)
    : times(graph.activities.size()),
      edges_(graph.edges.size()),
      first_edge_(times.size() + 1),
      waiting_(times.size()) {
  for (const ActivityGraph::Edge& edge : graph.edges) {
    ++waiting_[edge.after];
    ++first_edge_[edge.before];
  }
  std::partial_sum(first_edge_.begin(), first_edge_.end(), first_edge_.begin());
  for (std::size_t i = edges_.size(); i-- > 0;) edges_[--first_edge_[graph.edges[i].before]] = graph.edges[i];
  for (std::size_t activity = waiting_.size(); activity-- > 0;) {
    if (waiting_[activity] == 0) ready_.push_back(activity);
  }
}

std::optional<int> Dependencies::next_ready() {
  if (ready_.empty()) return std::nullopt;
  const int activity = ready_.back();
  ready_.pop_back();
  return activity;
}

void Dependencies::end(int activity, Duration time) {
  times[activity].end = time;
  ++ended_;
  for (std::size_t i = first_edge_[activity]; i < first_edge_[activity + 1]; ++i) {
    const ActivityGraph::Edge& edge = edges_[i];
    times[edge.after].start = std::max(times[edge.after].start, time + edge.lag);
    if (--waiting_[edge.after] == 0) ready_.push_back(edge.after);
  }
}

}  // namespace ringcast
