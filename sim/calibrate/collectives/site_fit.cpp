#include "sim/calibrate/collectives/site_fit.h"

#include <Eigen/Cholesky>
#include <cmath>

#include "sim/calibrate/collectives/offset_fit.h"
#include "sim/core/statistics.h"

namespace ringcast {
namespace {

// A parameter is determined if the runs take this much from its doubt, or move it by this share of it.
constexpr double kNarrowed = 0.9, kMoved = 0.5;
constexpr double kOutlier = 0.3;  // in the logarithm of the time
constexpr double kNegligibleShift = 0.002;

// Neighbouring sizes that are all far off in one direction. One alone is a spike, and most of a series is a misfit.
std::vector<std::pair<std::size_t, std::size_t>> outlier_spans(const SampledSystem::Series& series,
                                                               const std::vector<double>& residuals) {
  const auto side = [&](std::size_t point) {
    return std::abs(residuals[point]) > kOutlier ? std::copysign(1.0, residuals[point]) : 0;
  };
  std::vector<std::pair<std::size_t, std::size_t>> spans;
  std::size_t count = 0;
  for (std::size_t first = series.first, end = first; first < series.end; first = end) {
    while (end < series.end && side(end) == side(first)) ++end;
    if (side(first) == 0 || end - first < 2) continue;
    spans.emplace_back(first, end);
    count += end - first;
  }
  if (2 * count >= series.end - series.first) spans.clear();
  return spans;
}

// Returns whether there were any. A range's ratio is that of its worse points, since the band must hold them.
bool set_outliers_aside(SampledSystem& samples, const std::vector<double>& residuals) {
  bool any = false;
  for (SampledSystem::Series& series : samples.series) {
    if (!series.coverage) continue;
    for (const auto& [first, end] : outlier_spans(series, residuals)) {
      std::vector<double> sizes;
      for (std::size_t point = first; point < end; ++point) {
        sizes.push_back(std::abs(residuals[point]));
        samples.points[point].weight = 0;
      }
      series.coverage->outliers.push_back({samples.points[first].size, samples.points[end - 1].size,
                                           std::exp(std::copysign(quantile(sizes, 0.8), -residuals[first]))});
      any = true;
    }
  }
  return any;
}

// Independent doubts that together have this covariance.
std::vector<CostShift> shifts_of(const Eigen::MatrixXd& covariance, const CostValues& parameters) {
  const Eigen::MatrixXd root = covariance.llt().matrixL();
  std::vector<CostShift> shifts(parameters.size());
  for (Eigen::Index column = 0; column < root.cols(); ++column) {
    Eigen::Index row = 0;
    for (const auto& [parameter, value] : parameters) {
      if (row == column || std::abs(root(row, column)) > kNegligibleShift)
        shifts[column].emplace_back(parameter, root(row, column));
      ++row;
    }
  }
  return shifts;
}

// A run over sockets has another network than the site's own, whose figures it leaves alone.
std::vector<FittedSystem> with_offsets(const std::vector<std::unique_ptr<SampledSystem>>& systems,
                                       const std::vector<const CostParameter*>& free) {
  std::vector<FittedSystem> fitted;
  for (const auto& samples : systems) {
    FittedSystem& system = fitted.emplace_back(FittedSystem{samples.get(), samples->node().costs});
    const bool has_own_network = samples->node().network.name == systems[0]->node().network.name;
    for (int offset = 0; offset < std::ssize(free); ++offset) {
      if (has_own_network || free[offset]->home != CostHome::network) system.offsets[free[offset]] = {offset};
    }
  }
  return fitted;
}

}  // namespace

SiteFit fit_site(const std::vector<std::unique_ptr<SampledSystem>>& systems, bool gpu_only) {
  std::vector<const CostParameter*> free;
  std::vector<Offset> offsets;
  for (const auto& [parameter, base] : systems[0]->node().values) {
    if (!parameter->is_fitted() || base.value == 0 || (gpu_only && parameter->home != CostHome::gpu)) continue;
    free.push_back(parameter);
    offsets.push_back({std::max(base.doubt, parameter->site_spread),
                       parameter->kind == CostParameter::Kind::of_part ? Offset::Far::never : Offset::Far::either_way});
  }
  const std::vector<FittedSystem> fitted = with_offsets(systems, free);
  FittedOffsets found = fit_offsets(offsets, fitted);
  bool any_outliers = false;
  for (const FittedSystem& system : fitted)
    any_outliers |= set_outliers_aside(*system.samples, system.samples->residuals(system.costs(found.values)));
  if (any_outliers) found = fit_offsets(offsets, fitted);

  SiteFit fit;
  const CollectiveCosts costs = fitted[0].costs(found.values);
  std::vector<int> determined;
  for (int offset = 0; offset < std::ssize(free); ++offset) {
    const double doubt = std::sqrt(found.covariance(offset, offset)), spread = offsets[offset].spread;
    if (doubt < kNarrowed * spread || std::abs(found.values[offset]) > kMoved * spread) {
      fit.fitted[free[offset]] = {free[offset]->get(costs), doubt};
      determined.push_back(offset);
    } else {
      fit.left.push_back(free[offset]);
    }
  }
  fit.joint_doubts = shifts_of(found.covariance(determined, determined), fit.fitted);
  return fit;
}

}  // namespace ringcast
