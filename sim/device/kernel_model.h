// The "kernels" section of a model: fitted parameters for each family, and the evidence behind them. Whatever the
// section lacks takes datasheet defaults, so every model prices every kernel.
#pragma once

#include <cmath>
#include <map>
#include <set>

#include "sim/device/correction.h"
#include "sim/device/kernel_cost.h"
#include "sim/device/kernel_kind.h"
#include "sim/device/kernel_parameters.h"

namespace ringcast {

// A coarse region of kernels: sizes in steps of four, and choices such as transposes in steps of two. A kernel counts
// as measured if its cell is within one step of a measured cell.
using KernelCell = std::vector<int>;

inline constexpr std::int64_t kFewTokens = 256;

inline constexpr double kUncheckedBand = 0.3;  // of a fit with too few rows to cross-validate

struct Evidence {
  std::int64_t rows = 0;       // zero for defaults
  std::optional<double> band;  // covers 90% of the cross-validated errors
  std::set<KernelCell> cells;
  std::optional<double> small_band;  // in its place, for GEMMs with m up to kFewTokens, which are harder
  bool inherited = false;            // the rows are of another GPU than the model now describes
};

template <class Parameters>
struct Fit {
  Parameters parameters;
  Evidence evidence;
  Correction correction;  // GEMM only
};

template <class Parameters>
using Fits = std::map<KernelKind, Fit<Parameters>>;

// The fit that suits `kind` best; null if none can stand in for it.
template <class Parameters>
const typename Fits<Parameters>::value_type* nearest_fit(const Gpu& gpu, const Fits<Parameters>& fits,
                                                         const KernelKind& kind) {
  const typename Fits<Parameters>::value_type* nearest = nullptr;
  double least = INFINITY;
  for (const auto& entry : fits) {
    if (entry.second.evidence.rows == 0 && entry.first != kind) continue;
    if (const double distance = distance_between(gpu, entry.first, kind); distance < least) {
      least = distance;
      nearest = &entry;
    }
  }
  return nearest;
}

inline constexpr std::pair<const char*, double KernelCounts::*> kStoredCounts[] = {
    {"vector_instructions", &KernelCounts::vector_instructions},
    {"transcendental_instructions", &KernelCounts::transcendental_instructions},
    {"matrix_instructions", &KernelCounts::matrix_instructions},
    {"scalar_instructions", &KernelCounts::scalar_instructions},
    {"lds_instructions", &KernelCounts::lds_instructions},
    {"memory_instructions", &KernelCounts::memory_instructions},
    {"vector_flops", &KernelCounts::vector_flops},
    {"l1_accesses", &KernelCounts::l1_accesses},
    {"l2_requests", &KernelCounts::l2_requests}};

struct StoredKernel {
  std::string name;
  KernelCounts counts;
  Duration time;  // as profiled, on the model's GPU
};

struct KernelModel {
  Gpu gpu;  // before any what-if

  GemmParameters datasheet_gemm;
  Fits<GemmParameters> gemm;
  Fits<AttentionParameters> attention;
  std::optional<AttentionLibrary> usual_library;  // that of most measurements of attention's forward pass
  Fits<ExpertParameters> experts;
  Fits<RowParameters> rows;
  Fit<StreamingParameters> streaming;
  CacheState usual_cache = CacheState::cold;  // that of most streaming measurements
  Fit<TiledParameters> tiled;
  Fit<XgemmParameters> xgemm;
  Fit<CountParameters> counts;
  std::map<std::string, std::map<int, TuningParameters>> clblast;  // by kernel and precision
  std::vector<StoredKernel> named;
};

KernelModel read_kernel_model(const ModelFile& model);

// The same, kept for the next call with a model of the same content: sweeps ask for one model at every point.
std::shared_ptr<const KernelModel> cached_kernel_model(const ModelFile& model);

// Marks every fit as that of another GPU, until it is fitted again.
void mark_inherited(KernelModel& model);

// Writes `model` over `section`. A parameter that keeps its value keeps its source; the others get `source`.
void write_kernel_model(const KernelModel& model, std::string_view source, Json& section);

}  // namespace ringcast
