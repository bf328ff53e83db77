// What CLBlast's files take for granted: its precision codes, and each kernel's parameters in their stored order.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sim/core/kernel.h"

namespace ringcast {

struct ClblastKernelNames {
  std::string kernel;
  // Each with a value that runs on any GPU, for a model that has no entry. These are ours, not CLBlast's.
  std::vector<std::pair<std::string, int>> parameters;
};

// For "XgemmDirect", "xgemm_direct" or the tuner's "xgemm_direct_1"; null for a kernel that we do not price.
const ClblastKernelNames* find_clblast_kernel(std::string_view name);

// The database kernel that holds the routine's parameters.
const ClblastKernelNames& clblast_kernel_of(Clblast::Routine routine);

// Both fail on a type that CLBlast lacks.
int clblast_precision(DataType type);
DataType clblast_data_type(int precision);

}  // namespace ringcast
