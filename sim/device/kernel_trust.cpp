// An answer is calibrated only if measurements like it went into the fit, on this very hardware.
#include <cmath>

#include "sim/core/text.h"
#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr double kWidestBand = 0.5;

int size_step(double size) { return static_cast<int>(std::log2(std::max(1.0, size)) / 2); }
int choice_step(int choice) { return 2 * choice; }

int cached_step(const KernelModel& model, const std::optional<CacheState>& cache, Bytes footprint) {
  const bool fits = footprint < 2 * std::max(model.gpu.l2.size, model.gpu.last_level.size);
  return choice_step(fits && cache.value_or(model.usual_cache) == CacheState::warm);
}

KernelCell cell_for(const KernelModel&, const Gemm& gemm) {
  return {choice_step(2 * gemm.trans_a + gemm.trans_b), choice_step((gemm.batch > 1) + 2 * !is_aligned(gemm)),
          size_step(gemm.m), size_step(gemm.n), size_step(gemm.k)};
}

KernelCell cell_for(const KernelModel&, const Attention& attention) {
  return {choice_step(2 * attention.backward + attention.causal),
          size_step(static_cast<double>(attention.batch) * attention.heads), size_step(attention.seq_q),
          size_step(attention.seq_kv), static_cast<int>(std::min<std::int64_t>(attention.head_dim / 64, 99))};
}

KernelCell cell_for(const KernelModel& model, const Streaming& stream) {
  const Bytes footprint = size_of(stream.dtype) * stream.m * stream.n * (stream.inputs + stream.outputs);
  const auto op = stream.op == Streaming::Op::copy ? Streaming::Op::elementwise : stream.op;
  return {choice_step(static_cast<int>(op)), cached_step(model, stream.cache, footprint), size_step(footprint.value)};
}

KernelCell cell_for(const KernelModel& model, const Clblast& kernel) {
  const Bytes footprint = 2 * size_of(kernel.dtype) * kernel.m * kernel.n;
  return {choice_step(static_cast<int>(kernel.routine)), cached_step(model, kernel.cache, footprint),
          static_cast<int>(std::log2(size_of(kernel.dtype).value)), size_step(footprint.value), size_step(kernel.k)};
}

KernelCell cell_for(const KernelModel&, const NamedKernel&) { return {}; }

bool near_a_measurement(const Evidence& evidence, KernelCell cell) {
  if (evidence.cells.contains(cell)) return true;
  for (int& step : cell) {
    for (const int move : {-1, 1}) {
      step += move;
      if (evidence.cells.contains(cell)) return true;
      step -= move;
    }
  }
  return false;
}

}  // namespace

bool is_aligned(const Gemm& gemm) {
  const auto whole = [&](std::int64_t row) { return std::fmod(row * size_of(gemm.dtype).value, 16) == 0; };
  return whole(gemm.trans_a ? gemm.m : gemm.k) && whole(gemm.trans_b ? gemm.k : gemm.n) && whole(gemm.n);
}

KernelCell cell_of(const KernelModel& model, const Kernel& kernel) {
  return std::visit([&](const auto& shape) { return cell_for(model, shape); }, kernel);
}

Trust trust_in(const Gpu& gpu, const Evidence& evidence, const KernelCell& cell, std::string_view what) {
  if (evidence.rows == 0) {
    return {Basis::datasheet, {}, fmt::format("not validated: the {} model has no measured {} times", gpu.arch, what)};
  }
  const std::string fitted = fmt::format("fitted on {}", counted(evidence.rows, fmt::format("measured {} time", what)));
  if (!near_a_measurement(evidence, cell)) return {Basis::extrapolated, {}, fitted + ", none of them like this one"};
  if (evidence.band > kWidestBand) return {Basis::extrapolated, {}, fitted + ", and the fit is poor"};
  if (gpu.changed) return {Basis::extrapolated, {}, fitted + ", before the what-if"};
  if (gpu.inherits_fits) return {Basis::extrapolated, {}, fitted + ", on another product"};
  return {Basis::calibrated, evidence.band, fitted};
}

}  // namespace ringcast
