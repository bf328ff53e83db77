// The lines that explain one result of a scenario.
#pragma once

#include "sim/scenario/result.h"

namespace ringcast {

// Empty if it has no explanation.
std::string explanation_text(const Result& result);
// Empty if it has no flip.
std::string flip_text(const Result& result);

}  // namespace ringcast
