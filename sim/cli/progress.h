// A sweep's progress and its failed points, on standard error.
#pragma once

#include <string>

#include "sim/measure/collectives/fleet_logs.h"
#include "sim/scenario/run.h"

namespace ringcast {

// Options for `--jobs` as typed that show progress under `name`: on a terminal one line that is rewritten, elsewhere a
// line every few seconds. A run that ends within a second shows nothing, unless it was resumed.
RunOptions run_options_with_progress(const std::string& jobs, const std::string& name, bool quiet);

// The same for other things, timed from the first call.
CountProgress progress_in(const std::string& name, const std::string& things);

// The first few, a line each.
void print_errors(const std::vector<std::string>& errors);

}  // namespace ringcast
