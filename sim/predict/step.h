// Predicts a whole step, with kernels and collectives on the same resources, and says where its time goes.
#pragma once

#include <memory>

#include "sim/predict/step_summary.h"
#include "sim/workload/trace.h"

namespace ringcast {

struct OperationTime {
  Duration arrival;  // before it waits for the other ranks of a collective
  Duration start, end;
  Duration alone;  // what it would take with nothing beside it
  bool critical = false;
};

// How much longer and shorter a step may be, as shares of its time, by the bands of some of its work.
struct PathDoubt {
  double above = 0, below = 0;
};

struct StepResult : StepSummary {
  Warnings warnings;  // the system's too
  std::shared_ptr<const Step> step;
  std::vector<OperationTime> times;    // by operation
  PathDoubt kernel_doubt, call_doubt;  // on the critical path
  std::vector<Duration> link_times;    // only beside other jobs: by link, how long it is busy
};

// Its band is that of its parts. `recorded_on` is the model of the GPU that the step's recorded kernels ran on; by
// default the system's.
StepResult predict_step(const System& system, Step step, const std::string& recorded_on = "");

StepResult predict_ops(const System& system, const JsonView& workload);
StepResult predict_trace(const System& system, const TraceRequest& request);

}  // namespace ringcast
