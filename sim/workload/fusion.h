// The passes over memory that a framework makes of all the work between a model's GEMMs. From facts/fusions/.
#pragma once

#include <array>

#include "sim/core/kernel.h"

namespace ringcast {

enum class SmallWork {
  embedding,
  rms_norm,
  layer_norm,
  rotary,
  head_layout,
  cache,
  mask,
  scores,
  merge,
  residual,
  dropout,
  activation,
  gelu_formula,
  gated_activation,
  quantize,
  routing,
  permute,
  expert_activation,
  clamp,
  soft_cap,
  loss,
  sampling,
  adam,
  master_adam
};
inline constexpr std::array<std::string_view, 24> kSmallWorkNames{
    "embedding",    "rms_norm",         "layer_norm", "rotary",   "head_layout", "cache",
    "mask",         "scores",           "merge",      "residual", "dropout",     "activation",
    "gelu_formula", "gated_activation", "quantize",   "routing",  "permute",     "expert_activation",
    "clamp",        "soft_cap",         "loss",       "sampling", "adam",        "master_adam"};

// One kernel, `times` over, on arrays of the size of the tensor that the work is on.
struct FusedPass {
  Streaming::Op op = Streaming::Op::elementwise;  // a reduction sums the columns
  int inputs = 1, outputs = 1;
  bool wide = false;  // in fp32
  int times = 1;
  double share = 1;  // of the tensor; a strided pass counts as a larger one
};

struct Recipe {
  std::vector<FusedPass> forward, backward;
  double keeps = 0;  // how many such tensors, for the backward pass
};

struct Fusion {
  std::array<Recipe, kSmallWorkNames.size()> recipes;

  const Recipe& operator[](SmallWork work) const { return recipes.at(static_cast<std::size_t>(work)); }
};

const Fusion& load_fusion(const std::string& name);

std::vector<Kernel> kernels_of(const std::vector<FusedPass>& passes, DataType type, double rows, double width);

// One pass over arrays of `elements` each.
Kernel array_pass(DataType type, double elements, int inputs, int outputs);

}  // namespace ringcast
