// The nine collectives, with the sizes and the timing of rccl-tests: the mean of operations queued back to back, launch
// cost included. Each sample takes the slowest rank. Every rank's result is checked before and after the timing.
#pragma once

#include "communicator.h"

namespace ringcast::measure {

// Every process calls this.
Outcome measure_collective(const Point& point, const Processes& processes, Communicators& communicators);

}  // namespace ringcast::measure
