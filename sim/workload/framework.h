// The software that runs a step: what it fuses, what it overlaps, and what it costs. From facts/frameworks/.
#pragma once

#include <string>

#include "sim/core/units.h"

namespace ringcast {

struct Framework {
  std::string name;
  bool fuses_gated_activation = false;    // SwiGLU is one pass over memory, forward and backward
  bool overlaps_tensor_backward = false;  // a tensor group's collectives run beside the gradients' GEMMs
  // How much longer its passes over memory take than tuned ones: many are strided, or walk lists of tensors.
  double eager_slowdown = 0;
  Duration host_time_per_kernel;
};

Framework load_framework(const std::string& name);
Framework default_framework();

}  // namespace ringcast
