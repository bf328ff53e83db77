// How far a collective's time can be trusted, and where the library is known to do worse than our plan.
#pragma once

#include "sim/core/trust.h"
#include "sim/predict/collective_plan.h"
#include "sim/predict/system.h"

namespace ringcast {

Trust trust_in(const System& system, const Communicator& communicator, const Call& call, const CollectivePlan& plan);

void warn_of_library_limits(const Communicator& communicator, Collective collective, Warnings& warnings);

}  // namespace ringcast
