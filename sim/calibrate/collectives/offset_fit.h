// A robust fit of offsets to the logarithms of costs. A parameter of one system is its prior times the offsets that
// apply to it, and systems that share an offset inform each other. What the runs leave open keeps its prior, and its
// doubt.
#pragma once

#include <Eigen/Core>

#include "sim/calibrate/collectives/collective_samples.h"

namespace ringcast {

// Its prior is normal about zero. Some are now and then far from it, as a site's slow network is.
struct Offset {
  double spread = 0;
  enum class Far { never, below, either_way } far = Far::never;
  bool may_jump = true;  // the fit also tries distant values of it
};

struct FittedSystem {
  SampledSystem* samples = nullptr;
  CollectiveCosts prior;
  std::map<const CostParameter*, std::vector<int>> offsets;

  // Within the parameters' bounds.
  CollectiveCosts costs(const Eigen::VectorXd& values) const;
};

struct FittedOffsets {
  Eigen::VectorXd values;
  Eigen::MatrixXd covariance;
};

// Deterministic. Leaves the samples folded with the fitted costs.
FittedOffsets fit_offsets(const std::vector<Offset>& offsets, const std::vector<FittedSystem>& systems);

// How far a point scatters about a model that is right, in the logarithm of its time.
inline double noise_at(Bytes size) { return size < kLargeMessage ? 0.06 : 0.025; }

}  // namespace ringcast
