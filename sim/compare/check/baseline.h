// A scenario's stored times, kept in version control, against which later runs must not be slower.
#pragma once

#include "sim/compare/check/check.h"

namespace ringcast {

inline constexpr int kBaselineVersion = 1;
inline constexpr std::string_view kBaselineSuffix = ".baseline.json";

struct BaselineRule {
  std::string file;
  double tolerance = 0.01;
  bool faster_fails = false;
};

// Absent if nothing asks for a baseline and there is no NAME.baseline.json beside the scenario.
std::optional<BaselineRule> find_baseline_rule(const Scenario& scenario, const CheckOptions& options);

// A case for each result. One that only the run has, or only the baseline, is a miss.
void check_baseline(const BaselineRule& rule, const Scenario& scenario, const std::vector<ResultRow>& rows,
                    ScenarioCheck& check);

// Stores the rows, and notes what changed.
void update_baseline(const BaselineRule& rule, const Scenario& scenario, const std::vector<ResultRow>& rows,
                     ScenarioCheck& check);

}  // namespace ringcast
