// Copies between a GPU and one NUMA domain's memory. A kernel makes them, as the collective libraries' kernels do when
// they stage data. The runtime's own copy is timed too, as `memcpy_us`.
#pragma once

#include "plan.h"
#include "timing.h"

namespace ringcast::measure {

Outcome measure_host_copy(const Point& point);

}  // namespace ringcast::measure
