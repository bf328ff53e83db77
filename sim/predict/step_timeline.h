// When the operations of a step happen.
#pragma once

#include "sim/core/trace_span.h"
#include "sim/predict/step.h"

namespace ringcast {

// A process for each rank group, with a track for each queue and one for the critical path.
std::vector<TraceSpan> step_timeline(const StepResult& result);

}  // namespace ringcast
