// Fits a correction by gradient boosting: each shallow tree takes a small step on what the earlier ones left.
#pragma once

#include <vector>

#include "sim/device/correction.h"

namespace ringcast {

struct CorrectionSample {
  std::vector<double> features;
  double residual = 0;  // log(measured / predicted)
  double weight = 1;
};

// Deterministic. The result takes about 60 KB of a model file.
Correction fit_correction(const std::vector<CorrectionSample>& samples);

}  // namespace ringcast
