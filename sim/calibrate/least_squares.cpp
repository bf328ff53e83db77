#include "sim/calibrate/least_squares.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "sim/core/interruption.h"

namespace ringcast {
namespace {

constexpr double kDerivativeStep = 1e-3;
constexpr double kLongestFitStep = 0.7;
constexpr double kSettledGain = 1e-6;
constexpr int kDampingTries = 10;

double to_fit_scale(const FitParameter& parameter, double value) {
  value = std::clamp(value, parameter.least, parameter.most);
  if (parameter.least > 0) return std::log(value);
  return parameter.most > parameter.least ? (value - parameter.least) / (parameter.most - parameter.least) : 0;
}

double from_fit_scale(const FitParameter& parameter, double x) {
  const double value = parameter.least > 0 ? std::exp(x) : parameter.least + x * (parameter.most - parameter.least);
  return std::clamp(value, parameter.least, parameter.most);
}

// The problem on the fit's scale. The loss of a residual r is sqrt(r^2 + noise^2).
class RobustProblem {
 public:
  RobustProblem(const std::vector<FitParameter>& parameters, const Residuals& residuals, const FitOptions& options)
      : parameters_(parameters), residuals_(residuals), options_(options) {
    for (auto* vector : {&start, &least_, &most_, &centre_, &stiffness_}) vector->resize(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const FitParameter& parameter = parameters[i];
      start[i] = to_fit_scale(parameter, options.start.empty() ? parameter.value : options.start[i]);
      least_[i] = to_fit_scale(parameter, parameter.least);
      most_[i] = to_fit_scale(parameter, parameter.most);
      centre_[i] = to_fit_scale(parameter, parameter.value);
      stiffness_[i] = parameter.spread > 0 ? options.noise / (parameter.spread * parameter.spread) : 0;
    }
  }

  std::vector<double> values(const Eigen::VectorXd& x) const {
    std::vector<double> result(parameters_.size());
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = from_fit_scale(parameters_[i], x[i]);
    return result;
  }

  std::vector<double> residuals(const Eigen::VectorXd& x) const { return residuals_(values(x)); }

  double loss(const Eigen::VectorXd& x, const std::vector<double>& r) const {
    double sum = 0.5 * stiffness_.dot((x - centre_).cwiseAbs2());
    for (std::size_t row = 0; row < r.size(); ++row) sum += weight(row) * std::hypot(r[row], options_.noise);
    return sum;
  }

  // Gauss-Newton's curvature and slope at x. A parameter that presses on its bound is held there.
  void linearise(const Eigen::VectorXd& x, const std::vector<double>& r, Eigen::MatrixXd& curvature,
                 Eigen::VectorXd& slope) const {
    Eigen::MatrixXd jacobian(r.size(), x.size());
    Eigen::VectorXd scaled(r.size());
    std::vector<double> root_weight(r.size());
    for (std::size_t row = 0; row < r.size(); ++row) {
      root_weight[row] = std::sqrt(weight(row) / std::hypot(r[row], options_.noise));
      scaled[row] = r[row] * root_weight[row];
    }
    slope.resize(x.size());
    for (Eigen::Index i = 0; i < x.size(); ++i) {
      check_interruption();
      const double step = x[i] + kDerivativeStep > most_[i] ? -kDerivativeStep : kDerivativeStep;
      Eigen::VectorXd moved = x;
      moved[i] += step;
      const std::vector<double> there = residuals(moved);
      for (std::size_t row = 0; row < r.size(); ++row)
        jacobian(row, i) = (there[row] - r[row]) / step * root_weight[row];
      slope[i] = jacobian.col(i).dot(scaled) + stiffness_[i] * (x[i] - centre_[i]);
      if ((x[i] <= least_[i] && slope[i] > 0) || (x[i] >= most_[i] && slope[i] < 0)) {
        jacobian.col(i).setZero();
        slope[i] = 0;
      }
    }
    curvature = jacobian.transpose().lazyProduct(jacobian);
    curvature.diagonal() += stiffness_;
  }

  Eigen::VectorXd within_bounds(const Eigen::VectorXd& x) const { return x.cwiseMax(least_).cwiseMin(most_); }

  Eigen::VectorXd start;

 private:
  double weight(std::size_t row) const { return options_.weights.empty() ? 1 : options_.weights[row]; }

  const std::vector<FitParameter>& parameters_;
  const Residuals& residuals_;
  const FitOptions& options_;
  Eigen::VectorXd least_, most_, centre_, stiffness_;
};

}  // namespace

std::vector<double> fit_least_squares(const std::vector<FitParameter>& parameters, const Residuals& residuals,
                                      const FitOptions& options) {
  if (parameters.empty()) return {};
  const RobustProblem problem(parameters, residuals, options);
  Eigen::VectorXd x = problem.start;
  std::vector<double> r = problem.residuals(x);
  double loss = problem.loss(x, r);
  double damping = 1e-4;
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    Eigen::MatrixXd curvature;
    Eigen::VectorXd slope;
    problem.linearise(x, r, curvature, slope);
    const double scale = curvature.diagonal().mean() + 1e-12;
    const double before = loss;
    for (int attempt = 0; attempt < kDampingTries && loss == before; ++attempt) {
      Eigen::MatrixXd damped = curvature;
      damped.diagonal().array() += damping * scale;
      Eigen::VectorXd step = damped.ldlt().solve(slope);
      step *= std::min(1.0, kLongestFitStep / (step.cwiseAbs().maxCoeff() + 1e-300));
      const Eigen::VectorXd next = problem.within_bounds(x - step);
      std::vector<double> next_r = problem.residuals(next);
      const double next_loss = problem.loss(next, next_r);
      damping = std::max(1e-9, next_loss < loss ? damping / 5 : damping * 6);
      if (!(next_loss < loss)) continue;
      x = next;
      r = std::move(next_r);
      loss = next_loss;
    }
    if (before - loss <= kSettledGain * before) break;
  }
  return problem.values(x);
}

}  // namespace ringcast
