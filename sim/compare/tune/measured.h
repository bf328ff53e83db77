// What runs on the machine say of the settings that they forced.
#pragma once

#include "sim/compare/tune/search.h"

namespace ringcast {

// Returns how many points it took. Runs of another job are warnings, and a setting that failed is barred.
std::size_t take_measurements(const System& system, const std::vector<std::string>& files, Searches& searches,
                              Beliefs& beliefs, Warnings& warnings);

}  // namespace ringcast
