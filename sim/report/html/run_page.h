// A scenario's run as a page. The points whose links or timelines it draws are predicted again.
#pragma once

#include "sim/scenario/run.h"

namespace ringcast {

// The answer, the rankings and their charts, and then each point by itself.
std::string run_page(const ScenarioRun& run);

}  // namespace ringcast
