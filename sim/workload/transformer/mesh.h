// The ranks of one pipeline stage, seen along named axes. They count through tp first, then cp, then dp. The experts
// have a mesh of their own over the same ranks, which counts through ep first.
#pragma once

#include "sim/workload/transformer/transformer.h"

namespace ringcast {

// A group has `size` ranks, which are `stride` apart.
struct MeshAxis {
  const char* name = "";
  int size = 1, stride = 1;
};

// The ranks that hold the same weights: each `shard` group splits their state, and `replica` joins those groups.
struct WeightAxes {
  MeshAxis shard, replica;
};

struct Mesh {
  MeshAxis tensor, context, expert;
  MeshAxis expert_domain, expert_rail;  // `expert` within an NVLink or xGMI domain, and across those
  std::array<WeightAxes, 2> weights;    // of the dense weights, and of the experts'
};

Mesh mesh_of(const Transformer& model);

}  // namespace ringcast
