// Which activities of a graph may start, and when, as others end.
#pragma once

#include "sim/engine/activities.h"

namespace ringcast {

class Dependencies {
 public:
  explicit Dependencies(const ActivityGraph& graph);

  // An activity whose start is known, each once.
  std::optional<int> next_ready();
  void end(int activity, Duration time);
  bool all_ended() const { return ended_ == times.size(); }

  std::vector<Interval> times;

 private:
  std::vector<ActivityGraph::Edge> edges_;  // by the activity before
  std::vector<std::size_t> first_edge_;
  std::vector<int> waiting_, ready_;
  std::size_t ended_ = 0;
};

}  // namespace ringcast
