// Fits a correction by gradient boosting: each shallow tree takes a small step on what the earlier ones left.
#pragma once

#include <optional>
#include <vector>

#include "sim/device/correction.h"

namespace ringcast {

struct CorrectionSample {
  std::vector<double> features;
  double residual = 0;  // log(measured / predicted)
  double weight = 1;
};

// For each feature, the width of its questions; absent if none may be asked.
using FeatureWidths = std::span<const std::optional<double>>;

// Deterministic. The result takes about 100 KB of a model file.
Correction fit_correction(const std::vector<CorrectionSample>& samples, FeatureWidths widths);

}  // namespace ringcast
