// Tunes the calls of one step or trace, by the time of the whole step.
#pragma once

#include "sim/compare/tune/tune.h"
#include "sim/scenario/workload.h"

namespace ringcast {

// Sets the results, the rules and the step's times, and returns the ranks of one group of each shape.
std::vector<std::vector<int>> tune_workload(const System& system, const StepPredictor& predict, double tolerance,
                                            Tuning& tuning);

}  // namespace ringcast
