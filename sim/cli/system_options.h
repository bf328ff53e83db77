// The options that describe a system, for every subcommand that takes one.
#pragma once

#include "sim/cli/command.h"
#include "sim/core/sizes.h"
#include "sim/predict/system.h"

namespace ringcast {

void add_system_options(Command& command, SystemOptions& options, bool needs_topology = true);

// Those of them that say how a job was placed and run.
void add_job_options(Command& command, SystemOptions& options);

// Apart from the others, since --hosts means another thing to diagnose.
void add_hosts_option(Command& command, SystemOptions& options);

void add_size_options(Command& command, SizeOptions& sizes);

}  // namespace ringcast
