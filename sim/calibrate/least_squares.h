// A small robust fitter: Levenberg-Marquardt on bounded parameters, with priors that hold whatever the data leaves
// open.
#pragma once

#include <functional>
#include <vector>

namespace ringcast {

// Fitted on a log scale if `least` is above zero, and otherwise in shares of its range.
struct FitParameter {
  double value = 0;  // the start, and the centre of the prior
  double least = 0;
  double most = 0;
  double spread = 0;  // the prior's standard deviation on that scale, such as 0.3; 0 for no prior
};

struct FitOptions {
  double noise = 0.03;  // residuals well above this count by their size, not by its square
  int iterations = 40;
  std::vector<double> weights;  // of each residual; empty for all 1
  std::vector<double> start;    // to go on from an earlier fit with the same priors; empty for each `value`
};

// The residuals at the given parameter values, always as many; log(predicted / measured) suits times.
using Residuals = std::function<std::vector<double>(const std::vector<double>& values)>;

// Returns the fitted values. Deterministic; finds the local minimum nearest the start.
std::vector<double> fit_least_squares(const std::vector<FitParameter>& parameters, const Residuals& residuals,
                                      const FitOptions& options = {});

}  // namespace ringcast
