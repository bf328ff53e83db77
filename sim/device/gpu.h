// The hardware of one GPU, from the "gpu" section of its model.
#pragma once

#include <string>

#include "sim/core/units.h"
#include "sim/core/what_if.h"
#include "sim/device/model_file.h"

namespace ringcast {

struct Gpu {
  std::string arch;
  std::string product;
  int compute_units = 0;
  double clock_hz = 0;  // peak
  Bandwidth hbm_bandwidth;
  Bytes memory;
};

Gpu read_gpu(const ModelFile& model);

// Applies a what-if on one of the GPU's own properties, such as clock; fails on any other property.
void apply(const WhatIf& what_if, Gpu& gpu);

}  // namespace ringcast
