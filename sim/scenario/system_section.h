// A scenario's "system": the options of the command line under the same names.
#pragma once

#include "sim/scenario/workload.h"

namespace ringcast {

const std::vector<std::string>& system_keys();

SystemOptions read_system_section(const JsonView& system, InputFiles& files);

// Rewrites the short forms as the long ones, which variants and sweeps can merge into: "set" as a list, "env" and
// "network" as objects.
void normalise_system(Json& system);

// A Slurm host list, a list of them, or a host file.
std::string host_list_in(const JsonView& value, InputFiles& files);

}  // namespace ringcast
