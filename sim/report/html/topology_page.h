// One machine as a page: what looks wrong, its links under a large all-reduce, its devices and its paths.
#pragma once

#include "sim/predict/node_model.h"

namespace ringcast {

// `machine` is that of `options`, with its what-ifs. If it cannot be predicted, it is drawn without a load.
std::string topology_page(const Machine& machine, const TopologyFacts& facts, const SystemOptions& options,
                          const Warnings& warnings);

}  // namespace ringcast
