// The hardware of one GPU, from the "gpu" section of its model. NVIDIA's SM, warp and shared memory go by AMD's names:
// compute unit, wave and LDS.
#pragma once

#include <map>
#include <string>

#include "sim/core/data_type.h"
#include "sim/core/units.h"
#include "sim/core/what_if.h"
#include "sim/device/model_file.h"

namespace ringcast {

// What one compute unit can hold at a time.
struct ComputeUnit {
  int wave_size = 0;
  int simds = 0;
  int most_waves = 0;
  int most_groups = 0;
  int largest_group = 0;  // threads
  int registers = 0;      // 32-bit, for each lane of a SIMD
  int register_step = 0;
  Bytes lds;
  Bytes largest_lds;  // of one work-group
  int lds_banks = 0;

  bool operator==(const ComputeUnit&) const = default;
};

struct Cache {
  Bytes size;  // zero where the GPU has no such level
  Bandwidth bandwidth;

  bool operator==(const Cache&) const = default;
};

struct Gpu {
  std::string arch;
  std::string vendor;
  std::string product;
  int compute_units = 0;
  double clock_hz = 0;  // peak
  Bandwidth hbm_bandwidth;
  Bytes memory;

  double sustained_clock_hz = 0;  // what the power limit allows in a dense GEMM
  double rated_share = 1;         // of the peak clock, at which the datasheet states its matrix rates
  double power_limit_w = 0;
  int dies = 1;  // each has its own share of L2
  ComputeUnit unit;
  Cache l2;
  Cache last_level;  // Infinity Cache
  Duration memory_latency;
  // FLOP a clock on one compute unit. A type that is absent has no such unit.
  std::map<DataType, double> vector_rate;
  std::map<DataType, double> matrix_rate;
  int pcie_generation = 4;     // for topologies that do not say
  bool is_linked = false;      // it comes almost only on boards with xGMI or NVLink between the GPUs
  bool pcie_p2p = true;        // its stock driver lets it reach another GPU over PCIe
  bool inherits_fits = false;  // from another product of its architecture
  bool changed = false;        // by a what-if, so no measurement describes it

  bool operator==(const Gpu&) const = default;
};

Gpu read_gpu(const ModelFile& model);

// Applies a what-if on one of the GPU's own properties, such as clock; fails on any other property.
void apply(const WhatIf& what_if, Gpu& gpu);

bool is_gpu_property(std::string_view property);
// Such as gpu.clock=1900MHz.
bool changes_every_gpu(const WhatIf& what_if);

// Stores each figure of `gpu` that differs from the "gpu" section of `document`, credited to `source`.
void write_gpu_changes(const Gpu& gpu, std::string_view source, Json& document);

// One of `parts` partitions, with its share of the compute units, caches, memory and their bandwidths.
Gpu partition_of(Gpu gpu, int parts);
// How many a mode such as "cpx" makes.
int partitions_named(const std::string& mode, const Gpu& gpu);

// FLOP a clock on one compute unit, on the faster of its matrix and vector units. Fails for a type the GPU lacks.
double flop_per_clock(const Gpu& gpu, DataType type);
bool computes_in(const Gpu& gpu, DataType type);

// FLOP/s of the whole GPU at its peak clock.
double peak_flop_rate(const Gpu& gpu, DataType type);
// The same as its datasheet states it.
double rated_flop_rate(const Gpu& gpu, DataType type);

}  // namespace ringcast
