// The constants by which RCCL and NCCL estimate a collective in order to choose how to run it. They steer the choice
// and are not physical: nothing here enters a predicted time.
#pragma once

#include <string>
#include <vector>

#include "sim/device/collective_model.h"

namespace ringcast {

struct AlgorithmTuning {
  ByProtocol<double> base_us, fabric_us, pcie_us, network_us;
  // Indexed by 1, 2, and more nodes: the share of the graph's bandwidth, and its cap in GB/s (0 for none).
  std::array<ByProtocol<double>, 3> ratio, cap, cap_per_channel;
  // By floor(log2(size / 64)); the last entry holds for larger sizes. For trees, and for RCCL's rings across nodes.
  ByProtocol<const std::vector<double>*> correction;
};

// Where RCCL replaces the protocol across nodes: LL up to one size, then LL128 within a range. Sizes are those of the
// whole buffer for all-reduce, and per rank otherwise.
struct ProtocolRange {
  Collective collective = Collective::all_reduce;
  double ll_most = 0, ll128_least = 0, ll128_most = 0;
  double factor_beyond_two_nodes = 1;
};

struct Tuning {
  std::string name;
  Bandwidth channel_speed;
  int threads = 256;
  int pxn_from_ranks = 0;
  bool mi300_rules = false;
  bool ll128 = false;
  double nvls_efficiency = 0;  // 0 without NVLS
  AlgorithmTuning ring, tree;
  std::vector<ProtocolRange> ranges;
  Bytes reduce_scatter_ll_most;  // per rank, on one node
  Bytes direct_all_gather_most;  // on one node
};

// rccl, gfx942, gfx950, volta, ampere, hopper or blackwell.
const Tuning& find_tuning(const std::string& name);

}  // namespace ringcast
