// One site's runs, fitted as corrections to the model that they start from.
#pragma once

#include "sim/calibrate/collectives/collective_samples.h"

namespace ringcast {

struct SiteFit {
  CostValues fitted;  // the parameters that the runs determine
  std::vector<const CostParameter*> left;
  std::vector<CostShift> joint_doubts;  // in the fitted ones
};

// Sizes that no parameter explains are left out of the fit, and become the outliers of their series.
SiteFit fit_site(const std::vector<std::unique_ptr<SampledSystem>>& systems, bool gpu_only);

}  // namespace ringcast
