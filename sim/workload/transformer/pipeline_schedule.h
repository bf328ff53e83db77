// The order in which a pipeline stage runs its passes: one forward, one backward (1F1B), interleaved or not.
#pragma once

#include <vector>

namespace ringcast {

struct PipelinePass {
  int micro_batch = 0;
  int chunk = 0;  // of the whole model
  bool backward = false;
  bool paired = false;  // another micro-batch has a pass on this stage that could run beside it
};

// With `interleave` above 1, `stages` must divide `micro_batches`.
std::vector<PipelinePass> pipeline_passes(int stage, int stages, int interleave, int micro_batches, bool backward);

}  // namespace ringcast
