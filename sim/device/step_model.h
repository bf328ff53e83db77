// The "steps" section of a model: what shows only when kernels run beside a collective, and what a site's own measured
// steps say of each framework.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "sim/device/gpu.h"

namespace ringcast {

// The numbers that a framework brings to a step. Those of a default-made one change nothing.
struct StepTerms {
  double matrix_factor = 1;     // on the time of GEMMs and attention
  double attention_factor = 1;  // on that of attention, besides
  double expert_factor = 1;     // on that of the experts' GEMMs, besides
  double pass_factor = 1;       // on the time of passes over memory, over tuned ones
  // How much longer matrix kernels take in a long run than in the bursts that the kernel model was fitted on.
  double sustained_slowdown = 0;
  // The standard deviation of that pace among GPUs. Ranks that wait for each other go at the pace of the slowest.
  double pace_spread = 0;
  double host_us_per_kernel = 0, host_us_per_step = 0, host_us_per_sequence = 0;
};

struct StepTerm {
  const char* name;
  double StepTerms::*member;
  const char* unit;
  double most;
  double spread;  // between sites, in the logarithm; 0 for a term that no site's steps can tell from another
};
std::span<const StepTerm> step_terms();

// Replaces those that `terms` lists.
void read_step_terms(const JsonView& terms, StepTerms& into);

// The steps that a framework's terms were fitted on.
struct MeasuredSteps {
  int count = 0;
  // By architecture: its products, and the features that the steps on it had, such as "train", "fp8" and "pp".
  std::map<std::string, std::set<std::string>> seen;
  int ranks = 1;  // the most
  double band = 0, expert_band = 0;
  double correction = 0;  // of a site: how far off its steps were before
};
MeasuredSteps read_measured_steps(const JsonView& measured);
Json json_of(const MeasuredSteps& measured);

// A GPU whose model lacks the three overlap terms takes those of the default one.
struct StepModel {
  // Kernels are laid out for the whole GPU, so once any unit is taken their last round spills. This share is lost.
  double displacement = 0;
  // The further share lost for each share of the memory bandwidth that the neighbour uses.
  double interference = 0;
  // A channel has few loads in flight. It loses this share of its rate beside a kernel that fills the memory system.
  double channel_drag = 0;
  bool overlap_measured = false;
  std::map<std::string, MeasuredSteps> calibrated;  // by framework
};

StepModel read_step_model(const ModelFile& model);

// The framework's `terms`, with those replaced that the model has for it.
StepTerms terms_in_model(const ModelFile& model, const std::string& framework, StepTerms terms);

// The share of a GPU's compute that kernels lose beside `channels` which use `memory_share` of its bandwidth.
double share_taken(const StepModel& model, const Gpu& gpu, int channels, double memory_share);

// The factor on the time of matrix kernels in a long run on `ranks` GPUs that wait for each other.
double sustained_factor(const StepTerms& terms, int ranks);

}  // namespace ringcast
