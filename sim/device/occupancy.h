// How many work-groups of a launch fit on a compute unit at once, and so how many rounds the launch takes.
#pragma once

#include <string_view>

#include "sim/device/gpu.h"
#include "sim/measure/kernels/kernel_measurements.h"

namespace ringcast {

struct Occupancy {
  KernelLaunch launch;
  int groups_per_unit = 0;  // zero if even one does not fit
  int waves_per_unit = 0;
  double share = 0;             // of the most waves that a unit holds
  std::string_view limited_by;  // "waves", "registers", "LDS" or "work-group slots"
  double rounds = 0;
  double busiest_unit = 0;  // the work-groups that the busiest unit runs in all
  int busy_units = 0;
};

Occupancy occupancy_of(const Gpu& gpu, const KernelLaunch& launch);

// As occupancy_of, and fails with the cause if the GPU cannot run such a work-group.
Occupancy checked_occupancy(const Gpu& gpu, const KernelLaunch& launch);

}  // namespace ringcast
