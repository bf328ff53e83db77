// A predicted step as a result: its figures as fields, and the lines that explain them.
#pragma once

#include "sim/predict/step.h"
#include "sim/scenario/result.h"

namespace ringcast {

Result step_row(const System& system, const StepResult& step);

}  // namespace ringcast
