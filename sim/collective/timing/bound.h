// The least time in which any algorithm could run a collective over the links between these GPUs.
#pragma once

#include "sim/collective/algorithms/call.h"
#include "sim/collective/timing/hop_costs.h"

namespace ringcast {

// A GPU, its hive, or its node.
struct Enclosure {
  enum class Kind { gpu, hive, node };
  Kind kind = Kind::gpu;
  GpuId first;
};

// The most that can flow into and out of some ranks.
struct Cut {
  Enclosure around;
  std::vector<int> ranks;
  Bandwidth in, out;
};

// The cuts, in three partitions of the ranks: by GPU, by hive and by node.
std::vector<std::vector<Cut>> find_cuts(const HopCosts& costs);

struct Bound {
  enum class Way { in, out, out_on_average };
  Duration time;
  Enclosure cut;  // which sets it
  Way way = Way::in;
  Bandwidth rate;
  int cuts = 1;  // in its partition
};

// `switch_reduces` is for NVLS, where the network itself adds data up.
Bound lower_bound(const std::vector<std::vector<Cut>>& partitions, const Call& call, int ranks, bool switch_reduces);

}  // namespace ringcast
