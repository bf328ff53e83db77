// The points that a scenario asks a real machine for.
#pragma once

#include "sim/compare/validate/validation.h"

namespace ringcast {

struct ValidationPlan {
  std::vector<PlannedPoint> points;  // none twice
  std::optional<double> tolerance;

  std::vector<ValidationPoint> runnable() const;
};

// The topology and the model of `machine` replace the scenario's, and its what-ifs are added. `arch` is the model where
// neither names one; it is empty while the GPU is unknown.
ValidationPlan plan_validation(const std::string& scenario, const SystemOptions& machine, const std::string& arch);

}  // namespace ringcast
