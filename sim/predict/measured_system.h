// The system that a measured run was made on.
#pragma once

#include "sim/measure/collectives/collective_measurements.h"
#include "sim/predict/collectives.h"

namespace ringcast {

// Completes `options` with what the run says of its nodes, GPUs, launch mode, library and variables. What the user gave
// stays, unless it contradicts the run's rank count. `machine` is that of `options.topology`.
SystemOptions options_for_run(const CollectiveRun& run, SystemOptions options, const Machine& machine,
                              Warnings& warnings);

// The run's collective and sizes. `collective` is the user's word for runs that do not name theirs, and may be empty.
CollectiveRequest request_for_run(const CollectiveRun& run, const std::string& collective, Warnings& warnings);

}  // namespace ringcast
