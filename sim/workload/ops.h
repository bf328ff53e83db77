// The `ops` workload: kernels and collectives as the user lists them.
#pragma once

#include "sim/workload/step.h"

namespace ringcast {

// Numbers for each rank, which are equal for ranks whose GPUs are the same, and for those that are also placed alike.
struct RankKinds {
  std::vector<int> by_hardware, by_place;
};

// Ranks share a rank group only if they are of one kind. Their places count if some collective treats ranks unequally.
Step read_ops(const JsonView& workload, const RankKinds& kinds);

}  // namespace ringcast
