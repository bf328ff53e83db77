// A point's outcome as one line of JSON, as part files store it. Only the build that wrote a part reads it.
#pragma once

#include "sim/scenario/result.h"

namespace ringcast {

std::string outcome_line(std::size_t point, const PointOutcome& outcome);
// Gives back every bit, or nothing if the line is cut short or damaged.
std::optional<std::pair<std::size_t, PointOutcome>> parse_outcome_line(std::string_view line);

}  // namespace ringcast
