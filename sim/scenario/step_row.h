// A predicted step as a result: its figures as fields, and what explains them.
#pragma once

#include "sim/scenario/result.h"

namespace ringcast {

Result step_row(const System& system, const StepSummary& step);
Result untimed_row(const System& system, const TransformerFigures& figures);

}  // namespace ringcast
