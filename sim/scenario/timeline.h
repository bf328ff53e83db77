// The timeline of a run's best point, which is predicted again for it.
#pragma once

#include "sim/core/trace_span.h"
#include "sim/scenario/run.h"

namespace ringcast {

// Fails unless its workload is a step or a collective.
std::vector<TraceSpan> run_timeline(const ScenarioRun& run);

}  // namespace ringcast
