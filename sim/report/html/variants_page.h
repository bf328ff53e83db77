// The part of a scenario's page that sets its points side by side.
#pragma once

#include "sim/report/html/page.h"
#include "sim/scenario/run.h"

namespace ringcast {

// Bars for the best few points and the base of each ranking; and curves, where the results have several sizes.
void add_points_side_by_side(const ScenarioRun& run, Page& page);

// If the workload is a collective: the links' loads at the base, and at the best point if that is another.
void add_links_of_points(const ScenarioRun& run, Page& page);

}  // namespace ringcast
