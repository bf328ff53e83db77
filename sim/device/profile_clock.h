// What a profile's timestamps and cycle counters show, and whether its description of the GPU can be believed. These
// explain and calibrate; no prediction from counts uses them.
#pragma once

#include <optional>

#include "sim/device/gpu.h"
#include "sim/measure/kernels/kernel_measurements.h"

namespace ringcast {

struct ProfiledClock {
  double hz = 0;
  double matrix_use = 0;  // the share of those cycles that the counted matrix work needs
  double lds_use = 0;     // zero if not collected
};

// Absent without cycles or time, and for short kernels, whose cycle counter also covers the profiler's own work.
std::optional<ProfiledClock> profiled_clock(const Gpu& gpu, const ProfiledKernel& kernel);

// Warns where the profile's system description contradicts the GPU's architecture.
void check_stated_system(const Gpu& gpu, const ProfiledKernel& kernel, Warnings& warnings);

// Whether a file's description, as far as it goes, fits `gpu`.
bool is_same_gpu(const MeasuredOn& measured, const Gpu& gpu);

}  // namespace ringcast
