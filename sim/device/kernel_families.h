// The mechanisms of each kernel family, one a file, with explicit parameters so that calibration can vary them. They
// know nothing of corrections or trust: kernel_cost adds those.
#pragma once

#include <array>

#include "sim/device/kernel_model.h"

namespace ringcast {

// gemm.cpp
struct GemmTile {
  int m = 0, n = 0;
  int split = 1;  // work-groups that share one tile's sum
};
// A tuned library has a kernel for each tile and runs the fastest.
GemmTile best_gemm_tile(const Gpu& gpu, const GemmParameters& parameters, const Gemm& gemm);
Duration gemm_time(const Gpu& gpu, const GemmParameters& parameters, const Gemm& gemm, const GemmTile& tile);
KernelCost gemm_cost(const Gpu& gpu, const GemmParameters& parameters, const Gemm& gemm);

// gemm_features.cpp: what a correction may depend on. `cost` is gemm_cost on `gpu`.
const std::vector<std::string>& gemm_feature_names();
// For each, the range over which a new correction's questions fade from no to yes; absent if it may not ask.
const std::vector<std::optional<double>>& gemm_feature_widths();
std::vector<double> gemm_features(const Gpu& gpu, const Gemm& gemm, const KernelCost& cost);
// The factor on `cost`. Tables measure few tokens mostly in steps of 16, and the model's tiles are not the library's,
// so between those steps the corrected time runs straight.
double gemm_correction(const Gpu& gpu, const GemmParameters& parameters, const Correction& correction, const Gemm& gemm,
                       const KernelCost& cost);

// attention.cpp
KernelCost attention_cost(const Gpu& gpu, const AttentionParameters& parameters, const StreamingParameters& memory,
                          const Attention& attention);

// experts.cpp
KernelCost experts_cost(const Gpu& gpu, const ExpertParameters& parameters, const Experts& layer);

// rows.cpp: norm and softmax.
KernelCost rows_cost(const Gpu& gpu, const RowParameters& parameters, const StreamingParameters& memory,
                     const Streaming& stream, CacheState cache);

// streaming.cpp
struct MemoryPass {
  KernelDemand demand;  // names the level that takes most of the time
  Bytes hbm_bytes;
};
// One pass over `read` and `written` bytes of distinct data, through the cache levels.
MemoryPass memory_pass(const Gpu& gpu, const StreamingParameters& parameters, Bytes read, Bytes written,
                       CacheState cache);
KernelCost streaming_cost(const Gpu& gpu, const StreamingParameters& parameters, const Streaming& stream,
                          CacheState cache);

// clblast.cpp: `kernel` with every parameter that its routine needs: its own, then the model's, then general ones.
Clblast with_tuning(const KernelModel& model, Clblast kernel);
// The kernels that one GEMM call launches.
std::vector<Clblast> clblast_gemm_chain(const KernelModel& model, const Clblast& call);
bool is_xgemm(const Clblast& kernel);

// tiled.cpp and xgemm.cpp: `kernel` comes from with_tuning.
KernelCost tiled_cost(const Gpu& gpu, const TiledParameters& parameters, const StreamingParameters& memory,
                      const Clblast& kernel, CacheState cache);
KernelCost xgemm_cost(const Gpu& gpu, const XgemmParameters& parameters, const StreamingParameters& memory,
                      const Clblast& kernel);
// The passes over the LDS banks that one wave needs when lane (x, y) of a `width`-wide work-group touches the element
// at x * x_stride + y * y_stride.
int lds_passes(const ComputeUnit& unit, Bytes element, int width, int x_stride, int y_stride);

// counted.cpp
KernelCost counted_cost(const Gpu& gpu, const CountParameters& parameters, const KernelCounts& counts);
// Matrix instructions that no FLOP counter covers are taken as the narrowest type's 16-cycle instruction.
std::map<DataType, double> matrix_flops_of(const Gpu& gpu, const KernelCounts& counts);

// kernel_trust.cpp
KernelCell cell_of(const KernelModel& model, const Kernel& kernel);
// `what` names the fit, such as "bf16 GEMM". A `small` kernel has the evidence's small band.
Trust trust_in(const Gpu& gpu, const Evidence& evidence, const KernelCell& cell, std::string_view what,
               bool small = false);
// The same for a kernel of the kind `asked`, priced by the fit of the kind `fitted`. `family` is a noun, such as
// "GEMM".
Trust trust_in(const Gpu& gpu, const Evidence& evidence, const KernelCell& cell, const KernelKind& fitted,
               const KernelKind& asked, std::string_view family, bool small);
bool is_near_a_measurement(const Evidence& evidence, KernelCell cell);

// demands.cpp
Duration overlapped(std::span<const KernelDemand> demands, double exposure);
// Sets the time, the limit and the compute units of `cost` from its launch, demands and occupancy.
void settle(KernelCost& cost, double exposure);
// The time of `cycles` on a unit whose arithmetic is at work for `dense_cycles`, on average over the GPU. The busier
// the arithmetic, the further the power limit pulls the clock from its peak towards the sustained one.
Duration throttled(const Gpu& gpu, double cycles, double dense_cycles, double throttling);
// The work-groups that set the pace: an even share, plus `tail` of the wait for the last round.
double groups_in_turn(const Gpu& gpu, double groups, double tail);

}  // namespace ringcast
