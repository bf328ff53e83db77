#include "sim/workload/transformer/pipeline_schedule.h"

#include <algorithm>

namespace ringcast {

std::vector<PipelinePass> pipeline_passes(int stage, int stages, int interleave, int micro_batches, bool backward) {
  // Micro-batches go in rounds of `stages`, and a round passes through each of the stage's chunks in turn.
  const auto pass = [&](int index, bool back, bool paired) {
    const int turn = index / stages % interleave;
    return PipelinePass{index / (stages * interleave) * stages + index % stages,
                        (back ? interleave - 1 - turn : turn) * stages + stage, back, paired};
  };
  const int total = micro_batches * interleave;
  const int later = stages - 1 - stage;
  const int ahead = std::min(total, interleave == 1 ? later : 2 * later + (interleave - 1) * stages);
  std::vector<PipelinePass> passes;
  for (int index = 0; index < total + ahead; ++index) {
    // Training pairs a forward pass with the backward pass before it, so neither the first nor the last has a partner.
    const bool paired = micro_batches > 1 && (!backward || (index > ahead && index < total));
    if (index < total) passes.push_back(pass(index, false, paired));
    if (backward && index >= ahead) passes.push_back(pass(index - ahead, true, micro_batches > 1 && index + 1 < total));
  }
  return passes;
}

}  // namespace ringcast
