// Which settings are still worth measuring.
#pragma once

#include "sim/compare/tune/search.h"
#include "sim/compare/tune/tune.h"

namespace ringcast {

// Each of `rules` against the default, once, and then the comparisons in doubt. Leaves `beliefs` as narrow as the plan
// will make them.
std::vector<CallPoint> plan_measurements(const System& system, const TuningRequest& request,
                                         const std::vector<TunedRule>& rules, Searches& searches, Beliefs& beliefs);

}  // namespace ringcast
