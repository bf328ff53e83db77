// What tuning tables, CLBlast's database and counter profiles say about kernels.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/kernel.h"
#include "sim/measure/kernels/measured_on.h"

namespace ringcast {

struct KernelTiming {
  Kernel kernel;
  Duration time;
  MeasuredOn gpu;
  Place place;
  bool includes_launch = true;  // false for a steady rate within one long kernel
};

// One device's row of CLBlast's database. A diff does not show every level: those are empty.
struct ClblastEntry {
  std::string kernel;  // "padtranspose"
  int precision = 0;   // 16, 32, 64, 3232 or 6464; -1 matches any
  std::string vendor, device_type, arch, device;
  TuningParameters parameters;
};

struct KernelLaunch {
  double groups = 0;
  int group_size = 0;  // threads
  int registers = 0;   // vector and accumulator registers of a thread
  Bytes lds;
};

// The work of one dispatch, summed over the GPU. No time or cycle count belongs here: predictions see only this.
struct KernelCounts {
  KernelLaunch launch;
  bool has_instructions = false;
  bool has_bytes = false;
  double vector_instructions = 0;  // without the matrix instructions
  double transcendental_instructions = 0;
  double matrix_instructions = 0;
  double scalar_instructions = 0;
  double lds_instructions = 0;
  double memory_instructions = 0;
  double vector_flops = 0;
  std::map<DataType, double> matrix_flops;
  double l1_accesses = 0;
  double l2_requests = 0;
  Bytes read;  // past L2
  Bytes written;
};

// The dispatches of one kernel with one launch geometry.
struct ProfiledKernel {
  std::string name;
  int dispatches = 0;
  KernelCounts counts;
  std::optional<Duration> time;
  std::optional<double> cycles;  // summed over the dies if `cycles_summed`
  bool cycles_summed = false;
  std::optional<double> lds_cycles;  // summed over the compute units
  MeasuredOn gpu;
  std::optional<Bandwidth> stated_hbm_bandwidth;
  std::optional<int> stated_dies;
  Place place;
};

}  // namespace ringcast
