// The parameters that calibration fits, family by family. The values here serve a GPU that nobody has measured. They
// are efficiencies and cycle counts, so they still hold when a what-if changes the hardware.
#pragma once

#include <span>

namespace ringcast {

// In every family, `exposure` is how badly resources overlap: at 0 the kernel takes the longest demand, and at 1 the
// root of the sum of their squares.

struct GemmParameters {
  double launch_us = 3;
  double efficiency = 0.92;       // of the arithmetic units, with their operands at hand
  double throttling = 1;          // 1 if a dense GEMM runs at just the GPU's sustained clock
  double operand_rate = 600;      // bytes a clock that a unit feeds from LDS, beside its arithmetic
  double fill_rate = 48;          // bytes a clock that a unit loads from L2
  double store_rate = 48;         // bytes a clock that a unit writes
  double step_cycles = 200;       // for a work-group to go 128 bytes along k, however small its tile
  double step_growth = 0.5;       // further cycles for each row and column of the tile
  double start_cycles = 1500;     // until its first operands arrive, which other work-groups can hide
  double group_cycles = 500;      // to start and end a work-group
  double tail = 0.7;              // how much of a part-filled last round is paid for
  double split_us = 2;            // to add up the parts of a split sum
  double read_efficiency = 0.85;  // of memory bandwidth
  double write_efficiency = 0.85;
  double cached = 0;         // the share of the operands found in the largest cache, if they fit it
  double l2_efficiency = 2;  // above 1, since neighbouring work-groups share loads
  double exposure = 0.4;
  double largest_tile = 256;  // the longest edge that the library has a kernel for
  double uneven_tiles = 1;    // 0 if it has only powers of two
  double smallest_tile = 16;
  double most_splits = 16;   // of the sum
  double lookahead = 1;      // steps along k whose loads the library's kernels keep in flight together
  double late_stores = 0;    // the share of the writes to memory that nothing overlaps, as they end a work-group
  double narrow_cycles = 0;  // for each of the short loads that misaligned rows need
};

struct AttentionParameters {
  double launch_us = 5;
  double efficiency = 0.85;
  double throttling = 1;
  double score_operations = 6;  // vector operations on each score that the matrix work does not hide
  double key_cycles = 12;       // for a lone work-group to pass one key with a head of 128 bytes
  double group_cycles = 2000;
  double tail = 0.7;
  double backward_efficiency = 0.85;  // relative to forward
  double exposure = 0.3;
  double tile = 128;             // the queries that a work-group holds, or going backward the keys
  double paired = 0;             // 1 if under a causal mask it takes a short walk and a long one, to even them out
  double imbalance = 0;          // otherwise, the share of the longest walk that ends after all the others
  double query_passes = 0;       // over memory, beside the main kernel, in arrays as large as the queries
  double shared_key_passes = 0;  // more of them, where heads share their keys
  double wide_efficiency = 1;    // relative, of heads past 128 elements, which run short of registers
  double memory_efficiency = 1;  // relative to a streaming kernel
  double decode_tile = 16;
  double decode_groups = 4;  // for each compute unit, at which decoding stops splitting the keys
};

struct ExpertParameters {
  double launch_us = 12;  // of the whole chain of kernels
  double efficiency = 0.7;
  double throttling = 1;
  double operand_rate = 150;  // bytes a clock that a unit takes in, beside its arithmetic
  double step_cycles = 200;   // for a work-group to go 128 bytes along its weights
  double group_cycles = 1000;
  double read_efficiency = 0.75;
  double sum_efficiency = 0.4;  // of memory bandwidth, as the experts' results are added up
  double exposure = 0.5;
};

// Norm and softmax. A row belongs to a work-group, or if it is a short one of a softmax, to a wave.
struct RowParameters {
  double launch_us = 2;
  double efficiency = 0.8;   // relative to a streaming kernel
  double row_cycles = 1500;  // in the life of a row, whatever its length
  double long_cycles = 0.5;  // that each element of a long row adds
  double short_cycles = 1;   // and of a short one
  double long_rows = 4;      // that a compute unit works on at a time
  double short_rows = 8;
  double in_series = 0.3;  // the share of the shorter of the two demands that the longer does not hide
};

struct StreamingParameters {
  double launch_us = 2;
  double ramp_us = 0.5;  // until enough loads are in flight to fill the memory pipeline
  double read_efficiency = 0.85;
  double write_efficiency = 0.85;
  double turnaround = 0.02;  // the loss when reads and writes alternate evenly
  double unit_rate = 32;     // bytes a clock that one compute unit keeps moving
  double l2_efficiency = 0.9;
  double l2_full = 0.6;  // the footprint, as a share of the cache, at which it starts to miss
  double l2_fade = 0.7;  // and the further share over which its hits fade out
  double last_level_efficiency = 0.9;
  double last_level_full = 0.9;
  double last_level_fade = 0.4;
  double reduction_us = 2;      // to combine the partial results
  double row_efficiency = 0.8;  // of norm and softmax, where they have no fit of their own
};

// CLBlast's copies and transposes, and xaxpy.
struct TiledParameters {
  double launch_us = 2.5;
  double memory_efficiency = 0.92;  // relative to a streaming kernel
  double segment_bytes = 6;         // what each separate run of addresses costs memory, beyond its length
  double dispatch_cycles = 80;      // for a compute unit to take a new work-group
  double latencies = 2;             // memory latencies in the life of a work-group
  double element_cycles = 40;       // that each element of a thread adds to that life
  double setup_instructions = 40;   // of each thread
  double instructions = 10;         // for each element
  double lds_cycles = 1;            // for each pass over the banks
  double line_cycles = 1;           // in L1, for each cache line that a wave touches
  double exposure = 0.8;
  double memory_overlap = 0;  // at 1 memory, which serves every wave at once, hides behind the rest or hides it
};

// CLBlast's xgemm and xgemm_direct, which use only the vector units.
struct XgemmParameters {
  double launch_us = 4;
  double efficiency = 0.8;
  double load_rate = 100;    // bytes a clock from LDS into registers; half that from L1
  double step_cycles = 250;  // the wait for each step's loads
  double exposure = 0.7;
};

// A kernel known only by its counters.
struct CountParameters {
  double launch_us = 2;
  double matrix_efficiency = 0.9;
  double throttling = 1;
  double vector_efficiency = 0.95;
  double vector_power = 0.3;  // that a busy vector unit draws, relative to a busy matrix unit
  double lds_cycles = 4;      // for each instruction
  double l1_cycles = 1;       // for each access
  double address_cycles = 4;  // for each memory instruction
  double l2_efficiency = 1;
  double read_efficiency = 0.88;
  double write_efficiency = 0.8;
  double wave_cycles = 16;  // for a compute unit to start a wave
  double wave_bytes = 768;  // of reads that a wave with few registers keeps in flight
  double latencies = 1;     // memory latencies in the life of a work-group
  double exposure = 0.3;
};

template <class Parameters>
struct ParameterSpec {
  const char* name;
  const char* unit;
  double Parameters::*member;
  double least, most;
  bool of_hardware = false;  // so that every data type of a GPU shares it
};

// The name that each parameter is stored under, and the bounds that physics sets on it.
std::span<const ParameterSpec<GemmParameters>> specs_of(const GemmParameters&);
std::span<const ParameterSpec<AttentionParameters>> specs_of(const AttentionParameters&);
std::span<const ParameterSpec<ExpertParameters>> specs_of(const ExpertParameters&);
std::span<const ParameterSpec<RowParameters>> specs_of(const RowParameters&);
std::span<const ParameterSpec<StreamingParameters>> specs_of(const StreamingParameters&);
std::span<const ParameterSpec<TiledParameters>> specs_of(const TiledParameters&);
std::span<const ParameterSpec<XgemmParameters>> specs_of(const XgemmParameters&);
std::span<const ParameterSpec<CountParameters>> specs_of(const CountParameters&);

}  // namespace ringcast
