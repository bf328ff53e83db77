// What a transformer's step holds and computes, whatever its timing.
#pragma once

#include "sim/workload/transformer/transformer.h"

namespace ringcast {

// On one GPU, at its peak.
struct MemoryUse {
  Bytes weights, gradients, optimizer, activations, kv_cache;

  Bytes total() const { return weights + gradients + optimizer + activations + kv_cache; }
};

// By stage.
std::vector<MemoryUse> memory_of(const Transformer& model);
// The most sequences that inference can take at once, in all copies, on GPUs with that much memory by stage.
std::int64_t largest_batch(const Transformer& model, const std::vector<Bytes>& capacity);

double parameter_count(const Transformer& model);
// Of the whole step, without recomputation and with attention counted unmasked, as published utilisations are.
double model_flops(const Transformer& model);

}  // namespace ringcast
