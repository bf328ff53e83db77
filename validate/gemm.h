// A GEMM by itself, and a GEMM beside a copy that holds a few compute units, as a collective would.
#pragma once

#include "plan.h"
#include "timing.h"

namespace ringcast::measure {

Outcome measure_gemm(const Point& point, Bench& bench);

// `time_us` is the GEMM's beside the copy, and `alone_us` without it. The copy's rates count each byte once.
Outcome measure_overlap(const Point& point, Bench& bench);

}  // namespace ringcast::measure
