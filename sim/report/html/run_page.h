// A scenario's run as a page. The steps that it shows in detail are predicted again.
#pragma once

#include "sim/scenario/run.h"

namespace ringcast {

// The ranking and its charts: a collective's links, or where the time of the best few steps goes.
std::string run_page(const ScenarioRun& run);

}  // namespace ringcast
