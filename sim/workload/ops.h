// The `ops` workload: kernels and collectives as the user lists them.
#pragma once

#include "sim/workload/step.h"

namespace ringcast {

// `kinds` has a number for each rank. Ranks can share a rank group only if theirs are equal.
Step read_ops(const JsonView& workload, const std::vector<int>& kinds);

}  // namespace ringcast
