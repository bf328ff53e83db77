// What limits a collective.
#pragma once

#include "sim/predict/collective_plan.h"
#include "sim/predict/collectives.h"

namespace ringcast {

// Sets the result's links and limit from the streams; its times must be set.
void find_limits(const Wires& wires, const std::vector<Stream>& streams, bool all_links, CollectiveResult& result);

}  // namespace ringcast
