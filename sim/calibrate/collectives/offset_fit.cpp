// Levenberg-Marquardt on the calls' sketches, which are folded again whenever it has settled. Residuals count by
// Student's t, so that what no parameter can explain loses its pull. The noise starts wide and is narrowed in stages,
// and each stage first tries a few far values of each offset that may be far, since a link that limits nothing yet has
// no slope to follow.
#include "sim/calibrate/collectives/offset_fit.h"

#include <Eigen/SparseCholesky>
#include <cmath>
#include <set>

namespace ringcast {
namespace {

using Eigen::VectorXd;
using Sparse = Eigen::SparseMatrix<double>;

constexpr double kFreedom = 4;  // of Student's t
constexpr double kFarShare = 0.05, kFarSpread = 1;
constexpr double kBoundSoftness = 0.003;
constexpr double kSlopeStep = 0.01, kLongestOffsetStep = 0.5;
constexpr double kSettled = 0.01;
// Of two offsets that explain the same runs, the later takes the blame only if it leaves this much less loss.
constexpr double kWorthAJump = 1.5;

// A term of the loss at x, and its slope over x, which stands for its curvature.
struct Penalty {
  double loss = 0, stiffness = 0;
};

Penalty penalty_of_offset(const Offset& offset, double x) {
  const double stiffness = 1 / (offset.spread * offset.spread), near = x * x * stiffness / 2;
  if (offset.far == Offset::Far::never) return {near, stiffness};
  const double far_share = kFarShare * offset.spread / kFarSpread;
  if (offset.far == Offset::Far::below && x > 0) return {near - std::log1p(far_share), stiffness};
  const double usual = std::exp(-near), far = far_share * std::exp(-x * x / (2 * kFarSpread * kFarSpread));
  return {-std::log(usual + far), (usual * stiffness + far / (kFarSpread * kFarSpread)) / (usual + far)};
}

Penalty penalty_of_point(const SampledSystem::Point& point, double residual, double widening) {
  const double variance = kFreedom * std::pow(noise_at(point.size) * widening, 2),
               weight = point.weight * (kFreedom + 1);
  return {weight / 2 * std::log1p(residual * residual / variance), weight / (variance + residual * residual)};
}

double sum_of(const std::vector<int>& offsets, const VectorXd& x) {
  double sum = 0;
  for (const int offset : offsets) sum += x[offset];
  return sum;
}

// How far past its bounds the offsets would take a parameter.
double excess_of(const FittedSystem& system, const CostParameter& parameter, const VectorXd& x) {
  const double value = parameter.get(system.prior) * std::exp(sum_of(system.offsets.at(&parameter), x));
  return std::log(value / std::clamp(value, parameter.least, parameter.most));
}

class OffsetFitter {
 public:
  OffsetFitter(const std::vector<Offset>& offsets, const std::vector<FittedSystem>& systems)
      : offsets_(offsets), systems_(systems), users_(offsets.size()), x_(VectorXd::Zero(std::ssize(offsets))) {
    for (const FittedSystem& system : systems) {
      for (const auto& [parameter, own] : system.offsets) {
        for (const int offset : own) users_[offset].push_back(&system);
      }
    }
  }

  FittedOffsets fit() {
    fold(x_);
    for (const double widening : {6.0, 2.5, 1.0}) {
      widening_ = widening;
      for (int round = 0; round < 4 && jump(); ++round) fold(x_);
      find_idle();
      for (int round = 0; round < 4 && improve(); ++round) continue;
    }
    find_idle();
    exact_ = true;
    descend(x_);
    fold(x_);
    exact_ = false;
    // Across a whole standard deviation, the runs also speak of a limit that they show to be no lower than it is.
    const Eigen::SimplicialLDLT<Sparse> precision(linearised(x_, 1).first);
    return {x_, precision.solve(Eigen::MatrixXd::Identity(x_.size(), x_.size()))};
  }

 private:
  void fold(const VectorXd& x) const {
    for (const FittedSystem& system : systems_) system.samples->fold(system.costs(x));
  }

  std::vector<double> residuals_of(const FittedSystem& system, const CollectiveCosts& costs) const {
    return exact_ ? system.samples->exact_residuals(costs) : system.samples->residuals(costs);
  }

  double loss_of(const FittedSystem& system, const VectorXd& x) const {
    const std::vector<double> residuals = residuals_of(system, system.costs(x));
    double loss = 0;
    for (std::size_t i = 0; i < residuals.size(); ++i)
      loss += penalty_of_point(system.samples->points[i], residuals[i], widening_).loss;
    for (const auto& [parameter, own] : system.offsets)
      loss += std::pow(excess_of(system, *parameter, x) / kBoundSoftness, 2) / 2;
    return loss;
  }

  double loss(const VectorXd& x) const {
    double sum = 0;
    for (const FittedSystem& system : systems_) sum += loss_of(system, x);
    for (Eigen::Index i = 0; i < x.size(); ++i) sum += penalty_of_offset(offsets_[i], x[i]).loss;
    return sum;
  }

  // Most parameters move no time of most systems.
  void find_idle() {
    idle_.clear();
    for (const FittedSystem& system : systems_) {
      const CollectiveCosts costs = system.costs(x_);
      const std::vector<double> present = system.samples->residuals(costs);
      for (const auto& offsets : system.offsets) {
        const auto moves = [&](double factor) {
          CollectiveCosts moved = costs;
          offsets.first->field(moved) *= factor;
          return system.samples->residuals(moved) != present;
        };
        if (!moves(0.5) && !moves(2)) idle_.emplace(&system, offsets.first);
      }
    }
  }

  struct Jump {
    double gain = 0, value = 0;
    int offset = 0;
  };

  // What the loss gains by the best of a few distant values of one offset.
  Jump best_jump(int offset) const {
    VectorXd x = x_;
    const auto loss_of_users = [&](double value) {
      x[offset] = value;
      double sum = 0;
      for (const FittedSystem* system : users_[offset]) sum += loss_of(*system, x);
      return sum;
    };
    const auto penalty = [&](double value) { return penalty_of_offset(offsets_[offset], value).loss; };
    const double scale = offsets_[offset].far == Offset::Far::never ? offsets_[offset].spread * 2 : kFarSpread;
    const double present = loss_of_users(x_[offset]);
    Jump best{0, x_[offset], offset};
    if (loss_of_users(-2 * scale) == present && loss_of_users(2 * scale) == present) return best;
    for (const double share : {0.0, -0.15, -0.3, -0.5, -0.8, -1.2, -1.8, 0.5, 1.2, 2.0}) {
      const double value = share * scale, there = loss_of_users(value);
      if (const double gain = present + penalty(x_[offset]) - there - penalty(value); gain > best.gain)
        best = {gain, value, offset};
    }
    return best;
  }

  // Makes the jumps that gain most first, each if it still gains after those before it. Returns whether there was any.
  bool jump() {
    std::vector<Jump> jumps;
    for (int offset = 0; offset < x_.size(); ++offset) {
      if (!offsets_[offset].may_jump) continue;
      if (const Jump each = best_jump(offset); each.gain > kWorthAJump) jumps.push_back(each);
    }
    const bool any = !jumps.empty();
    while (!jumps.empty()) {
      auto first = jumps.begin();
      for (auto each = first; each != jumps.end(); ++each)
        first = each->gain > first->gain + kWorthAJump ? each : first;
      if (const Jump again = best_jump(first->offset); again.gain > first->gain / 2) x_[again.offset] = again.value;
      jumps.erase(first);
    }
    return any;
  }

  // Each parameter's slopes are taken across `deviations` times its offsets' spread, and at least a small step.
  void add_system(const FittedSystem& system, const VectorXd& x, double deviations,
                  std::vector<Eigen::Triplet<double>>& curvature, VectorXd& slope) const {
    const CollectiveCosts costs = system.costs(x);
    const auto residuals_with = [&](const CostParameter& parameter, double step) {
      CollectiveCosts moved = costs;
      parameter.field(moved) *= std::exp(step);
      const std::vector<double> residuals = residuals_of(system, moved);
      return VectorXd(VectorXd::Map(residuals.data(), std::ssize(residuals)));
    };
    const VectorXd residuals = residuals_with(cost_parameters()[0], 0);
    VectorXd stiffness(residuals.size());
    for (Eigen::Index i = 0; i < residuals.size(); ++i)
      stiffness[i] = penalty_of_point(system.samples->points[i], residuals[i], widening_).stiffness;

    std::vector<std::pair<const std::vector<int>*, VectorXd>> columns;
    const auto add = [&](const std::vector<int>& rows, const std::vector<int>& others, double amount) {
      for (const int row : rows) {
        for (const int other : others) curvature.emplace_back(row, other, amount);
      }
    };
    for (const auto& [parameter, own] : system.offsets) {
      const double excess = excess_of(system, *parameter, x);
      if (excess != 0 && deviations == 0) {
        add(own, own, 1 / (kBoundSoftness * kBoundSoftness));
        for (const int offset : own) slope[offset] += excess / (kBoundSoftness * kBoundSoftness);
      }
      if (deviations == 0 && idle_.contains({&system, parameter})) continue;
      const double step = std::clamp(deviations * offsets_[own.back()].spread, kSlopeStep, 0.3);
      // A fold is dear, so it is taken one way only.
      const VectorXd column =
          (residuals_with(*parameter, step) - (exact_ ? residuals : residuals_with(*parameter, -step))) /
          (exact_ ? step : 2 * step);
      for (const int offset : own) slope[offset] += column.dot(stiffness.cwiseProduct(residuals));
      if (!column.isZero(1e-9)) columns.emplace_back(&own, column);
    }
    for (const auto& [rows, column] : columns) {
      for (const auto& [others, other] : columns) add(*rows, *others, column.dot(stiffness.cwiseProduct(other)));
    }
  }

  std::pair<Sparse, VectorXd> linearised(const VectorXd& x, double deviations) const {
    std::vector<Eigen::Triplet<double>> entries;
    VectorXd slope(x.size());
    for (int i = 0; i < x.size(); ++i) {
      entries.emplace_back(i, i, penalty_of_offset(offsets_[i], x[i]).stiffness);
      slope[i] = entries.back().value() * x[i];
    }
    for (const FittedSystem& system : systems_) add_system(system, x, deviations, entries, slope);
    Sparse curvature(x.size(), x.size());
    curvature.setFromTriplets(entries.begin(), entries.end());
    return {curvature, slope};
  }

  // To the least loss near x.
  void descend(VectorXd& x) const {
    double present = loss(x), damping = 1;
    for (int iteration = 0; iteration < 8; ++iteration) {
      const auto [curvature, slope] = linearised(x, 0);
      const double before = present;
      for (int attempt = 0; attempt < 8 && present == before; ++attempt) {
        Eigen::SimplicialLDLT<Sparse> solver;
        solver.setShift(damping).compute(curvature);
        const VectorXd next = x - solver.solve(slope).cwiseMax(-kLongestOffsetStep).cwiseMin(kLongestOffsetStep);
        const double next_loss = loss(next);
        damping *= next_loss < present ? 0.2 : 8;
        if (next_loss < present) std::tie(x, present) = std::pair(next, next_loss);
      }
      if (before - present < kSettled) break;
    }
  }

  // Goes as far towards the sketches' least loss as the folds agree. Returns whether it is worth going on.
  bool improve() {
    const double before = loss(x_);
    VectorXd step = x_;
    descend(step);
    step -= x_;
    for (const double share : {1.0, 0.4}) {
      fold(x_ + share * step);
      if (const double after = loss(x_ + share * step); after < before) {
        x_ += share * step;
        return before - after > 10 * kSettled;
      }
    }
    fold(x_);
    return false;
  }

  const std::vector<Offset>& offsets_;
  const std::vector<FittedSystem>& systems_;
  std::vector<std::vector<const FittedSystem*>> users_;  // by offset
  VectorXd x_;
  double widening_ = 1;
  bool exact_ = false;
  std::set<std::pair<const FittedSystem*, const CostParameter*>> idle_;
};

}  // namespace

CollectiveCosts FittedSystem::costs(const VectorXd& values) const {
  CollectiveCosts costs = prior;
  for (const auto& [parameter, own] : offsets)
    parameter->set(
        costs, std::clamp(parameter->get(prior) * std::exp(sum_of(own, values)), parameter->least, parameter->most));
  return costs;
}

FittedOffsets fit_offsets(const std::vector<Offset>& offsets, const std::vector<FittedSystem>& systems) {
  return OffsetFitter(offsets, systems).fit();
}

}  // namespace ringcast
