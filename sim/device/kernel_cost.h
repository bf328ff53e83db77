// What a kernel costs on a GPU, and why. Each family works out how long every resource would take alone; the kernel
// takes the longest of these, part of the others, and its launch.
#pragma once

#include <string>
#include <vector>

#include "sim/core/kernel.h"
#include "sim/core/trust.h"
#include "sim/device/occupancy.h"

namespace ringcast {

struct KernelModel;

enum class KernelLimit { launch, latency, dispatch, matrix, vector, scalar, lds, l1, l2, last_level, memory };
std::string_view name_of(KernelLimit limit);

struct KernelDemand {
  KernelLimit resource = KernelLimit::launch;
  Duration time;
};

struct KernelCost {
  Duration time;    // launch included
  Duration launch;  // the part that does not grow with the work
  double flops = 0;
  double matrix_flops = 0;  // the part of a profiled kernel's that its matrix instructions do
  Bytes bytes;              // each input read once and each output written once
  Bytes hbm_bytes;          // what reaches memory, after the caches
  int compute_units = 0;
  double clock_hz = 0;  // that the power limit allows this kernel
  KernelLimit limit = KernelLimit::launch;
  std::optional<ClockState> clock;    // that the time holds for; absent if the measurements state none
  std::vector<KernelDemand> demands;  // longest first
  Occupancy occupancy;
  std::string layout;       // in words, such as "128 x 256 tiles"
  TuningParameters tuning;  // those that a CLBlast kernel ran with
  double correction = 1;    // the fitted factor that `time` includes
  Trust trust;

  // The kernels of a chain, in order; otherwise empty.
  std::vector<Kernel> step_kernels;
  std::vector<KernelCost> steps;
};

// `gpu` is the model's own or a changed copy: fewer compute units or less bandwidth prices a kernel that shares the
// GPU. Fails on a data type that the GPU lacks and on a launch that it cannot run.
KernelCost kernel_cost(const Gpu& gpu, const KernelModel& model, const Kernel& kernel);

}  // namespace ringcast
