#include "sim/device/kernel_cost.h"

#include <cmath>

#include "sim/core/text.h"
#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

// The fitted type that runs most like `type`: itself, or else the nearest in rate and size.
template <class Parameters>
std::optional<DataType> nearest_fitted(const Gpu& gpu, const std::map<DataType, Fit<Parameters>>& fits, DataType type) {
  if (fits.contains(type)) return type;
  std::optional<DataType> nearest;
  double least = INFINITY;
  for (const auto& [fitted, fit] : fits) {
    if (!computes_in(gpu, fitted) || fit.evidence.rows == 0) continue;
    const double distance = std::abs(std::log(flop_per_clock(gpu, fitted) / flop_per_clock(gpu, type))) +
                            std::abs(std::log(size_of(fitted) / size_of(type)));
    if (distance < least) std::tie(nearest, least) = std::pair(fitted, distance);
  }
  return nearest;
}

Trust borrowed_trust(DataType fitted, DataType asked, std::string_view family) {
  return {Basis::extrapolated,
          {},
          fmt::format("no {} {} was measured, so this uses the {} fit", name_of(asked), family, name_of(fitted))};
}

void multiply_time(KernelCost& cost, double factor) {
  cost.correction = factor;
  cost.time = cost.time * factor;
  cost.launch = cost.launch * factor;
}

// Tuning tables repeat one call, so its operands may stay in the last-level cache, where a real model's would not.
// Unless the caller says that they are warm, a change of memory bandwidth therefore applies to those reads too.
KernelCost gemm_cost_in_use(const Gpu& gpu, const KernelModel& model, const GemmParameters& parameters,
                            const Gemm& gemm) {
  if (gemm.cache || gpu.hbm_bandwidth == model.gpu.hbm_bandwidth) return gemm_cost(gpu, parameters, gemm);
  Gpu scaled = gpu;
  scaled.last_level.bandwidth = gpu.last_level.bandwidth * (gpu.hbm_bandwidth / model.gpu.hbm_bandwidth);
  return gemm_cost(scaled, parameters, gemm);
}

bool cache_matters(const Gpu& gpu, const GemmParameters& parameters, Gemm gemm, const KernelCost& cost) {
  gemm.cache.reset();
  return std::abs(gemm_cost(gpu, parameters, gemm).time / cost.time - 1) > 0.02;
}

KernelCost cost_for(const Gpu& gpu, const KernelModel& model, const Gemm& gemm) {
  const auto fitted = nearest_fitted(gpu, model.gemm, gemm.dtype);
  const Fit<GemmParameters> datasheet{model.datasheet_gemm};
  const Fit<GemmParameters>& fit = fitted ? model.gemm.at(*fitted) : datasheet;
  const DataType type = fitted.value_or(gemm.dtype);
  KernelCost cost = gemm_cost_in_use(gpu, model, fit.parameters, gemm);
  cost.trust = type == gemm.dtype
                   ? trust_in(gpu, fit.evidence, cell_of(model, gemm), fmt::format("{} GEMM", name_of(type)))
                   : borrowed_trust(type, gemm.dtype, "GEMM");
  if (cost.trust.basis != Basis::calibrated && !is_aligned(gemm))
    cost.trust.reason += "; its rows are no multiple of 16 bytes, which can make a library several times slower";
  if (cost.trust.band && fit.evidence.small_band && gemm.m <= kFewTokens) cost.trust.band = fit.evidence.small_band;
  const bool measured_warm = fit.parameters.cached > 0.5;
  if (cost.trust.basis == Basis::calibrated && gemm.cache && (gemm.cache == CacheState::warm) != measured_warm &&
      cache_matters(gpu, fit.parameters, gemm, cost)) {
    cost.trust = {Basis::extrapolated, {}, cost.trust.reason + (measured_warm ? ", on warm data" : ", on cold data")};
  }
  if (!gemm.cache && measured_warm) cost.layout += ", warm cache as measured";
  const bool runs_alike =
      size_of(type) == size_of(gemm.dtype) && flop_per_clock(gpu, type) == flop_per_clock(gpu, gemm.dtype);
  if (fit.correction.empty() || !runs_alike) return cost;

  // The factor is that of the measured hardware, so a what-if acts through the mechanisms alone.
  const auto features =
      gemm_features(model.gpu, gemm, gpu == model.gpu ? cost : gemm_cost(model.gpu, fit.parameters, gemm));
  const Duration at_peak =
      std::max(seconds(cost.flops / peak_flop_rate(gpu, gemm.dtype)), cost.hbm_bytes / gpu.hbm_bandwidth);
  multiply_time(cost, std::max(correction_factor(fit.correction, features), at_peak / cost.time));
  return cost;
}

KernelCost cost_for(const Gpu& gpu, const KernelModel& model, const Attention& attention) {
  const auto fitted = nearest_fitted(gpu, model.attention, attention.dtype);
  const Fit<AttentionParameters> datasheet;
  const Fit<AttentionParameters>& fit = fitted ? model.attention.at(*fitted) : datasheet;
  const DataType type = fitted.value_or(attention.dtype);
  KernelCost cost = attention_cost(gpu, fit.parameters, model.streaming.parameters, attention);
  cost.trust = type == attention.dtype
                   ? trust_in(gpu, fit.evidence, cell_of(model, attention), fmt::format("{} attention", name_of(type)))
                   : borrowed_trust(type, attention.dtype, "attention");
  return cost;
}

KernelCost cost_for(const Gpu& gpu, const KernelModel& model, const Streaming& stream) {
  KernelCost cost = streaming_cost(gpu, model.streaming.parameters, stream, stream.cache.value_or(model.usual_cache));
  cost.trust = trust_in(gpu, model.streaming.evidence, cell_of(model, stream), "streaming");
  return cost;
}

KernelCost clblast_kernel_cost(const Gpu& gpu, const KernelModel& model, const Clblast& asked) {
  const Clblast kernel = with_tuning(model, asked);
  const StreamingParameters& memory = model.streaming.parameters;
  KernelCost cost = is_xgemm(kernel) ? xgemm_cost(gpu, model.xgemm.parameters, memory, kernel)
                                     : tiled_cost(gpu, model.tiled.parameters, memory, kernel,
                                                  kernel.cache.value_or(model.usual_cache));
  const std::string& family = family_of(kernel).name;
  const Evidence& evidence = is_xgemm(kernel) ? model.xgemm.evidence : model.tiled.evidence;
  cost.trust = trust_in(gpu, evidence, cell_of(model, kernel), evidence.rows == 0 ? family : "CLBlast kernel");
  if (kernel.routine != asked.routine)
    cost.layout += fmt::format("; runs as {}, as the size is no multiple of the tile", family);
  cost.tuning = kernel.parameters;
  return cost;
}

// The longest kernel speaks for the chain, and the least trusted one for its trust.
KernelCost cost_for(const Gpu& gpu, const KernelModel& model, const Clblast& call) {
  if (call.routine != Clblast::Routine::gemm) return clblast_kernel_cost(gpu, model, call);
  const std::vector<Clblast> kernels = clblast_gemm_chain(model, call);
  std::vector<KernelCost> steps;
  steps.reserve(kernels.size());
  for (const auto& kernel : kernels) steps.push_back(clblast_kernel_cost(gpu, model, kernel));
  const auto longest =
      std::max_element(steps.begin(), steps.end(), [](const auto& a, const auto& b) { return a.time < b.time; });
  KernelCost chain = *longest;
  for (const auto& step : steps) {
    if (&step == &*longest) continue;
    chain.time += step.time;
    chain.launch += step.launch;
    chain.bytes += step.bytes;
    chain.hbm_bytes += step.hbm_bytes;
    if (step.trust.basis > chain.trust.basis) chain.trust = step.trust;
  }
  chain.flops = flops_per_product(call.dtype) * call.m * call.n * call.k;
  chain.step_kernels.assign(kernels.begin(), kernels.end());
  chain.steps = std::move(steps);
  return chain;
}

const StoredKernel& find_stored_kernel(const KernelModel& model, const std::string& name) {
  if (model.named.empty())
    fail("the {} model holds no profiled kernel; calibrate it on a profile first", model.gpu.arch);
  std::vector<const StoredKernel*> matches;
  std::vector<std::string> names;
  for (const auto& kernel : model.named) {
    if (kernel.name == name) return kernel;
    if (contains(kernel.name, name)) matches.push_back(&kernel);
    if (names.size() < 8) names.push_back(kernel.name.substr(0, 80));
  }
  if (matches.empty()) fail("no profiled kernel has '{}' in its name{}", name, suggestion(name, names));
  if (matches.size() > 1)
    fail("{} profiled kernels have '{}' in their names; give more of the name", matches.size(), name);
  return *matches[0];
}

// Whole work-groups, each with the work that it had in the profile.
KernelCounts scaled_counts(KernelCounts counts, double scale) {
  const double groups = std::max(1.0, std::round(counts.launch.groups * scale));
  const double factor = groups / counts.launch.groups;
  for (double* count :
       {&counts.vector_instructions, &counts.transcendental_instructions, &counts.matrix_instructions,
        &counts.scalar_instructions, &counts.lds_instructions, &counts.memory_instructions, &counts.vector_flops,
        &counts.l1_accesses, &counts.l2_requests, &counts.read.value, &counts.written.value}) {
    *count *= factor;
  }
  for (auto& entry : counts.matrix_flops) entry.second *= factor;
  counts.launch.groups = groups;
  return counts;
}

// The counts say how the time changes, and the profiled time anchors it.
KernelCost cost_for(const Gpu& gpu, const KernelModel& model, const NamedKernel& named) {
  const StoredKernel& stored = find_stored_kernel(model, named.name);
  KernelCost cost = counted_cost(gpu, model.counts.parameters, scaled_counts(stored.counts, named.scale));
  multiply_time(cost, stored.time / counted_cost(model.gpu, model.counts.parameters, stored.counts).time);
  cost.layout = stored.name;
  cost.trust = named.scale == 1 && !gpu.changed
                   ? Trust{Basis::calibrated, {}, "the profiled time"}
                   : Trust{Basis::extrapolated,
                           {},
                           fmt::format("scaled by its counts from the profiled {}", to_string(stored.time))};
  return cost;
}

}  // namespace

KernelCost kernel_cost(const Gpu& gpu, const KernelModel& model, const Kernel& kernel) {
  check_kernel(kernel);
  return std::visit([&](const auto& shape) { return cost_for(gpu, model, shape); }, kernel);
}

}  // namespace ringcast
