// The "kernels" section of a model: fitted parameters for each family, and the evidence behind them. Whatever the
// section lacks takes datasheet defaults, so every model prices every kernel.
#pragma once

#include <map>
#include <set>

#include "sim/device/correction.h"
#include "sim/device/kernel_cost.h"
#include "sim/device/kernel_parameters.h"

namespace ringcast {

// A coarse region of kernels: sizes in steps of four, and choices such as transposes in steps of two. A kernel counts
// as measured if its cell is within one step of a measured cell.
using KernelCell = std::vector<int>;

inline constexpr std::int64_t kFewTokens = 256;

struct Evidence {
  std::int64_t rows = 0;       // zero for defaults
  std::optional<double> band;  // covers 90% of the cross-validated errors
  std::set<KernelCell> cells;
  std::optional<double> small_band;  // the same for GEMMs with m up to kFewTokens, which are harder
};

template <class Parameters>
struct Fit {
  Parameters parameters;
  Evidence evidence;
  Correction correction;  // GEMM only
};

struct StoredKernel {
  std::string name;
  KernelCounts counts;
  Duration time;  // as profiled, on the model's GPU
};

struct KernelModel {
  Gpu gpu;  // before any what-if

  GemmParameters datasheet_gemm;
  std::map<DataType, Fit<GemmParameters>> gemm;
  std::map<DataType, Fit<AttentionParameters>> attention;
  Fit<StreamingParameters> streaming;
  CacheState usual_cache = CacheState::cold;  // that of most streaming measurements
  Fit<TiledParameters> tiled;
  Fit<XgemmParameters> xgemm;
  Fit<CountParameters> counts;
  std::map<std::string, std::map<int, TuningParameters>> clblast;  // by kernel and precision
  std::vector<StoredKernel> named;
};

KernelModel read_kernel_model(const ModelFile& model);

// Writes `model` over `section`. A parameter that keeps its value keeps its source; the others get `source`.
void write_kernel_model(const KernelModel& model, std::string_view source, Json& section);

}  // namespace ringcast
