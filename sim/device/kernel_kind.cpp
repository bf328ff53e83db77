#include "sim/device/kernel_kind.h"

#include <bit>
#include <cmath>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::array<std::string_view, 8> kFormNames{"",       "grouped", "misaligned", "backward",
                                                     "decode", "norm",    "softmax",    "latent"};
constexpr std::string_view kWeightsMark = "-weights";
constexpr std::int64_t kWidestOrdinaryHead = 256;
constexpr std::int64_t kMostDecodedQueries = 16;

std::optional<Scaling> telling_scaling(DataType type, std::optional<Scaling> scaling) {
  return type == DataType::fp8 && scaling != Scaling::block ? scaling : std::nullopt;
}

template <class Choice>
bool take_word(std::string_view word, std::span<const std::string_view> names, std::optional<Choice>& choice) {
  const auto found = std::ranges::find(names, word);
  if (found != names.end()) choice = static_cast<Choice>(found - names.begin());
  return found != names.end();
}

double size_distance(DataType one, DataType other) { return std::abs(std::log(size_of(one) / size_of(other))); }

}  // namespace

double row_alignment(const Gemm& gemm) {
  const auto rows = static_cast<std::uint64_t>((gemm.trans_a ? gemm.m : gemm.k) | (gemm.trans_b ? gemm.k : gemm.n));
  const double element = size_of(gemm.dtype).value;
  return std::min({16.0, std::ldexp(element, std::countr_zero(rows)),
                   std::ldexp(std::max(element, 1.0), std::countr_zero(static_cast<std::uint64_t>(gemm.n)))});
}

bool decodes(const Attention& attention) { return !attention.backward && attention.seq_q <= kMostDecodedQueries; }

bool has_latent_cache(const Attention& attention) {
  return attention.kv_heads == 1 && attention.head_dim > kWidestOrdinaryHead &&
         attention.head_dim_v.value_or(attention.head_dim) < attention.head_dim;
}

// cuBLAS gives misaligned rows to an older generation of kernels. AMD's libraries keep the same ones.
KernelKind kind_of(const Gpu& gpu, const Gemm& gemm) {
  const bool falls_back = gpu.vendor == "NVIDIA" && gpu.matrix_rate.contains(gemm.dtype) &&
                          size_of(gemm.dtype) <= bytes(4) && !is_aligned(gemm);
  return {.dtype = gemm.dtype,
          .form = falls_back          ? KernelForm::misaligned
                  : gemm.rows.empty() ? KernelForm::plain
                                      : KernelForm::grouped,
          .scaling = telling_scaling(gemm.dtype, gemm.scaling),
          .clock = gemm.clock};
}

KernelKind kind_of(const Gpu&, const Attention& attention) {
  return {.dtype = attention.dtype,
          .form = attention.backward            ? KernelForm::backward
                  : !decodes(attention)         ? KernelForm::plain
                  : has_latent_cache(attention) ? KernelForm::latent
                                                : KernelForm::decode,
          .library = attention.library,
          .clock = attention.clock};
}

KernelKind kind_of(const Gpu&, const Experts& layer) {
  return {.dtype = layer.dtype,
          .weights = layer.weight_dtype == layer.dtype ? std::nullopt : std::optional(layer.weight_dtype),
          .scaling = telling_scaling(layer.weight_dtype, layer.scaling),
          .clock = layer.clock};
}

KernelKind kind_of(const Gpu&, const Streaming& stream) {
  if (stream.op == Streaming::Op::norm) return {stream.dtype, KernelForm::norm};
  return {stream.dtype, stream.op == Streaming::Op::softmax ? KernelForm::softmax : KernelForm::plain};
}

std::string to_string(const KernelKind& kind) {
  std::string text(name_of(kind.dtype));
  if (kind.weights) text += fmt::format(" {}{}", name_of(*kind.weights), kWeightsMark);
  if (kind.scaling) text += fmt::format(" {}", name_of(*kind.scaling));
  if (kind.library) text += fmt::format(" {}", name_of(*kind.library));
  if (kind.form != KernelForm::plain) text += fmt::format(" {}", kFormNames.at(static_cast<std::size_t>(kind.form)));
  if (kind.clock) text += fmt::format(" {}", name_of(*kind.clock));
  return text;
}

KernelKind parse_kernel_kind(std::string_view text) {
  const std::vector<std::string> words = split(lower(text), " ");
  KernelKind kind{.dtype = parse_matrix_type(words.empty() ? "" : words[0])};
  std::optional<KernelForm> form;
  for (const std::string_view word : std::span(words).subspan(1)) {
    if (word.ends_with(kWeightsMark)) {
      kind.weights = parse_matrix_type(word.substr(0, word.size() - kWeightsMark.size()));
    } else if (!take_word(word, kFormNames, form) && !take_word(word, kScalingNames, kind.scaling) &&
               !take_word(word, kAttentionLibraryNames, kind.library) && !take_word(word, kClockNames, kind.clock)) {
      fail("'{}' names no fit: '{}' is no scaling, library, form or clock", text, word);
    }
  }
  kind.form = form.value_or(KernelForm::plain);
  kind.scaling = telling_scaling(kind.weights.value_or(kind.dtype), kind.scaling);
  return kind;
}

// The weights only rank the candidates: the form counts most, then the library, the rate and size of the type, and
// the scaling. Where no clock is asked for, a fit that states none comes first, then a burst.
double distance_between(const Gpu& gpu, const KernelKind& fitted, const KernelKind& asked) {
  if (!computes_in(gpu, fitted.dtype) || (fitted.form != asked.form && fitted.form != KernelForm::plain))
    return INFINITY;
  const double type = std::abs(std::log(flop_per_clock(gpu, fitted.dtype) / flop_per_clock(gpu, asked.dtype))) +
                      size_distance(fitted.dtype, asked.dtype) +
                      (fitted.dtype == asked.dtype        ? 0
                       : size_of(asked.dtype) == bytes(2) ? 0.05
                                                          : 0.4) +
                      2 * size_distance(fitted.weights.value_or(fitted.dtype), asked.weights.value_or(asked.dtype)) *
                          (fitted.weights || asked.weights ? 1 : 0);
  const double clock = fitted.clock == asked.clock         ? 0
                       : asked.clock                       ? 0.02
                       : fitted.clock == ClockState::burst ? 0.001
                                                           : 0.002;
  // Scaling by rows or tensors only changes the last step of a kernel, while blocks change its inner loop.
  const double scaling = fitted.scaling == asked.scaling ? 0 : fitted.scaling && asked.scaling ? 0.1 : 0.3;
  return type + clock + scaling + (fitted.form != asked.form ? 2 : 0) + (fitted.library != asked.library ? 1.5 : 0);
}

}  // namespace ringcast
