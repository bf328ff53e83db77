// Spans of time as a trace that ui.perfetto.dev opens: Chrome's trace-event JSON.
#pragma once

#include <string>
#include <vector>

#include "sim/core/trace_span.h"

namespace ringcast {

// Processes and tracks are listed in the order in which they first occur. Times are kept to the nanosecond. Spans of a
// track may nest; one that only overlaps another moves to a further track, since Perfetto would drop it.
std::string perfetto_trace(const std::vector<TraceSpan>& spans);

}  // namespace ringcast
