// What one GPU runs and keeps for one micro-batch of each unit of a transformer: the embedding, a layer, the output.
#pragma once

#include <list>

#include "sim/workload/transformer/piece.h"

namespace ringcast {

// Parameters on one rank, before sharding. Like Mesh::weights, the dense ones come first and then the experts'.
using Parameters = std::array<double, 2>;

struct ModelUnit {
  std::string name;
  Parameters parameters{}, trained{};
  double flops = 0;  // of the model as published utilisations count them, if it is on one GPU
  Pieces forward, backward;
  // The same beside another micro-batch, which hides the experts' dispatch; empty if that makes no difference.
  Pieces paired_forward, paired_backward;
  bool host_waits = false;  // for the GPU, in the forward pass
  Bytes kept;               // from forward to backward
  Bytes working;            // while it runs
  Bytes cache;              // for one sequence
  bool is_wide = false;     // its weights keep the type of the activations, where the layers' are narrower
};

using UnitList = std::vector<const ModelUnit*>;

class ModelUnits {
 public:
  explicit ModelUnits(const Transformer& model);
  ModelUnits(const ModelUnits&) = delete;
  ModelUnits& operator=(const ModelUnits&) = delete;

  // In forward order.
  const UnitList& of_chunk(int chunk) const { return chunks_[chunk]; }
  UnitList of_stage(int stage) const;

 private:
  std::list<ModelUnit> distinct_;
  std::vector<UnitList> chunks_;
  int stages_;
};

Parameters total_of(const UnitList& units, Parameters ModelUnit::*which);

}  // namespace ringcast
