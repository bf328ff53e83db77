// When the activities of a graph run. SimGrid shares whatever they compete for; if they compete for nothing, their
// times are added up without it.
#pragma once

#include <string_view>

#include "sim/engine/activities.h"

namespace ringcast {

enum class Engine { sum, simgrid };

constexpr std::string_view name_of(Engine engine) { return engine == Engine::sum ? "sum" : "simgrid"; }

struct Replay {
  std::vector<Interval> times;  // by activity
  Engine engine = Engine::sum;  // that gave them

  Duration end() const;
};

// The graph must have no cycle. The same graph always gives the same digits. With `least` set to simgrid, SimGrid runs
// even if it has nothing to share.
Replay replay(ActivityGraph graph, Engine least = Engine::sum);

}  // namespace ringcast
