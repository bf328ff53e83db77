// Scenario files, which reach every workload, variant and sweep.
#pragma once

#include <string>

#include "base.h"

namespace ringcast {
inline namespace v1 {

// What `ringcast run FILE --format FORMAT` prints: "json", "csv" or "text". With `jobs` 0 it uses every core. Throws
// Error on a mistake in the file, or if every point fails.
std::string run_scenario_file(const std::string& file, const std::string& format = "json", int jobs = 0);

}  // namespace v1
}  // namespace ringcast
