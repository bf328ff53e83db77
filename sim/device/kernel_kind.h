// What sets one fit of a kernel family apart from the others: the data type, and whatever else makes a library run
// other code.
#pragma once

#include <compare>

#include "sim/core/kernel.h"
#include "sim/device/gpu.h"

namespace ringcast {

enum class KernelForm { plain, grouped, misaligned, backward, decode, norm, softmax, latent };

struct KernelKind {
  DataType dtype = DataType::bf16;
  KernelForm form = KernelForm::plain;
  std::optional<DataType> weights;          // where they have another type
  std::optional<Scaling> scaling;           // of fp8, unless by blocks
  std::optional<AttentionLibrary> library;  // absent if the measurements name none
  std::optional<ClockState> clock;          // likewise

  auto operator<=>(const KernelKind&) const = default;
};

KernelKind kind_of(const Gpu& gpu, const Gemm& gemm);
KernelKind kind_of(const Gpu& gpu, const Attention& attention);
KernelKind kind_of(const Gpu& gpu, const Experts& layer);
KernelKind kind_of(const Gpu& gpu, const Streaming& stream);

// The key of a stored fit, such as "fp8 row" or "bf16 aiter backward".
std::string to_string(const KernelKind& kind);
KernelKind parse_kernel_kind(std::string_view text);

// How badly the fit of `fitted` suits `asked`; infinite if it cannot stand in at all.
double distance_between(const Gpu& gpu, const KernelKind& fitted, const KernelKind& asked);

// The bytes, up to 16, on whose multiples every row of A, B and C starts. The fastest kernels need all 16.
double row_alignment(const Gemm& gemm);
inline bool is_aligned(const Gemm& gemm) { return row_alignment(gemm) == 16; }

bool decodes(const Attention& attention);
// Latent attention caches one wide entry for each token, and its values are a part of that.
bool has_latent_cache(const Attention& attention);

}  // namespace ringcast
