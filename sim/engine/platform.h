// A graph's resources as SimGrid can hold them: few links, and routes that list a link once for each unit of weight.
#pragma once

#include "sim/engine/activities.h"

namespace ringcast {

struct Platform {
  struct Link {
    double capacity = 0;
    double scale = 1;  // its units in one of the resource's
  };
  std::vector<Link> links;
  std::vector<std::vector<int>> routes;           // by track; each starts with a private link that caps its rate
  std::vector<std::optional<int>> reserved_link;  // by resource, for those that reservations name
};

// Of resources with the same users in the same proportions, only the tightest is kept.
Platform build_platform(const ActivityGraph& graph);

}  // namespace ringcast
