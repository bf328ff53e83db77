// Kernels on one GPU: from their shapes, or from the counts in a profile.
#pragma once

#include <functional>

#include "sim/device/kernel_model.h"
#include "sim/device/profile_clock.h"
#include "sim/measure/kernels/kernel_shapes.h"
#include "sim/predict/system.h"

namespace ringcast {

// With what-ifs whose target must be gpu.
Gpu lone_gpu_with(const std::vector<std::string>& set, Gpu gpu);

struct KernelResult {
  KernelShape shape;
  KernelCost cost;
};

struct KernelPrediction {
  std::string model;
  Gpu gpu;  // after the what-ifs
  std::vector<KernelResult> results;
  Warnings warnings;
};

// `set` holds what-ifs on `gpu`.
KernelPrediction predict_kernels(const std::string& model, const std::vector<std::string>& set,
                                 std::vector<KernelShape> shapes);

// On the GPU of the first rank.
KernelPrediction predict_kernels(const System& system, std::vector<KernelShape> shapes);

// The same, for a caller that prices kernels one at a time and goes on after one fails.
std::function<KernelCost(const Kernel&)> kernel_predictor(const std::string& model,
                                                          const std::vector<std::string>& set);

struct ProfileResult {
  ProfiledKernel kernel;
  std::optional<Occupancy> occupancy;  // absent if the profile gives no launch geometry
  std::optional<KernelCost> cost;      // absent if it lacks the instruction or the byte counts
  std::optional<ProfiledClock> clock;  // as measured
};

struct ProfilePrediction {
  std::string model;
  Gpu gpu;
  std::vector<ProfileResult> results;  // most measured time first
  Warnings warnings;
};

// With an empty `model`, the shipped one for the profile's GPU, with the profile's number of compute units.
ProfilePrediction predict_profile(const std::vector<std::string>& paths, const std::string& model,
                                  const std::vector<std::string>& set);

}  // namespace ringcast
