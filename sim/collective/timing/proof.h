// Executes chunks on symbols instead of numbers, to prove that every rank ends with the right data.
#pragma once

#include <optional>
#include <string>

#include "sim/collective/algorithms/call.h"
#include "sim/collective/timing/chunks.h"

namespace ringcast {

// What is wrong, if anything. The transfers run in one order that their waits allow, which `seed` picks; a missing
// wait shows under some seed. `output` is where the result must be.
std::optional<std::string> find_flaw(const Chunks& chunks, const Call& call, int ranks, Buffer output, unsigned seed);

// Where the built-in algorithms leave the result.
Buffer output_of(Collective collective);

}  // namespace ringcast
