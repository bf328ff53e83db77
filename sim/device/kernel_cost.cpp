#include "sim/device/kernel_cost.h"

#include <cmath>

#include "sim/core/text.h"
#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

// On an H100, dense GEMMs run this much faster in a burst.
constexpr double kBurstGain = 1.12;
// cuBLAS's kernels for misaligned rows, as fitted on an H100. They were written for older GPUs.
constexpr double kFallbackNarrowCycles = 0.2;
constexpr double kFallbackTile = 128;

constexpr double kMisalignedDoubt = 0.6;
constexpr double kOtherCacheDoubt = 0.25;
constexpr double kScaledCountsDoubt = 0.25;
constexpr double kRepeatBand = 0.05;  // of a kernel that is timed again

// The fit that prices one kernel, which may be another kind's, or `defaults`.
template <class Parameters>
class ChosenFit {
 public:
  ChosenFit(const Gpu& gpu, const Fits<Parameters>& fits, const KernelKind& asked, const Parameters& defaults)
      : asked_(asked), defaults_{defaults}, found_(nearest_fit(gpu, fits, asked)), gpu_(&gpu) {
    if (!asked_.clock || !kind().clock || asked_.clock == kind().clock) return;
    const double gain = asked_.clock == ClockState::burst ? kBurstGain : 1 / kBurstGain;
    moved_.emplace(gpu).sustained_clock_hz = std::min(gpu.clock_hz, gpu.sustained_clock_hz * gain);
  }

  const Fit<Parameters>& fit() const { return found_ ? found_->second : defaults_; }
  const KernelKind& kind() const { return found_ ? found_->first : asked_; }

  // With its sustained clock moved, if the fit was measured at the other clock than the one asked for.
  const Gpu& gpu() const { return moved_ ? *moved_ : *gpu_; }

  void vouch(const KernelCell& cell, std::string_view family, KernelCost& cost, bool small = false) const {
    cost.trust = trust_in(*gpu_, fit().evidence, cell, kind(), asked_, family, small);
    cost.clock = asked_.clock ? asked_.clock : kind().clock;
  }

 private:
  KernelKind asked_;
  Fit<Parameters> defaults_;
  const typename Fits<Parameters>::value_type* found_;
  const Gpu* gpu_;
  std::optional<Gpu> moved_;
};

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

// The factor is that of the measured hardware, so a what-if acts through the mechanisms alone.
void correct(const Gpu& gpu, const KernelModel& model, const Fit<GemmParameters>& fit, const Gemm& gemm,
             KernelCost& cost) {
  const double factor = gemm_correction(model.gpu, fit.parameters, fit.correction, gemm,
                                        gpu == model.gpu ? cost : gemm_cost(model.gpu, fit.parameters, gemm));
  const Duration at_peak =
      std::max(seconds(cost.flops / peak_flop_rate(gpu, gemm.dtype)), cost.hbm_bytes / gpu.hbm_bandwidth);
  multiply_time(cost, std::max(factor, at_peak / cost.time));
}

KernelCost cost_for(const Gpu& given, const KernelModel& model, const Gemm& gemm) {
  const KernelKind asked = kind_of(given, gemm);
  const KernelCell cell = cell_of(model, gemm);
  const ChosenFit chosen(given, model.gemm, asked, model.datasheet_gemm);
  const Fit<GemmParameters>& fit = chosen.fit();
  const Gpu& gpu = chosen.gpu();

  GemmParameters parameters = fit.parameters;
  const bool guesses_fallback = asked.form == KernelForm::misaligned && parameters.narrow_cycles == 0 &&
                                !is_near_a_measurement(fit.evidence, cell);
  if (guesses_fallback) {
    parameters.narrow_cycles = kFallbackNarrowCycles;
    parameters.largest_tile = kFallbackTile;
  }
  KernelCost cost = gemm_cost_in_use(gpu, model, parameters, gemm);
  chosen.vouch(cell, "GEMM", cost, gemm.m <= kFewTokens);
  if (!is_aligned(gemm) && asked.form != KernelForm::misaligned && !is_near_a_measurement(fit.evidence, cell))
    cost.trust =
        widened(cost.trust, kMisalignedDoubt, "; its rows are no multiple of 16 bytes, which can slow a library");
  const bool measured_warm = parameters.cached > 0.5;
  if (fit.evidence.rows > 0 && gemm.cache && (gemm.cache == CacheState::warm) != measured_warm &&
      cache_matters(gpu, parameters, gemm, cost)) {
    cost.trust = widened(cost.trust, kOtherCacheDoubt, measured_warm ? ", on warm data" : ", on cold data");
  }
  if (!gemm.cache && measured_warm) cost.layout += ", warm cache as measured";
  if (asked.form == KernelForm::misaligned) cost.layout += ", short loads as its rows are no multiple of 16 bytes";

  const DataType type = chosen.kind().dtype;
  const bool runs_alike = size_of(type) == size_of(gemm.dtype) && !guesses_fallback &&
                          flop_per_clock(gpu, type) == flop_per_clock(gpu, gemm.dtype);
  if (!fit.correction.empty() && runs_alike) correct(gpu, model, fit, gemm, cost);
  return cost;
}

KernelCost cost_for(const Gpu& gpu, const KernelModel& model, const Attention& attention) {
  KernelKind asked = kind_of(gpu, attention);
  if (!asked.library) {
    asked.library = model.usual_library;
    if (const auto* nearest = nearest_fit(gpu, model.attention, asked)) asked.library = nearest->first.library;
  }
  const ChosenFit chosen(gpu, model.attention, asked, AttentionParameters{});
  KernelCost cost = attention_cost(chosen.gpu(), chosen.fit().parameters, model.streaming.parameters, attention);
  chosen.vouch(cell_of(model, attention), "attention", cost);
  return cost;
}

KernelCost cost_for(const Gpu& gpu, const KernelModel& model, const Experts& layer) {
  const ChosenFit chosen(gpu, model.experts, kind_of(gpu, layer), ExpertParameters{});
  KernelCost cost = experts_cost(chosen.gpu(), chosen.fit().parameters, layer);
  chosen.vouch(cell_of(model, layer), "MoE", cost);
  return cost;
}

KernelCost cost_for(const Gpu& gpu, const KernelModel& model, const Streaming& stream) {
  const StreamingParameters& memory = model.streaming.parameters;
  const CacheState cache = stream.cache.value_or(model.usual_cache);
  const KernelKind kind = kind_of(gpu, stream);
  const KernelCell cell = cell_of(model, stream);
  if (kind.form == KernelForm::plain) {
    KernelCost cost = streaming_cost(gpu, memory, stream, cache);
    cost.trust = trust_in(gpu, model.streaming.evidence, cell, "streaming");
    return cost;
  }
  const ChosenFit chosen(gpu, model.rows, kind, {.launch_us = memory.launch_us, .efficiency = memory.row_efficiency});
  KernelCost cost = rows_cost(gpu, chosen.fit().parameters, memory, stream, cache);
  chosen.vouch(cell, "kernel", cost);
  // An older model fitted these with its streaming kernels, whose cells lack the length of a row.
  const KernelCell of_stream(cell.begin(), cell.end() - 1);
  if (chosen.fit().evidence.rows == 0 && is_near_a_measurement(model.streaming.evidence, of_stream))
    cost.trust = trust_in(gpu, model.streaming.evidence, of_stream, "streaming");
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
  for (const auto& stored : kStoredCounts) counts.*stored.second *= factor;
  counts.read = counts.read * factor;
  counts.written = counts.written * factor;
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
  cost.trust = {Basis::calibrated, kRepeatBand, "the profiled time"};
  if (named.scale != 1 || gpu.changed) {
    cost.trust =
        widened(cost.trust, kScaledCountsDoubt, fmt::format(" of {}, scaled by its counts", to_string(stored.time)));
  }
  return cost;
}

}  // namespace

KernelCost kernel_cost(const Gpu& gpu, const KernelModel& model, const Kernel& kernel) {
  check_kernel(kernel);
  return std::visit([&](const auto& shape) { return cost_for(gpu, model, shape); }, kernel);
}

}  // namespace ringcast
