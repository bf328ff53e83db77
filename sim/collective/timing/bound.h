// The least time in which any algorithm could run a collective over the links between these GPUs.
#pragma once

#include "sim/collective/algorithms/choice.h"
#include "sim/collective/timing/wires.h"

namespace ringcast {

// A GPU, a hive or a node, and the most that can flow into and out of it.
struct Cut {
  std::string name;
  std::vector<int> ranks;
  Bandwidth in, out;
};

// The cuts, in three partitions of the ranks: by GPU, by hive and by node.
std::vector<std::vector<Cut>> find_cuts(const Wires& wires);

struct Bound {
  Duration time;
  std::string cut;  // which sets it
};

// `switch_reduces` is for NVLS, where the network itself adds data up.
Bound lower_bound(const std::vector<std::vector<Cut>>& partitions, const Call& call, int ranks, bool switch_reduces);

}  // namespace ringcast
