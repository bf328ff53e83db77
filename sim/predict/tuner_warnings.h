// What a tuner file does not do that its writer may expect of it.
#pragma once

#include "sim/collective/algorithms/call.h"
#include "sim/collective/library/communicator.h"

namespace ringcast {

// Of rules for such a group that none of its calls can use; and, if it is the whole job, of a file with no rule for it.
void warn_of_idle_tuner_rules(const Communicator& communicator, Launch launch, bool is_whole_job, Warnings& warnings);

// Where a plugin would leave this call a single channel.
void warn_of_uncovered_call(const Communicator& communicator, const Choice& choice, Warnings& warnings);

}  // namespace ringcast
