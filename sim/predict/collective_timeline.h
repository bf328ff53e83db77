// When the parts of a collective happen.
#pragma once

#include "sim/core/trace_span.h"
#include "sim/predict/collectives.h"

namespace ringcast {

inline constexpr std::size_t kMostSpans = 500000;

// The predicted calls one after the other, each with its launch and its phases. At chunk detail, and for an MSCCL
// program, every transfer is there too, by rank and channel. `prediction` is that of `request`.
std::vector<TraceSpan> collective_timeline(const System& system, const CollectiveRequest& request,
                                           const CollectivePrediction& prediction);

}  // namespace ringcast
