// Which kernel measurements can calibrate a model. The others are left out, and counted by cause.
#pragma once

#include "sim/device/kernel_model.h"
#include "sim/measure/measurements.h"

namespace ringcast {

struct UsableRows {
  std::vector<KernelTiming> timings;
  std::vector<ProfiledKernel> profiles;  // each has a time, and instruction and byte counts
};

// Fails if nothing is usable, unless `may_be_empty`.
UsableRows usable_rows(const Measurements& measurements, const KernelModel& model, bool may_be_empty,
                       Warnings& warnings);

}  // namespace ringcast
