// How far a whole step can be trusted, beyond what its kernels and collectives say of themselves.
#pragma once

#include "sim/predict/step.h"

namespace ringcast {

// Causes of doubt that are taken to be independent. Each is in log time, at the ends of the band.
class Doubts {
 public:
  // With a `reason`, it keeps the answer from being calibrated, and the largest such reason is given.
  void add(double above, double below, const std::string& reason = "");
  void add(const PathDoubt& doubt, const std::string& reason = "");

  // `trust` with their band, and with its own reason unless one of theirs lowers it.
  Trust applied_to(Trust trust) const;

 private:
  double above_ = 0, below_ = 0;
  std::pair<double, std::string> chief_;
};

// Adds what the step's collectives, and their overlap with kernels, leave in doubt.
void add_communication_doubts(const StepResult& step, Doubts& doubts);

Trust with_band_of_parts(const StepResult& step);

bool keeps_times_of_another_gpu(const System& system, const TraceRequest& request, const TracedStep& traced);
Trust trust_in_trace(const System& system, const TraceRequest& request, const TracedStep& traced,
                     const StepResult& step);

}  // namespace ringcast
