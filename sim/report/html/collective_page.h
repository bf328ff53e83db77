// Predicted collectives and their machines as pages, and the parts of those pages that others share.
#pragma once

#include "sim/predict/collectives.h"
#include "sim/report/html/page.h"

namespace ringcast {

struct TimedSeries {
  std::string name;
  std::vector<CollectiveResult> results;  // a band in their trust is drawn
  Series::Style style = Series::Style::line;
};

// Two charts: bus bandwidth and time, by size.
void add_collective_curves(const std::vector<TimedSeries>& series, Page& page);

// A section that draws the system, its links coloured by their load at the request's largest size. `name` tells
// it from others on the page.
void add_link_loads(const System& system, CollectiveRequest request, Page& page, const std::string& name = "");

void add_warnings(const Warnings& warnings, Page& page);

std::string collective_page(const System& system, const CollectiveRequest& request,
                            const CollectivePrediction& prediction);

// The machine of `options` under the load of a large all-reduce, or bare if it cannot be predicted; then `summary`.
std::string topology_page(const Machine& machine, const SystemOptions& options, const std::string& summary,
                          const Warnings& warnings);

}  // namespace ringcast
