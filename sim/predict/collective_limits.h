// What limits a collective, and how far its prediction can be trusted.
#pragma once

#include "sim/predict/collective_plan.h"
#include "sim/predict/collectives.h"

namespace ringcast {

// Sets the result's links and limit from the streams; its times must be set.
void find_limits(const Wires& wires, const std::vector<Stream>& streams, bool all_links, CollectiveResult& result);

Trust trust_in(const System& system, const Communicator& communicator, const Call& call, const Choice& choice);

// Warns where the library is known to do worse than the prediction.
void warn_of_library_limits(const Communicator& communicator, Collective collective, Warnings& warnings);

}  // namespace ringcast
