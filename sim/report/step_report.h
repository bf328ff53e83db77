// A scenario's run as a page, and a step as a timeline. Each predicts again the steps that it shows in detail.
#pragma once

#include "sim/core/trace_span.h"
#include "sim/predict/step.h"
#include "sim/scenario/run.h"

namespace ringcast {

// The ranking and its charts: a collective's links, or where the time of the best few steps goes.
std::string run_page(const ScenarioRun& run);

// Of the best point. Fails unless its workload is a step or a collective.
std::vector<TraceSpan> run_timeline(const ScenarioRun& run);

// A process for each team, with a track for each queue and one for the critical path.
std::vector<TraceSpan> step_timeline(const StepResult& result);

}  // namespace ringcast
