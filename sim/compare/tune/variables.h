// Settings by variables alone, which hold for every size, collective and group of a process.
#pragma once

#include "sim/compare/tune/tune.h"

namespace ringcast {

// Sends ask no tuner, so only the channels for each peer can be chosen. Changes those results where one count is
// nowhere slower and somewhere clearly faster.
void tune_sends(const TuningRequest& request, Tuning& tuning);

// Adds the fewest variables that give every result its advised time, within the tolerance, and none more than its
// default. Returns whether there are any such.
bool find_variables(const TuningRequest& request, Tuning& tuning);

}  // namespace ringcast
