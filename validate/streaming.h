// The points that only move memory. Each is timed, and then the result of its last launch is checked.
#pragma once

#include "plan.h"
#include "timing.h"

namespace ringcast::measure {

// Also times the runtime's own device-to-device copy, as `memcpy_us`.
Outcome measure_copy(const Point& point, Bench& bench);
Outcome measure_elementwise(const Point& point, Bench& bench);
Outcome measure_reduction(const Point& point, Bench& bench);
Outcome measure_padtranspose(const Point& point, Bench& bench);
Outcome measure_p2p(const Point& point);

}  // namespace ringcast::measure
