// The part of a scenario's page that shows where the time of a step goes.
#pragma once

#include "sim/report/html/page.h"
#include "sim/scenario/workload.h"

namespace ringcast {

// Without rows. Each is to be a time_use_row.
Bars time_use_bars(std::string title);
Bars::Row time_use_row(std::string name, const TimeUse& use);

// The step is predicted again for it.
void add_step_timeline(const System& system, const StepPredictor& predict, Page& page);

// Its ranks, its critical path, its collectives and its kernels.
void add_step_totals(const StepExplanation& explanation, Page& page);

}  // namespace ringcast
