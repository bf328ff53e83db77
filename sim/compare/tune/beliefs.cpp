// Each observation adds one row to a Cholesky factor, so a belief catches up by one product for each.
#include "sim/compare/tune/beliefs.h"

#include <numeric>

#include "sim/core/interruption.h"
#include "sim/predict/collective_gaps.h"

namespace ringcast {
namespace {

// All are judgements. Distances are in doublings.
constexpr double kMeasurementNoise = 0.008;
constexpr double kSharedReach = 4, kOwnReach = 2, kChannelReach = 1.5;
constexpr double kByAlgorithm = 0.35, kByProtocol = 0.65;  // shares of a choice's own variance
// Nearly all fitted runs are of the library's own picks. So the effect of other channels is as doubtful again, and
// another algorithm counts as one that was never measured.
constexpr double kByChannels = 1;
constexpr double kUnusual = kUnmeasuredAlgorithm / kBandDeviations;
constexpr double kOtherCollective = 0.6;

double nearness(double a, double b, double reach) { return std::exp(-0.5 * std::pow(std::log2(a / b) / reach, 2)); }

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double covariance(const Belief& a, const Belief& b) {
  double own = 0;
  if (a.choice.algorithm == b.choice.algorithm) {
    const double channels = std::exp(-std::abs(std::log2(1.0 * a.choice.channels / b.choice.channels)) / kChannelReach);
    const double alike =
        kByAlgorithm + (a.choice.protocol == b.choice.protocol ? kByProtocol + kByChannels * channels : 0);
    own = a.doubt.own * b.doubt.own * alike + (a.is_unusual && b.is_unusual ? kUnusual * kUnusual : 0);
  }
  const double unexplained = a.doubt.shared * b.doubt.shared * nearness(a.size.value, b.size.value, kSharedReach) +
                             own * nearness(a.size.value, b.size.value, kOwnReach);
  return dot(a.doubt.slopes, b.doubt.slopes) + unexplained * (a.collective == b.collective ? 1 : kOtherCollective);
}

double covariance_left(const Belief& a, const Belief& b) { return covariance(a, b) - dot(a.weights, b.weights); }

}  // namespace

void Beliefs::update(Belief& belief) const {
  for (const auto& [seen, deviation, surprise] : std::span(observations_).subspan(belief.weights.size())) {
    const double weight = covariance_left(belief, seen) / deviation;
    belief.weights.push_back(weight);
    belief.shift += weight * surprise;
    if (seen.collective != belief.collective || seen.size != belief.size || !seen.choice.runs_as(belief.choice))
      continue;
    belief.observed = true;
    if (seen.measured) std::tie(belief.measured, belief.noise) = std::tie(seen.measured, seen.noise);
  }
}

void Beliefs::observe(Belief belief, std::optional<Duration> time, double scatter) {
  check_interruption();
  update(belief);
  belief.noise = std::max(kMeasurementNoise, scatter);
  const double deviation = std::sqrt(std::max(0.0, covariance_left(belief, belief)) + belief.noise * belief.noise);
  const double surprise = time ? (std::log(*time / belief.predicted) - belief.shift) / deviation : 0;
  belief.measured = time;
  observations_.push_back({std::move(belief), deviation, surprise});
}

double Beliefs::doubt_between(const Belief& a, const Belief& b) {
  if (a.measured && b.measured) return std::hypot(a.noise, b.noise);
  return std::sqrt(std::max(0.0, covariance_left(a, a) + covariance_left(b, b) - 2 * covariance_left(a, b)));
}

}  // namespace ringcast
