// The loop on hardware: which settings are still worth measuring, and what a measured run says of them. A setting is
// measured by forcing it with the library's variables, so that no plugin is needed.
#pragma once

#include <list>

#include "sim/compare/tune/search.h"
#include "sim/compare/tune/tune.h"

namespace ringcast {

using Searches = std::list<SettingSearch>;

// NCCL_ALGO and NCCL_PROTO, and the limits on channels if the setting has a count.
std::vector<std::string> variables_for(const Setting& setting);

// Returns how many points it took. Runs of another job, or under other variables than those, are warnings.
std::size_t take_measurements(const System& system, const std::vector<std::string>& files, Searches& searches,
                              Beliefs& beliefs, Warnings& warnings);

// Leaves `beliefs` as narrow as the plan will make them.
std::vector<CallPoint> plan_measurements(const System& system, const TuningRequest& request, Searches& searches,
                                         Beliefs& beliefs);

}  // namespace ringcast
