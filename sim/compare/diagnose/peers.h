// Many nodes' runs against each other. Nodes of one delivery agree more closely than any model.
#pragma once

#include "sim/compare/diagnose/diagnose.h"

namespace ringcast {

// Sets `over_peers`, `over_fastest` and `straggles` on runs of one kind.
void compare_peers(const std::vector<RunDiagnosis*>& runs);

// If runs of one kind agree with each other a little outside the model's limits, the model is the likelier to be off.
// They become undecided, and this gives the note that says so.
std::optional<std::string> excuse_alike_runs(const std::vector<RunDiagnosis*>& runs);

// Whether it is much slower than the faster runs of its kind.
bool lags(const RunDiagnosis& run);

// The groups of hosts whose pairs are fast within and slow between, largest first; or none. Marks those slow pairs.
std::vector<std::vector<std::string>> find_islands(const std::vector<RunDiagnosis*>& runs);

}  // namespace ringcast
