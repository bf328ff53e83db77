// The part of a scenario's page that sets its points side by side.
#pragma once

#include <set>

#include "sim/report/html/page.h"
#include "sim/scenario/ranking.h"

namespace ringcast {

// Charts of those points of the group that are in `drawn`: curves where the results have several sizes, and bars.
void add_points_side_by_side(const ScenarioRun& run, const RankedGroup& group, const std::set<std::size_t>& drawn,
                             Page& page);

}  // namespace ringcast
