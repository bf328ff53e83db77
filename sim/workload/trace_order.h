// A profiler trace has times but no dependencies. They are inferred here, so that the recorded times replay exactly and
// a change to one operation moves only what had waited for it.
#pragma once

#include "sim/measure/traces/pytorch_trace.h"
#include "sim/workload/step.h"

namespace ringcast {

// Its nodes are the trace's events, in their order, and then the instants on the host that matter.
struct TraceOrder {
  std::vector<Duration> host_times;  // rising
  std::vector<Dependency> dependencies;
};

TraceOrder infer_order(const PytorchTrace& trace);

}  // namespace ringcast
