// Scenario files, which reach every workload, variant and sweep.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base.h"

namespace ringcast {
inline namespace v1 {

// What `ringcast run FILE --format FORMAT` prints: "json", "csv" or "text". With `jobs` 0 it uses every core. Throws
// Error on a mistake in the file, or if every point fails.
std::string run_scenario_file(const std::string& file, const std::string& format = "json", int jobs = 0);

// One result, with the fields that its JSON has, such as "variant" and "time_us".
using ScenarioRecord = std::map<std::string, std::variant<std::monostate, bool, std::int64_t, double, std::string>>;

struct ScenarioRecords {
  std::vector<ScenarioRecord> results;
  std::vector<std::string> failures;  // a line for each point that failed
  std::vector<std::string> warnings;
};

// The same for a scenario's text, whose paths are relative to `folder`.
ScenarioRecords run_scenario_text(const std::string& json, const std::string& folder = "", int jobs = 0);

}  // namespace v1
}  // namespace ringcast
