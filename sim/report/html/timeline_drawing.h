// A step's timeline, with a row for each stream of each rank group. Its size does not grow with the step's.
#pragma once

#include "sim/predict/step.h"
#include "sim/report/html/page.h"

namespace ringcast {

// A step holds repeated layers as single blocks. `repeats` is the prediction of those alone, and tells how much of
// them is communication.
void draw_timeline(const std::string& title, const StepResult& result, const StepResult& repeats, Page& page);

}  // namespace ringcast
