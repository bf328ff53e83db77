// The workloads "ops", "transformer" and "trace": one result, the whole step.
#pragma once

#include "sim/predict/step.h"
#include "sim/scenario/workload.h"

namespace ringcast {

// Their `request`.
using StepPredictor = std::function<StepResult(const System&)>;

Result step_row(const System& system, const StepResult& step);

}  // namespace ringcast
