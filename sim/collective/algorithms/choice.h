// Which algorithm, protocol and channel count the library picks for one call. The pick is sometimes not the fastest.
#pragma once

#include "sim/collective/algorithms/call.h"
#include "sim/collective/library/communicator.h"

namespace ringcast {

Choice choose_as_library(const Communicator& communicator, const Call& call);

// Every pair of algorithm and protocol that could run this call, with the channels that it would get and the library's
// estimate.
std::vector<Choice> possible_choices(const Communicator& communicator, const Call& call);

// Whether the library obeys a tuner rule with these, if it asks the tuner at all.
bool tuner_can_pick(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol);
// Whether it asked, for a call that got this choice.
bool asks_tuner(const Choice& choice);

}  // namespace ringcast
