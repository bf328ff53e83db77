// The "steps" section of a model: what shows only when kernels run for long, or beside a collective.
#pragma once

#include <optional>

#include "sim/device/gpu.h"

namespace ringcast {

// A GPU whose model lacks the three overlap terms takes those of the default one.
struct StepModel {
  // Kernels are laid out for the whole GPU, so once any unit is taken their last round spills. This share is lost.
  double displacement = 0;
  // The further share lost for each share of the memory bandwidth that the neighbour uses.
  double interference = 0;
  // A channel has few loads in flight. It loses this share of its rate beside a kernel that fills the memory system.
  double channel_drag = 0;
  bool overlap_measured = false;
  // Replaces the framework's.
  std::optional<double> eager_slowdown;
  // How much longer matrix kernels take in a long run than in the bursts that the kernel model was fitted on.
  double sustained_slowdown = 0;
  // The standard deviation of that pace among GPUs. Ranks in step go at the pace of the slowest.
  double pace_spread = 0;

  // Whole transformer steps that were compared with the model.
  struct Measured {
    double band = 0;
    int ranks = 1, tp = 1, pp = 1;  // the most of each
  };
  std::optional<Measured> measured;
};

StepModel read_step_model(const ModelFile& model);

// The share of a GPU's compute that kernels lose beside `channels` which use `memory_share` of its bandwidth.
double share_taken(const StepModel& model, const Gpu& gpu, int channels, double memory_share);

// The factor on the time of matrix kernels in a long run on `ranks` GPUs.
double sustained_factor(const StepModel& model, int ranks);

}  // namespace ringcast
