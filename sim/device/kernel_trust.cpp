// An answer is calibrated only if measurements like it went into the fit, on this very hardware. Every other
// answer has a wider band, by amounts that docs/accuracy.md checks.
#include <cmath>

#include "sim/core/text.h"
#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr double kWidestBand = 0.5;

// In log time, at the ends of a band.
constexpr double kOtherShapeDoubt = 0.35;
constexpr double kTwinTypeDoubt = 0.15;  // fp16 for bf16
constexpr double kOtherTypeDoubt = 0.5;
constexpr double kOtherScalingDoubt = 0.35;  // rows for tensors
constexpr double kBlockScalingDoubt = 0.65;  // blocks for either
constexpr double kOtherLibraryDoubt = 0.65;
constexpr double kOtherFormDoubt = 0.5;
constexpr double kOtherClockDoubt = 0.1;
constexpr double kOtherHardwareDoubt = 0.15;
// Untuned libraries fall far short of the defaults, and none beats them by much.
constexpr double kDatasheetAbove = 1;
constexpr double kDatasheetBelow = 0.3;

int size_step(double size) { return static_cast<int>(std::log2(std::max(1.0, size)) / 2); }
int choice_step(int choice) { return 2 * choice; }

int cached_step(const KernelModel& model, const std::optional<CacheState>& cache, Bytes footprint) {
  const bool fits = footprint < 2 * std::max(model.gpu.l2.size, model.gpu.last_level.size);
  return choice_step(fits && cache.value_or(model.usual_cache) == CacheState::warm);
}

KernelCell cell_for(const KernelModel&, const Gemm& gemm) {
  return {choice_step(2 * gemm.trans_a + gemm.trans_b),
          choice_step((gemm.rows.empty() ? gemm.batch > 1 : 4) + 2 * !is_aligned(gemm)), size_step(gemm.m),
          size_step(gemm.n), size_step(gemm.k)};
}

KernelCell cell_for(const KernelModel&, const Attention& attention) {
  const bool slides = attention.window && *attention.window < attention.seq_kv;
  const std::int64_t value_head = attention.head_dim_v.value_or(attention.head_dim);
  const int heads = 2 * ((attention.head_dim | value_head) % 8 != 0) + (value_head != attention.head_dim);
  return {choice_step(8 * heads + 4 * slides + 2 * attention.backward + (attention.causal && attention.seq_q > 1)),
          size_step(static_cast<double>(attention.batch) * attention.heads), size_step(attention.seq_q),
          size_step(attention.seq_kv),
          static_cast<int>(std::min<std::int64_t>(std::max(attention.head_dim, value_head) / 64, 99))};
}

KernelCell cell_for(const KernelModel& model, const Streaming& stream) {
  const Bytes footprint = size_of(stream.dtype) * stream.m * stream.n * (stream.inputs + stream.outputs);
  const auto op = stream.op == Streaming::Op::copy ? Streaming::Op::elementwise : stream.op;
  KernelCell cell{choice_step(static_cast<int>(op)), cached_step(model, stream.cache, footprint),
                  size_step(footprint.value)};
  if (kind_of(model.gpu, stream).form != KernelForm::plain) cell.push_back(size_step(stream.n));
  return cell;
}

KernelCell cell_for(const KernelModel& model, const Clblast& kernel) {
  const Bytes footprint = 2 * size_of(kernel.dtype) * kernel.m * kernel.n;
  return {choice_step(static_cast<int>(kernel.routine)), cached_step(model, kernel.cache, footprint),
          static_cast<int>(std::log2(size_of(kernel.dtype).value)), size_step(footprint.value), size_step(kernel.k)};
}

KernelCell cell_for(const KernelModel&, const Experts& layer) {
  return {size_step(layer.tokens), size_step(layer.experts), size_step(layer.hidden), size_step(layer.expert_ffn)};
}

KernelCell cell_for(const KernelModel&, const NamedKernel&) { return {}; }

double kind_doubt(const Gpu& gpu, const KernelKind& fitted, const KernelKind& asked) {
  const bool twin = size_of(fitted.dtype) == size_of(asked.dtype) &&
                    (fitted.dtype == asked.dtype || size_of(asked.dtype) == bytes(2)) &&
                    fitted.weights == asked.weights &&
                    flop_per_clock(gpu, fitted.dtype) == flop_per_clock(gpu, asked.dtype);
  const double type = !twin ? kOtherTypeDoubt : fitted.dtype == asked.dtype ? 0 : kTwinTypeDoubt;
  const double scaling = fitted.scaling == asked.scaling   ? 0
                         : fitted.scaling && asked.scaling ? kOtherScalingDoubt
                                                           : kBlockScalingDoubt;
  return std::hypot(std::hypot(type, scaling), fitted.library == asked.library ? 0 : kOtherLibraryDoubt,
                    fitted.form == asked.form ? 0 : kOtherFormDoubt);
}

// Block scaling goes unsaid in a fit's key.
std::string kind_text(KernelKind kind) {
  if (kind.weights.value_or(kind.dtype) == DataType::fp8 && !kind.library && !kind.scaling)
    kind.scaling = Scaling::block;
  return to_string(kind);
}

}  // namespace

bool is_near_a_measurement(const Evidence& evidence, KernelCell cell) {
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

KernelCell cell_of(const KernelModel& model, const Kernel& kernel) {
  return std::visit([&](const auto& shape) { return cell_for(model, shape); }, kernel);
}

Trust trust_in(const Gpu& gpu, const Evidence& evidence, const KernelCell& cell, std::string_view what, bool small) {
  if (evidence.rows == 0) {
    return {Basis::datasheet, kDatasheetAbove,
            fmt::format("not validated: the {} model has no measured {} times", gpu.arch, what), kDatasheetBelow, true};
  }
  Trust trust{.basis = Basis::calibrated,
              .band = small && evidence.small_band ? evidence.small_band : evidence.band.value_or(kUncheckedBand),
              .reason = fmt::format("fitted on {}", counted(evidence.rows, fmt::format("measured {} time", what)))};
  const bool is_poor = *trust.band > kWidestBand;
  if (is_poor) trust.below = *trust.band / (1 + *trust.band);
  if (!cell.empty() && !is_near_a_measurement(evidence, cell))
    trust = widened(trust, kOtherShapeDoubt, ", none of them like this one");
  if (is_poor) trust = widened(trust, 0, ", and the fit is poor");
  if (gpu.changed) trust = widened(trust, kOtherHardwareDoubt, ", before the what-if");
  if (gpu.inherits_fits || evidence.inherited) trust = widened(trust, kOtherHardwareDoubt, ", on another product");
  return trust;
}

Trust trust_in(const Gpu& gpu, const Evidence& evidence, const KernelCell& cell, const KernelKind& fitted,
               const KernelKind& asked, std::string_view family, bool small) {
  Trust trust = trust_in(gpu, evidence, cell, fmt::format("{} {}", kind_text(fitted), family), small);
  if (evidence.rows == 0) return trust;
  KernelKind lacking = asked;
  lacking.clock.reset();
  // An older model has one fit for every form, and its cells say which of them it saw.
  if (is_near_a_measurement(evidence, cell)) lacking.form = fitted.form;
  if (const double doubt = kind_doubt(gpu, fitted, lacking); doubt > 0) {
    trust = widened(trust, doubt, "");
    trust.reason =
        fmt::format("no {} {} was measured, so this uses the {} fit", kind_text(lacking), family, kind_text(fitted));
  }
  if (!asked.clock || asked.clock == fitted.clock) return trust;
  return widened(trust, kOtherClockDoubt,
                 fitted.clock ? "; converted to the other clock" : "; its clock was not stated");
}

}  // namespace ringcast
