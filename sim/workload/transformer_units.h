// What one GPU runs and keeps for one micro-batch of each unit of a transformer: the embedding, a layer, the output.
#pragma once

#include "sim/core/collective.h"
#include "sim/core/kernel.h"
#include "sim/workload/transformer.h"

namespace ringcast {

// Kernels, or a collective of the tensor group.
struct Piece {
  std::string name;
  std::vector<Kernel> kernels;
  std::optional<Collective> collective;
  Bytes size;
  bool beside_next = false;  // it runs while the next piece does
};

struct ModelUnit {
  std::string name;
  double parameters = 0;  // on one rank of the tensor group
  std::vector<Piece> forward, backward;
  Bytes kept;     // from forward to backward
  Bytes working;  // while it runs
};

struct ModelUnits {
  ModelUnit embedding, layer, output;

  // In forward order.
  std::vector<const ModelUnit*> of_chunk(const Transformer& model, int chunk) const;
  double parameters_of_stage(const Transformer& model, int stage) const;
};

ModelUnits units_of(const Transformer& model);

// Adam on this many parameters.
std::vector<Kernel> optimizer_kernels(const Transformer& model, double parameters);

// One pass over arrays of `elements` each.
Kernel array_pass(DataType type, double elements, int inputs, int outputs);

std::int64_t local_kv_heads(const Transformer& model);

}  // namespace ringcast
